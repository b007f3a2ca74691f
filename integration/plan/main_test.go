// Package plan_test compares what `azure-operator plan` says with what applying then does.
package plan_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/pkg/azuresim"
)

func TestMain(m *testing.M) { world.Main(m, world.Light) }

const later = "(known after apply)"

// plan is the JSON that the manual describes.
type plan struct {
	Objects []struct {
		Action, Object string
		Fields         []string
	}
	Ranges    []struct{ Action, CIDR string }
	Resources []struct {
		Action, ID string
		Fields     []field
	}
	Machines []struct {
		Action, Name, Why, Successor string
		Fields                       []field
	}
	Outages                            []struct{ Object, When string }
	Quotas                             []struct{ Used, Needed, Limit int }
	LeftOut                            int
	Notes, Waits, Problems, Unforeseen []remark

	// text is the JSON itself, and exit the command's exit code.
	text string
	exit int
}

type field struct{ Path, Old, New string }

type remark struct{ File, Object, Reason, Message string }

func reasons(remarks []remark) (all []string) {
	for _, r := range remarks {
		all = append(all, r.Reason)
	}
	return all
}

// planner is someone who may read Azure and the management cluster, and nothing else.
type planner struct {
	*world.World
	name        string
	environment []string
	reader      azuresim.Principal
}

const readOnly = `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: %[1]s}
rules: [{apiGroups: ["*"], resources: ["*"], verbs: [get, list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: %[1]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %[1]s}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: %[1]s}]
`

var planners atomic.Int32

func newPlanner(t *testing.T) *planner {
	w := world.New(t, world.WithWebhooks, func(w *world.World) {
		// A plan reserves nothing, so another test could take its ranges.
		w.Flags.Service.IPAM.CIDR = netip.PrefixFrom(netip.AddrFrom4([4]byte{10, byte(planners.Add(1)), 0, 0}), 16)
		w.Flags.Service.Azure.FederatedTokenFile = filepath.Join(t.TempDir(), "token")
		require.NoError(t, os.WriteFile(w.Flags.Service.Azure.FederatedTokenFile, []byte(w.Sim.Operator().FederatedToken), 0o600))
	})
	p := &planner{World: w, name: "planner-" + w.Namespace}
	p.kubectl(fmt.Sprintf(readOnly, p.name), "apply", "-f", "-")

	p.reader = w.Sim.AddPrincipal(p.name)
	w.Sim.Assign(p.reader, azuresim.Role{Actions: []string{"*/read"}}, "/subscriptions/"+w.Subscription)
	p.environment = w.EnvironmentOf(p.kubeconfigOf(p.name), p.reader)
	t.Cleanup(func() {
		for _, r := range w.Sim.Requests() {
			assert.False(t, r.Principal == p.name && r.Method != http.MethodGet, "planning sent %s %s", r.Method, r.Path)
		}
	})
	return p
}

// kubeconfigOf returns a file with which the management cluster is used as the user.
func (p *planner) kubeconfigOf(user string) string {
	config, err := clientcmd.Load([]byte(p.kubectl("", "config", "view", "--raw", "--flatten")))
	require.NoError(p.T, err)
	config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo].Impersonate = user
	file := filepath.Join(p.T.TempDir(), "kubeconfig")
	require.NoError(p.T, clientcmd.WriteToFile(*config, file))
	return file
}

func (p *planner) kubectl(stdin string, args ...string) string {
	p.T.Helper()
	out, err := p.Kubectl(stdin, args...)
	require.NoError(p.T, err, out)
	return out
}

// run runs the command on manifests.
func (p *planner) run(manifests string, args ...string) (stdout, stderr string, exit int) {
	p.T.Helper()
	return p.command(manifests, append([]string{"-n", p.Namespace, "-f", "-"}, args...)...)
}

func (p *planner) command(stdin string, args ...string) (stdout, stderr string, exit int) {
	p.T.Helper()
	binary := filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), "azure-operator")
	cmd := exec.CommandContext(p.T.Context(), binary, append([]string{"plan"}, args...)...)
	var out, errs bytes.Buffer
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = p.environment, strings.NewReader(stdin), &out, &errs
	if err := cmd.Run(); err != nil {
		_, ran := errors.AsType[*exec.ExitError](err)
		require.True(p.T, ran, err)
	}
	return out.String(), errs.String(), cmd.ProcessState.ExitCode()
}

func (p *planner) plan(manifests string, args ...string) (planned plan) {
	p.T.Helper()
	var stderr string
	planned.text, stderr, planned.exit = p.run(manifests, append(args, "-o", "json")...)
	require.Empty(p.T, stderr)
	require.NoError(p.T, json.Unmarshal([]byte(planned.text), &planned))
	return planned
}

func example(t *testing.T, name string) string {
	text, err := os.ReadFile("../../docs/examples/" + name)
	require.NoError(t, err)
	return string(text)
}

// edit replaces the last place at which manifests have old.
func edit(t *testing.T, manifests, old, replacement string) string {
	i := strings.LastIndex(manifests, old)
	require.GreaterOrEqual(t, i, 0, old)
	return manifests[:i] + replacement + manifests[i+len(old):]
}

// poolOf returns the example's last two documents.
func poolOf(cluster string) string { return strings.SplitN(cluster, "---\n", 4)[3] }
