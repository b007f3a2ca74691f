// Package world gives each integration test an operator, a namespace and an
// Azure subscription of its own, in a sandbox that its package shares.
package world

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/azure-operator/azure-operator/flag"
	"github.com/azure-operator/azure-operator/pkg/apis"
	"github.com/azure-operator/azure-operator/pkg/azuresim"
	"github.com/azure-operator/azure-operator/pkg/sandbox"
)

const speed = 100

var (
	box    *sandbox.Sandbox
	worlds atomic.Int32
)

// Suite is what a package's tests share.
type Suite struct {
	Sandbox sandbox.Config
	check   func() error
}

// Then adds a check of what all tests did together, which runs if they pass.
func Then(check func() error) func(*Suite) { return func(s *Suite) { s.check = check } }

// Light gives a suite's workload clusters stand-ins for etcd and kube-apiserver.
func Light(s *Suite) { s.Sandbox.Light = true }

// Containers makes a suite's machines containers. Real programs take minutes, which the speed must leave to a run command.
func Containers(s *Suite) {
	s.Sandbox.Containers, s.Sandbox.Speed = &azuresim.Containers{Errors: os.Stderr}, 20
	patience *= 5
}

// Main runs a package's tests in one sandbox, whose management cluster has the real garbage collector.
// The operator has only the role that the manual gives it.
func Main(m *testing.M, options ...func(*Suite)) {
	var suite Suite
	for _, option := range options {
		option(&suite)
	}
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	code, err := run(m, suite.Sandbox)
	if code == 0 && err == nil && suite.check != nil {
		err = suite.check()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func run(m *testing.M, config sandbox.Config) (code int, err error) {
	if config.Dir, err = os.MkdirTemp("", "integration"); err != nil {
		return 0, err
	}
	defer os.RemoveAll(config.Dir)
	config.Speed, config.ControllerManager = cmp.Or(config.Speed, speed), true
	if box, err = sandbox.Start(context.Background(), config); err != nil {
		return 0, err
	}
	if err := AssignRoles(box.Azure()); err != nil {
		return 0, errors.Join(err, box.Close())
	}
	code = m.Run()
	return code, box.Close()
}

// Dir returns a folder that holds all of the sandbox's files.
func Dir() string { return filepath.Dir(filepath.Dir(box.Kubeconfig())) }

// World is one test's share of the sandbox.
type World struct {
	T *testing.T
	// Kube works in the world's namespace, and Admin in any.
	Kube, Admin  client.Client
	Sim          *azuresim.Simulator
	Namespace    string
	Subscription string
	// Flags are those of the next operator to start.
	Flags flag.Flags
	Clock *Clock
	// Intercept, if an option sets it, gets all the requests of the operators.
	Intercept func(Call) (*http.Response, error)

	operator *operator
	failed   atomic.Bool
	crash    atomic.Pointer[crash]
	log      lockedBuffer
	// kubeWrites are the operators' writes, to the management cluster.
	kubeWrites lockedBuffer
}

// New returns a world whose operator is running, and makes the test parallel.
func New(t *testing.T, options ...func(*World)) *World {
	t.Helper()
	return NewOn(t, box.Azure(), options...)
}

// NewOn is New for a simulator other than the sandbox's, from StartAzure.
func NewOn(t *testing.T, sim *azuresim.Simulator, options ...func(*World)) *World {
	t.Helper()
	t.Parallel()
	return open(t, sim, sim.AddSubscription(), options)
}

// StartAzure starts a simulator for a test and its subtests.
func StartAzure(t *testing.T, light bool) *azuresim.Simulator {
	t.Helper()
	sim, err := azuresim.Start(azuresim.Config{Assets: os.Getenv("KUBEBUILDER_ASSETS"), Speed: speed, Light: light})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, sim.Close()) })
	require.NoError(t, AssignRoles(sim))
	return sim
}

// Neighbour returns a world with another namespace and operator, in the same subscription.
func (w *World) Neighbour() *World { return open(w.T, w.Sim, w.Subscription, nil) }

func open(t *testing.T, sim *azuresim.Simulator, subscription string, options []func(*World)) *World {
	t.Helper()
	config := box.REST()
	config.QPS = -1
	kube, err := client.New(config, client.Options{Scheme: apis.NewScheme()})
	require.NoError(t, err)
	w := &World{
		T: t, Admin: kube, Sim: sim, Clock: &Clock{},
		Namespace: fmt.Sprintf("test-%d", worlds.Add(1)), Subscription: subscription,
	}
	w.Kube = client.NewNamespacedClient(kube, w.Namespace)
	require.NoError(t, kube.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: w.Namespace}}))
	w.Flags = w.defaultFlags()
	for _, option := range options {
		option(w)
	}
	t.Cleanup(w.close)
	w.Start()
	return w
}

// close switches the test's machines off, which would otherwise slow the other tests.
func (w *World) close() {
	if w.T.Failed() {
		w.explain(w.T.Output())
	}
	w.Stop()
	for _, id := range w.Resources() {
		if !strings.Contains(id, "/providers/") {
			w.startDeleting(id)
		}
	}
}

// explain prints what someone looking into a failure would ask for.
func (w *World) explain(out io.Writer) {
	fmt.Fprintf(out, "The operator's log ends:\n%s\n", tail(w.log.String(), 25))
	for _, id := range w.Resources() {
		if strings.Contains(id, "/virtualMachines/") {
			fmt.Fprintf(out, "The console of %s ends:\n%s\n", id, tail(w.Sim.Console(id), 12))
		}
	}
}

func tail(text string, n int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}
