//go:build e2e

// Package e2e_test installs the chart and takes one cluster through its life, as a user would: with helm,
// kubectl, clusterctl and the built binary. Of Azure it sees only what the simulator's HTTP routes tell.
package e2e_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

const (
	root = "../.."
	// release names the release, its namespace, its Deployment and the daemon's container.
	release = "azure-operator"
	tenant  = "shop"
	// patience is not a performance limit. It only keeps a broken run from hanging.
	patience = 4 * time.Minute
	often    = 200 * time.Millisecond
)

// suite is what the steps share.
type suite struct {
	// t is the step that is running.
	t *testing.T
	// ctx ends, with the cause, when something fails that no step is looking at.
	ctx   context.Context
	abort context.CancelCauseFunc

	home, kubeconfig string
	// values are the files of the chart's values.
	values []string
	kube   kubernetes.Interface
	azure  azure
	logs   logs
}

func TestOneClusterFromInstallationToDeletion(t *testing.T) {
	s := &suite{t: t, home: t.TempDir(), values: []string{"testdata/values.yaml"}}
	s.ctx, s.abort = context.WithCancelCause(t.Context())
	if *clusterDir == "" {
		s.startLocal()
	} else {
		s.join(*clusterDir)
	}
	s.background(s.followLogs)
	s.background(s.watchAzure)

	for _, step := range []struct {
		name string
		run  func()
	}{
		{"refuse upstream's CRDs", s.refuseUpstream},
		{"install", s.install},
		{"pass Pod Security", s.passPodSecurity},
		{"create", s.create},
		{"refuse at apply", s.refuseAtApply},
		{"admit to the database", s.admitToDatabase},
		{"list the Machines", s.listMachines},
		{"clusterctl", s.clusterctl},
		{"delete a Machine", s.deleteMachine},
		{"scale", s.scale},
		{"fail over in an upgrade", s.failOverInUpgrade},
		{"upgrade the workers", s.upgradeWorkers},
		{"migrate to Flatcar", s.migrate},
		{"helm upgrade", s.upgradeChart},
		{"helm uninstall and install", s.reinstall},
		{"delete", s.delete},
		{"a class and a set", s.useClassAndSet},
	} {
		finished := false
		t.Run(step.name, func(t *testing.T) {
			s.t = t
			defer s.assertNothingWasDenied()
			step.run()
			finished = true
		})
		if !finished {
			break
		}
	}
	if t.Failed() {
		s.logs.explain(t.Output())
	}
}

// connect is the last step of setting a cluster up.
func (s *suite) connect(kubeconfig string) {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	require.NoError(s.t, err)
	config.QPS, config.WarningHandlerWithContext = -1, rest.NoWarnings{}
	s.kubeconfig, s.kube = kubeconfig, kubernetes.NewForConfigOrDie(config)
	s.kubectl("create", "namespace", tenant)
	s.kubectl("create", "namespace", release)
	s.kubectl("label", "namespace", release, "pod-security.kubernetes.io/enforce=restricted")
}

// background runs work until the test ends, and aborts the suite if it ends sooner.
func (s *suite) background(work func(context.Context) error) {
	ctx, done := s.t.Context(), make(chan struct{})
	go func() {
		defer close(done)
		s.abort(work(ctx))
	}()
	s.t.Cleanup(func() { <-done })
}

// repeat calls work at an interval, until it fails or ctx ends.
func repeat(ctx context.Context, interval time.Duration, work func() error) error {
	return wait.PollUntilContextCancel(ctx, interval, true, func(context.Context) (bool, error) { return false, work() })
}

// await waits until check returns nil, and fails the step with its last error if it never does.
func (s *suite) await(check func() error) {
	s.t.Helper()
	var last error
	err := wait.PollUntilContextTimeout(s.ctx, 500*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		last = check()
		return last == nil, nil
	})
	if err != nil {
		s.t.Fatalf("gave up waiting: %v", errors.Join(last, context.Cause(s.ctx)))
	}
}

// try runs a program of bin/, with nothing of the user's environment. An error holds what it complained of.
func (s *suite) try(program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(s.ctx, patience, errors.New("gave up waiting"))
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, filepath.Join(root, "bin", program), args...)
	cmd.Env = []string{"HOME=" + s.home, "KUBECONFIG=" + s.kubeconfig, "CLUSTERCTL_DISABLE_VERSIONCHECK=true", "NO_COLOR=1"}
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = errors.Join(fmt.Errorf("%s %s: %w\n%s", program, strings.Join(args, " "), err, &stderr), context.Cause(ctx))
	}
	return string(out), err
}

func (s *suite) run(program string, args ...string) string {
	s.t.Helper()
	out, err := s.try(program, args...)
	require.NoError(s.t, err)
	return out
}

func (s *suite) kubectl(args ...string) string {
	s.t.Helper()
	return s.run("kubectl", args...)
}

// shop runs kubectl in the tenant's namespace.
func (s *suite) shop(args ...string) string {
	s.t.Helper()
	return s.kubectl(append(args, "-n", tenant)...)
}

// refused runs a program that must fail, and returns what it said.
func (s *suite) refused(program string, args ...string) string {
	s.t.Helper()
	_, err := s.try(program, args...)
	require.Error(s.t, err, "%s %q", program, args)
	_, complaint, _ := strings.Cut(err.Error(), "\n")
	return complaint
}

// unless returns an error that says what is awaited, unless it has come.
func unless(come bool, format string, args ...any) error {
	if come {
		return nil
	}
	return fmt.Errorf(format, args...)
}
