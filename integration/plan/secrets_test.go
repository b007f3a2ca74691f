package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/internal/scenario"
)

// withoutSecrets returns a planner that has the role of the manual's example.
func (p *planner) withoutSecrets() *planner {
	limited := *p
	limited.name = "pull-request-" + p.Namespace
	p.kubectl(example(p.T, "plan-role.yaml"), "apply", "--server-side", "-f", "-")
	p.kubectl("", "create", "clusterrolebinding", limited.name, "--clusterrole", "azure-operator-plan", "--user", limited.name)
	limited.environment = p.EnvironmentOf(p.kubeconfigOf(limited.name), p.reader)
	refusal, err := p.Kubectl("", "get", "secrets", "--as", limited.name)
	require.Error(p.T, err)
	require.Contains(p.T, refusal, "forbidden")
	return &limited
}

// outline lists what a plan foresees. It has no values, some of which are random.
func (p plan) outline() []string {
	lines := []string{fmt.Sprint("exit ", p.exit), fmt.Sprint(p.Objects, p.Ranges, p.Outages, p.Quotas), fmt.Sprint(p.Waits, p.Problems, p.Unforeseen)}
	for _, r := range p.Resources {
		var paths []string
		for _, f := range r.Fields {
			paths = append(paths, f.Path)
		}
		lines = append(lines, fmt.Sprint(r.Action, " ", strings.ToLower(r.ID), paths))
	}
	for _, m := range p.Machines {
		lines = append(lines, fmt.Sprint(m))
	}
	slices.Sort(lines)
	return lines
}

const motdSecret = "---\n{apiVersion: v1, kind: Secret, metadata: {name: motd}, stringData: {text: hello}}\n"

func TestAPlanWithoutSecretsIsTheSameOrSaysWhatItCannotForesee(t *testing.T) {
	scenario.Long(t)
	p := newPlanner(t)
	limited := p.withoutSecrets()
	cluster := edit(t, example(t, "cluster.yaml"), "  name: demo\nspec:\n  location: westeurope\n",
		"  name: demo\nspec:\n  location: westeurope\n  networkSpec: {nodeOutboundLB: {frontendIPsCount: 2}}\n")
	// These workers boot from a user's Secret, so their hash cannot be computed.
	workers := strings.NewReplacer("v1.37.2", "v1.36.3", "preKubeadmCommands: [date]", "files: [{path: /etc/motd, contentFrom: {secret: {name: motd, key: text}}}]").Replace(deployment)
	live := cluster + workers + "---\n" + example(t, "database.yaml")

	same := func(change, manifests string, exit int, args ...string) {
		t.Helper()
		full, without := p.plan(manifests, args...), limited.plan(manifests, args...)
		assert.Equal(t, exit, full.exit, change)
		assert.Equal(t, full.outline(), without.outline(), change)
		assert.Contains(t, reasons(without.Notes), "SecretUnreadable", change)
	}
	p.kubectl(motdSecret, "apply", "-f", "-")
	same("a new cluster", live, 2)
	p.kubectl(live, "apply", "-f", "-")
	p.Run("wait", "--timeout", "5m")

	same("no change", live, 0)
	same("an upgrade", strings.ReplaceAll(live, "v1.36.3", "v1.37.2"), 2)
	same("other sizes", strings.ReplaceAll(live, "Standard_D4s_v5", "Standard_D8s_v5"), 2)
	same("another spelling", strings.ReplaceAll(live, "Standard_D4s_v5", "standard_d4s_v5"), 0)
	same("scaling", edit(t, edit(t, live, "replicas: 2", "replicas: 1"), "  replicas: 1\n  selector", "  replicas: 2\n  selector"), 2)
	same("an address and a rule less", edit(t, edit(t, live, "frontendIPsCount: 2", "frontendIPsCount: 1"), "203.0.113.255", "203.0.113.15"), 2)
	same("an unknown size", edit(t, live, "Standard_D4s_v5", "Standard_None"), 1)
	same("a deletion", live, 2, "--delete")

	unforeseen := func(object, manifests string) {
		t.Helper()
		planned := limited.plan(manifests)
		assert.Equal(t, 2, planned.exit, planned.text)
		assert.Empty(t, slices.Concat(planned.Waits, planned.Problems), object)
		assert.Empty(t, planned.changes(), object)
		assert.True(t, slices.ContainsFunc(planned.Unforeseen, func(r remark) bool { return strings.HasPrefix(r.Object, object+" ") }), planned.text)
	}
	unforeseen("Secret", live+motdSecret)
	unforeseen("MachineDeployment", edit(t, live, "name: motd", "name: another"))
	unforeseen("AzureMachine", strings.Replace(live, "spec:\n", "  annotations: {azure-operator.dev/rotate-after: '"+time.Now().UTC().Format(time.RFC3339)+"'}\nspec:\n", 1))

	t.Log("a rollout that waits for its window")
	held := edit(t, strings.Replace(live, "spec:\n", "  annotations: {azure-operator.dev/maintenance-window: 0 0 29 2 * 1m}\nspec:\n", 1), "Standard_D4s_v5", "Standard_D8s_v5")
	p.kubectl(held, "apply", "-f", "-")
	unforeseen("MachineDeployment", held)
	text, _, _ := limited.run(held)
	assert.Contains(t, text, "! Applying this may do more")
	assert.NotContains(t, text, "No machine is replaced")
}
