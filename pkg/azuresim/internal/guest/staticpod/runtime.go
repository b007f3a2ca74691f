// Package staticpod runs a machine's static pods: etcd and kube-apiserver as
// real programs on this computer, confined to the machine's folders and to loopback.
// On light machines it runs stand-ins for them.
package staticpod

import (
	"context"
	"crypto/rand"
	"errors"
	"path"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/commandline"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/kube"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/machine"
)

// Config is what the runtimes of all machines share.
type Config struct {
	// Assets holds the real programs, and Dir their files that belong to no disk.
	Assets, Dir string
	// ControllerManager runs the real one beside the stand-ins.
	ControllerManager bool
	Registry          *kube.Registry
	Members           *Members
}

// Runtime is the container runtime of one machine. Its pods outlive the kubelet.
type Runtime struct {
	config  Config
	machine *machine.Machine

	mu   sync.Mutex
	pods map[string]*container
}

// container is the first container of a static pod.
type container struct {
	*machine.Machine
	config Config
	id     string
	pod    *corev1.Pod
	flags  kube.Flags
	task   *machine.Task
	ready  atomic.Bool
	// lastExit is why it last exited by itself, and backingOff says that it has yet to be started again.
	lastExit   atomic.Pointer[error]
	backingOff atomic.Bool
}

// New returns a runtime without pods.
func New(m *machine.Machine, config Config) *Runtime {
	return &Runtime{config: config, machine: m, pods: map[string]*container{}}
}

// Sync starts and stops pods until exactly these run. Each must have a container.
func (r *Runtime) Sync(pods []*corev1.Pod) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for name, c := range r.pods {
		if !slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return reflect.DeepEqual(pod, c.pod) }) {
			c.task.Stop()
			delete(r.pods, name)
		}
	}
	for _, pod := range pods {
		if r.pods[pod.Name] == nil {
			c := &container{Machine: r.machine, config: r.config, id: strings.ToLower(rand.Text()), pod: pod, flags: kube.FlagsOf(pod.Spec.Containers[0])}
			c.task = r.machine.Go(c.keepRunning)
			r.pods[pod.Name] = c
		}
	}
}

// StopAll stops every pod.
func (r *Runtime) StopAll() { r.Sync(nil) }

// Status is a pod and whether it serves.
type Status struct {
	Pod   *corev1.Pod
	Ready bool
}

// Pods returns the pods that should be running.
func (r *Runtime) Pods() (all []Status) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range r.pods {
		all = append(all, Status{c.pod.DeepCopy(), c.ready.Load()})
	}
	return all
}

func (c *container) setReady(ready bool) {
	c.ready.Store(ready)
	c.Changed.Ring()
}

func (c *container) keepRunning(ctx context.Context) {
	for backOff := 10 * time.Second; ; backOff = min(2*backOff, 5*time.Minute) {
		c.backingOff.Store(false)
		err := c.run(ctx)
		c.setReady(false)
		if ctx.Err() != nil {
			return
		}
		c.lastExit.Store(&err)
		c.backingOff.Store(true)
		c.Console.Notef("pod "+c.pod.Name, "CrashLoopBackOff: %v", err)
		if machine.Pause(ctx, c.Scale(backOff, time.Second)) != nil {
			return
		}
	}
}

func (c *container) run(ctx context.Context) error {
	image := c.pod.Spec.Containers[0].Image
	if err := errors.Join(c.Pull(image), kube.PrepareHostPaths(c.FS, c.pod)); err != nil {
		return err
	}
	name, tag, _ := strings.Cut(path.Base(image), ":")
	if err := commandline.Check(name, tag, c.flags); err != nil {
		return err
	}
	apiServer := c.runAPIServer
	if c.Light {
		apiServer = c.runLightAPIServer
	}
	switch name {
	case "etcd":
		c.bindClientURLs()
		return c.runVersionedEtcd(ctx)
	case "kube-apiserver":
		if err := c.checkFamilies(); err != nil {
			return err
		}
		return apiServer(ctx)
	case "kube-controller-manager":
		return c.runControllers(ctx)
	}
	c.setReady(true)
	<-ctx.Done()
	return ctx.Err()
}
