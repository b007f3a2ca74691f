package bootstrap

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"
)

// vm runs a boot script without touching the host, and notes what it does.
type vm struct {
	dirs []string
	// failures says how often a command that starts with the key fails.
	failures map[string]int
	acts     []string
}

func (v *vm) boot(t *testing.T, r renderer) error {
	t.Helper()
	script, err := syntax.NewParser().Parse(strings.NewReader(render(t, r).file(t, scriptPath).Content), scriptPath)
	require.NoError(t, err)
	shell, err := interp.New(
		interp.ExecHandlers(func(interp.ExecHandlerFunc) interp.ExecHandlerFunc { return v.exec }),
		interp.StatHandler(v.stat), interp.OpenHandler(v.open))
	require.NoError(t, err)
	return shell.Run(t.Context(), script)
}

func (v *vm) exec(_ context.Context, args []string) error {
	line := strings.NewReplacer(" --config "+initConfigPath, "", " --config "+joinConfigPath, "").Replace(strings.Join(args, " "))
	switch args[0] {
	case "touch":
		v.dirs = append(v.dirs, args[1])
	case "kubeadm", "systemctl":
		v.acts = append(v.acts, line)
	}
	for prefix, left := range v.failures {
		if left > 0 && strings.HasPrefix(line, prefix) {
			v.failures[prefix]--
			return interp.ExitStatus(1)
		}
	}
	return nil
}

func (v *vm) stat(_ context.Context, name string, _ bool) (fs.FileInfo, error) {
	if !slices.Contains(v.dirs, name) {
		return nil, fs.ErrNotExist
	}
	return fstest.MapFS{}.Stat(".")
}

func (v *vm) open(_ context.Context, name string, flag int, _ os.FileMode) (io.ReadWriteCloser, error) {
	if flag&os.O_APPEND == 0 {
		return nil, fs.ErrPermission
	}
	return &appended{vm: v, name: name}, nil
}

type appended struct {
	bytes.Buffer
	vm   *vm
	name string
}

func (a *appended) Close() error {
	a.vm.acts = append(a.vm.acts, a.name+": "+strings.TrimSpace(a.String()))
	return nil
}

func TestAMasterChoosesByItsDisk(t *testing.T) {
	const member = EtcdDataDir + "/member/wal"
	var (
		hosts     = []string{"/etc/hosts: 127.0.0.1 demo.westeurope.cloudapp.azure.com"}
		preflight = []string{"kubeadm init phase preflight"}
		initAll   = []string{"kubeadm init --skip-phases=preflight --skip-token-print"}
		join      = []string{
			"kubeadm init phase kubeconfig admin", "kubeadm join phase preflight",
			"systemctl stop kubelet", "kubeadm join --skip-phases=preflight",
		}
		resume = []string{
			"kubeadm init phase certs all", "kubeadm init phase kubeconfig all", "kubeadm init phase etcd local",
			"kubeadm init phase control-plane all", "systemctl daemon-reload", "kubeadm init phase kubelet-start",
			"kubeadm init phase mark-control-plane", "kubeadm init phase kubelet-finalize all",
		}
	)
	for name, tc := range map[string]struct {
		first, private bool
		dirs, want     []string
	}{
		"the founder inits an empty disk":            {first: true, want: slices.Concat(preflight, initAll)},
		"any other joins":                            {want: join},
		"a member resumes":                           {dirs: []string{member}, want: resume},
		"a member without a log does not":            {dirs: []string{EtcdDataDir + "/member"}, want: join},
		"an interrupted founder resumes and goes on": {first: true, dirs: []string{member}, want: slices.Concat(resume, initAll)},
		"a private founder calls itself at once":     {first: true, private: true, want: slices.Concat(hosts, preflight, initAll)},
		"a private member calls itself at once":      {private: true, dirs: []string{member}, want: slices.Concat(hosts, resume)},
		"a private newcomer only after joining":      {private: true, want: slices.Concat(join, hosts)},
	} {
		t.Run(name, func(t *testing.T) {
			master := testMaster()
			master.MayInit, master.Cluster.Private = tc.first, tc.private
			machine := vm{dirs: tc.dirs}
			require.NoError(t, machine.boot(t, master))
			assert.Equal(t, tc.want, machine.acts)

			machine.acts = nil
			require.NoError(t, machine.boot(t, master))
			assert.Empty(t, machine.acts, "a second run must do nothing")
		})
	}
}

func TestAMasterStopsWithoutItsDisk(t *testing.T) {
	master := testMaster()
	master.MayInit = true
	machine := vm{failures: map[string]int{"mountpoint": 1}}
	require.Error(t, machine.boot(t, master))
	assert.Empty(t, machine.acts)
}

func TestAFailedResumeIsNotTakenForDone(t *testing.T) {
	machine := vm{dirs: []string{EtcdDataDir + "/member/wal"}, failures: map[string]int{"kubeadm init phase certs": 1}}
	require.Error(t, machine.boot(t, testMaster()))
	assert.NotContains(t, machine.dirs, donePath)
}

func TestAWorkerTriesUntilItHasJoined(t *testing.T) {
	machine := vm{failures: map[string]int{"kubeadm join phase preflight": 500, "kubeadm join --": 1}}
	require.NoError(t, machine.boot(t, testWorker(t)))
	attempt := []string{"systemctl stop kubelet", "kubeadm join --skip-phases=preflight"}
	assert.Equal(t, slices.Concat(slices.Repeat([]string{"kubeadm join phase preflight"}, 501), attempt, attempt), machine.acts)
}

func TestValuesInTheScriptStayText(t *testing.T) {
	const hostile = `a'; kubeadm reset; '$(kubeadm reset) "b"`
	master := testMaster()
	master.Cluster.Private, master.Cluster.Host = true, hostile
	master.Spec = parseSpec(t, "verbosity: 5")
	master.Spec.JoinConfiguration.SkipPhases = []string{hostile}
	var machine vm
	require.NoError(t, machine.boot(t, master))
	assert.Equal(t, []string{
		"kubeadm init phase kubeconfig admin", "kubeadm join phase preflight", "systemctl stop kubelet",
		"kubeadm join --skip-phases=preflight," + hostile + " --v=5", "/etc/hosts: 127.0.0.1 " + hostile,
	}, machine.acts)
}
