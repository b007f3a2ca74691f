//go:build nodes

// Package nodes_test has the real cloud-init, kubeadm and kubelet run what the operator generates.
package nodes_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
)

// newest is the version that `make nodes` builds besides the example's.
const newest = "v1.37.2"

func TestMain(m *testing.M) { world.Main(m, world.Containers) }

// cluster is the manual's example of a KubeadmControlPlane and a MachineDeployment, with one worker.
type cluster struct {
	*world.World
	cluster                        clusterv1.Cluster
	infra                          infrav1.AzureCluster
	controlPlane                   controlplanev1.KubeadmControlPlane
	workers                        clusterv1.MachineDeployment
	masterTemplate, workerTemplate infrav1.AzureMachineTemplate
	workerConfig                   bootstrapv1.KubeadmConfigTemplate
	// masters is the object that the operator makes for them.
	masters infrav1.AzureMachine

	written []string
}

func newCluster(t *testing.T) *cluster {
	t.Helper()
	c := &cluster{World: world.New(t, world.WithWebhooks, func(w *world.World) { w.Flags.Service.Resync = 15 * time.Second })}
	c.ReadExample("machinedeployment.yaml", c.manifests()...)
	world.SetAnnotation(&c.cluster, "install-disk-driver", "false") // The nodes cannot pull its images.
	c.workers.Spec.Replicas, c.masters.Name = new(int32(1)), "demo-master-0"
	return c
}

func (c *cluster) manifests() []client.Object {
	return []client.Object{&c.cluster, &c.infra, &c.controlPlane, &c.masterTemplate, &c.workers, &c.workerTemplate, &c.workerConfig}
}

// step runs a part of the test that those after it depend on.
func (c *cluster) step(name string, run func()) {
	whole := c.T
	passed := whole.Run(name, func(t *testing.T) {
		c.T = t
		defer func() { c.T = whole }()
		run()
	})
	if !passed {
		whole.FailNow()
	}
}

func (c *cluster) vm(name string) string { return c.Compute("demo", "virtualMachines/"+name) }

func (c *cluster) masterNames() (names []string) {
	for _, m := range c.Machines(client.MatchingLabels{clusterv1.MachineControlPlaneLabel: ""}) {
		names = append(names, m.Name)
	}
	require.Len(c.T, names, int(*c.controlPlane.Spec.Replicas))
	return names
}

// whileWriting makes a change while a client writes, all of whose acknowledged writes must be there afterwards.
func (c *cluster) whileWriting(change func()) {
	stop := c.KeepWriting("demo")
	change()
	c.written = append(c.written, stop().Acknowledged...)
	c.assertData()
}

// awaitNodes waits until the cluster has just these Nodes, Ready at the version, and returns them.
func (c *cluster) awaitNodes(count int, version string) []corev1.Node {
	c.T.Helper()
	var nodes corev1.NodeList
	c.Await(func() error {
		if err := c.Workload("demo").List(c.T.Context(), &nodes); err != nil {
			return err
		}
		for _, node := range nodes.Items {
			if running := node.Status.NodeInfo.KubeletVersion; running != version || world.Condition(&node, "Ready").Status != metav1.ConditionTrue {
				_ = c.Refresh(&c.cluster)
				return fmt.Errorf("%s runs %s or is not Ready: %s", node.Name, running, world.Condition(&c.cluster, "Ready").Message)
			}
		}
		return world.Unless(len(nodes.Items) == count, "there are %d Nodes", len(nodes.Items))
	})
	c.AwaitReady(&c.masters, &c.workers, &c.cluster)
	return nodes.Items
}

// kubectl calls the workload cluster.
func (c *cluster) kubectl(args ...string) (string, error) {
	kubeconfig := filepath.Join(c.T.TempDir(), "kubeconfig")
	require.NoError(c.T, os.WriteFile(kubeconfig, c.Secret("demo-kubeconfig").Data["value"], 0o600))
	return run(filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), "kubectl"), append([]string{"--kubeconfig", kubeconfig, "--request-timeout", "30s"}, args...)...)
}

// awaitKubectl repeats a command until it succeeds and prints the text.
func (c *cluster) awaitKubectl(text string, args ...string) {
	c.T.Helper()
	c.Await(func() error {
		out, err := c.kubectl(args...)
		if err != nil {
			return err
		}
		return world.Unless(strings.Contains(out, text), "kubectl %q has printed %q, without %q", args, out, text)
	})
}

func run(program string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Env, cmd.Stderr = slices.Concat(os.Environ(), []string{"HTTPS_PROXY=", "https_proxy=", "KUBECACHEDIR=" + os.DevNull}), &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %q: %w: %s", filepath.Base(program), args, err, &stderr)
	}
	return string(out), nil
}

// awaitPods waits until the worker's pod has reached a pod on each master by the Service's name, and their logs can be read.
func (c *cluster) awaitPods() {
	c.T.Helper()
	for _, master := range c.masterNames() {
		c.awaitKubectl(master, "exec", "deployment/client", "--", "busybox", "timeout", "5", "busybox", "wget", "-qO-", "http://web")
		c.awaitKubectl("serving on "+master, "logs", "--selector", "app=web")
	}
	c.AwaitCondition(&c.masters, "AddOnsHealthy", "AddOnsHealthy")
}

// write stores something that must survive whatever comes next.
func (c *cluster) write() {
	c.T.Helper()
	name := fmt.Sprintf("precious-%d", len(c.written))
	c.WriteData("demo", name)
	c.written = append(c.written, name)
}

// assertData checks that the cluster has what was written, and nothing that was taken from the list.
func (c *cluster) assertData() {
	c.T.Helper()
	has := sets.New(c.Data("demo")...)
	assert.Empty(c.T, sets.List(sets.New(c.written...).Difference(has)), "lost")
	for name := range has.Delete(c.written...) {
		// A write whose answer was lost may have been taken.
		assert.Regexp(c.T, `^(kube-root-ca.crt$|stream-)`, name)
	}
}
