package plan_test

import (
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
)

// withMasters returns the example with other lines in the place of its masters' size.
func withMasters(cluster, lines string) string {
	return strings.Replace(cluster, "  vmSize: Standard_D4s_v5\n", "  "+strings.ReplaceAll(lines, "\n", "\n  ")+"\n", 1)
}

func marketplace(urn string, thirdParty string) string {
	part := strings.Split(urn, ":")
	return "image: {marketplace: {publisher: " + part[0] + ", offer: " + part[1] + ", sku: " + part[2] + ", version: latest, thirdPartyImage: " + thirdParty + "}}"
}

func (p *planner) apply(manifests string) { p.kubectl(manifests, "apply", "-f", "-") }

func (p *planner) awaitMessage(m world.Manifests, reason, text string) {
	p.T.Helper()
	p.Await(func() error {
		require.NoError(p.T, p.Refresh(m.AzureMachine))
		require.False(p.T, slices.ContainsFunc(p.AzureWrites(), func(w string) bool { return strings.HasPrefix(w, "DELETE") }), "the master was deleted")
		stall := world.Condition(m.AzureMachine, "Stalled")
		return world.Unless(stall.Reason == reason && strings.Contains(stall.Message, text), "no %s with %q, but %s: %s", reason, text, stall.Reason, stall.Message)
	})
}

func TestNoMachineGoesWhoseSuccessorCannotBeMade(t *testing.T) {
	scenario.Long(t)
	p := newPlanner(t)
	m := p.Example("demo")
	cluster := edit(t, example(t, "cluster.yaml"), "  template:\n", "  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}\n  template:\n")
	p.apply(cluster)
	p.AwaitReady(m.Cluster)
	p.Sim.SetCoreQuota(p.Subscription, 14)
	p.Sim.SetFamilyQuota(p.Subscription, "standardESv5Family", 0)
	p.Sim.SetTermsAccepted(p.Subscription, false)
	writes := p.AzureWrites()

	const same = "vmSize: Standard_D4s_v5\n"
	identity := p.Group("demo") + "/providers/Microsoft.ManagedIdentity/userAssignedIdentities/none"
	for _, c := range []struct{ lines, reason, text string }{
		{"vmSize: Standard_D8s_v5", "QuotaExceeded", "needs it to be 16"},
		{"vmSize: Standard_E2s_v5", "QuotaExceeded", "standardESv5Family"},
		{same + marketplace("canonical:ubuntu-24_04-lts:sever", "false"), "ImageNotFound", "sever"},
		{"vmSize: Standard_D4ps_v5", "UnsuitableVMSize", "CPU architecture"},
		{"vmSize: Standard_D4s_v6", "UnsuitableVMSize", "Hyper-V generation"},
		{"vmSize: Standard_D4_v3", "UnsuitableVMSize", "premium"},
		{same + "identity: UserAssigned\nuserAssignedIdentities: [{providerID: " + identity + "}]", "IdentityMissing", "none"},
		{same + marketplace("kinvolk:flatcar-container-linux-free:stable", "true"), "TermsNotAccepted", "az vm image terms accept"},
	} {
		t.Log(c.lines)
		manifests := withMasters(cluster, c.lines)
		p.apply(manifests)
		p.awaitMessage(m, c.reason, c.text)
		planned := p.plan(manifests)
		assert.Equal(t, []string{c.reason}, reasons(planned.Problems))
		assert.Empty(t, planned.Machines)
	}
	p.apply(cluster)
	p.AwaitReady(m.AzureMachine)
	assert.Equal(t, writes, p.AzureWrites())

	t.Log("a pool that deletes before it creates")
	assert.Equal(t, []string{"UnsuitableVMSize"}, reasons(p.plan(edit(t, cluster, "Standard_D4s_v5", "Standard_D4s_v6")).Problems))
	p.apply(edit(t, cluster, "Standard_D4s_v5", "Standard_D8s_v5"))
	assert.Contains(t, p.AwaitStalled(m.AzureMachinePool, "QuotaExceeded"), "the replacement needs it to be 16")
	assert.False(t, slices.ContainsFunc(p.AzureWrites(), func(w string) bool { return strings.HasSuffix(w, "/delete") }))
	// Once the quota cannot be read, this change would go ahead, and the worker that it deletes would make room for the master's successor.
	p.apply(cluster)
	p.AwaitReady(m.AzureMachinePool)

	t.Log("a full quota, and a role that allows none of the checks' reads")
	p.Sim.SetCoreQuota(p.Subscription, 12)
	p.Restart(forbidding(regexp.MustCompile(`(?i)/usages$|/communityGalleries/`)))
	before := p.NodeUIDs("demo")
	p.apply(withMasters(cluster, "vmSize: Standard_D4s_v4"))
	assert.Contains(t, p.AwaitEvent(m.AzureMachine, "NotChecked"), "AuthorizationFailed")
	assert.Regexp(t, `Azure has refused one.*max-surge\] to 0`, p.AwaitStalled(m.AzureMachine, "NoRoomToSurge"))
	assert.NotContains(t, strings.Join(p.Resources(), " "), "demo-master-1")
	assert.Equal(t, before, p.NodeUIDs("demo"))
	p.Annotate(m.AzureMachine, "max-surge", "0")
	assert.Contains(t, p.AwaitEvent(m.AzureMachine, "ReplacingMaster"), "its vmSize changes")
	p.AwaitReady(m.AzureMachine, m.AzureMachinePool)
	assert.Len(t, p.NodeUIDs("demo"), len(before))
}

func forbidding(paths *regexp.Regexp) func(*world.World) {
	return func(w *world.World) {
		w.Intercept = func(call world.Call) (*http.Response, error) {
			if call.Target != world.Azure || !paths.MatchString(call.URL.Path) {
				return call.Next.RoundTrip(call.Request)
			}
			body := strings.NewReader(`{"error":{"code":"AuthorizationFailed","message":"The client may not read this."}}`)
			return &http.Response{StatusCode: http.StatusForbidden, Header: http.Header{}, Body: io.NopCloser(body), Request: call.Request}, nil
		}
	}
}
