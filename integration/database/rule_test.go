package database_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/azuresim"
)

func withoutResyncs(w *world.World) { w.Flags.Service.Resync = time.Hour }

func TestARuleIsComparedAndNotMerelyFound(t *testing.T) {
	s := newShop(t)
	s.putServer()
	s.Create(s.office)
	s.AwaitReady(s.office)
	assert.Empty(t, s.office.OwnerReferences)

	s.putRule("office", "0.0.0.1", "255.255.255.255")
	s.awaitAdmitted(officeRange)
	s.AwaitEvent(s.office, "Repaired")

	s.Edit(s.office, func() { s.office.Spec.EndIPAddress = "203.0.113.9" })
	s.AwaitReady(s.office)
	assert.Equal(t, []string{"203.0.113.0-203.0.113.9"}, s.admitted())

	s.Edit(s.office, func() { s.office.Spec.StartIPAddress, s.office.Spec.EndIPAddress = "0.0.0.0", "0.0.0.0" })
	assert.Contains(t, s.AwaitEvent(s.office, "OpenToAllOfAzure"), "every customer")
	s.awaitAdmitted("0.0.0.0")

	for field, patch := range map[string]string{"server": `{"spec":{"server":"other"}}`, "resourceGroup": `{"spec":{"resourceGroup":"other"}}`} {
		assert.ErrorContains(t, s.Kube.Patch(t.Context(), s.office, client.RawPatch(client.Merge.Type(), []byte(patch))), field+" is immutable")
	}
}

func TestTheAPIServerRefusesABadRange(t *testing.T) {
	s := newShop(t)
	for _, c := range []struct{ start, end, cluster, want string }{
		{"203.0.113", "203.0.113.9", "", "must be one IPv4 address"},
		{"203.0.113.0/24", "203.0.113.9", "", "must be one IPv4 address"},
		{"203.0.113.0", "203.0.113.256", "", "must be one IPv4 address"},
		{"2001:db8::1", "2001:db8::2", "", "must be one IPv4 address"},
		{"10.0.0.10", "10.0.0.9", "", "lies after"},
		{"11.0.0.0", "9.255.255.255", "", "lies after"},
		{"10.0.0.1", "", "", "give either"},
		{"", "", "", "give either"},
		{"10.0.0.1", "10.0.0.1", "demo", "give either"},
	} {
		rule := s.rule("bad")
		rule.Spec.StartIPAddress, rule.Spec.EndIPAddress, rule.Spec.ClusterName = azurev1.IPv4(c.start), azurev1.IPv4(c.end), c.cluster
		assert.ErrorContains(t, s.Kube.Create(t.Context(), rule), c.want, "%+v", c)
	}
}

func TestALateFailureShowsAndIsTriedAgain(t *testing.T) {
	s := newShop(t)
	s.putServer()
	require.True(t, s.Sim.FailMySQL(s.serverID, "InternalServerError", 1000))
	s.Create(s.office)
	s.AwaitStalled(s.office, "InternalServerError")
	assert.Equal(t, "Failed", s.office.Status.State)
	assert.True(t, s.office.Status.FailedProvisioning)
	assert.Empty(t, s.office.Status.ResourceID)

	s.Sim.FailMySQL(s.serverID, "ServiceBusy", 1)
	s.AwaitReady(s.office)
	assert.False(t, s.office.Status.FailedProvisioning)

	s.Sim.FailMySQL(s.serverID, "InternalServerError", 1)
	s.Delete(s.office)
	s.AwaitEvent(s.office, "InternalServerError")
	s.AwaitGone(s.office)
	assert.Empty(t, s.admitted())
}

func TestAnOperationOutlivesARestart(t *testing.T) {
	s := newShop(t)
	s.putServer()
	s.RestartAfterWrites("azureAsyncOperation")
	s.Create(s.office)
	s.AwaitReady(s.office)
	s.Delete(s.office)
	s.AwaitGone(s.office)
	assert.Len(t, s.AzureWrites(), 2)

	// One that is deleted while Azure still denies it must not be taken for gone.
	hasty := s.rule("hasty")
	stopped := s.StopAfterWrite("azureAsyncOperation")
	s.Create(hasty)
	s.Await(func() error { return world.Unless(stopped(), "no rule was sent") })
	s.Delete(hasty)
	s.Restart()
	s.AwaitGone(hasty)
	assert.Len(t, s.sent(http.MethodDelete, "hasty"), 1)
	assert.Empty(t, s.admitted())
}

func TestOnlyNotFoundMeansAWaitOrGone(t *testing.T) {
	s := newShop(t)
	s.putServer()
	for _, code := range []string{"NotFound", "ResourceNotFound", "ParentResourceNotFound", "ResourceGroupNotFound"} {
		rule := s.rule("lost")
		s.Sim.Inject(azuresim.Fault{Method: http.MethodPut, PathContains: s.serverID, Status: http.StatusNotFound, Code: code, Count: 1})
		s.Create(rule)
		s.AwaitReady(rule)
		for _, event := range s.Events(rule) {
			assert.Equal(t, "Normal", event.Type, event.Note)
		}
		s.failDeletes("lost", azuresim.Fault{Status: http.StatusNotFound, Code: code, Count: 1})
		s.Delete(rule)
		s.AwaitGone(rule)
		assert.Equal(t, []string{officeRange}, s.admitted(), "Azure's word was taken")
		s.Remove(s.serverID + "/firewallRules/lost")
	}
}

func TestAnyOtherErrorKeepsTheFinalizer(t *testing.T) {
	s := newShop(t)
	s.putServer()
	faults := map[string]azuresim.Fault{
		"forbidden": {Status: http.StatusForbidden, Code: "AuthorizationFailed"},
		"throttled": {Status: http.StatusTooManyRequests, RetryAfter: 0.2},
		"timed-out": {Status: http.StatusGatewayTimeout},
		"unseen":    {Status: http.StatusNotFound, Code: "SubscriptionNotFound"},
	}
	var rules []client.Object
	for name, fault := range faults {
		s.failDeletes(name, fault)
		rules = append(rules, s.rule(name))
	}
	s.Create(rules...)
	s.AwaitReady(rules...)
	s.Delete(rules...)
	for _, rule := range rules {
		s.Await(func() error {
			require.NoError(t, s.Refresh(rule))
			again := len(s.sent(http.MethodDelete, rule.GetName())) > 1
			return world.Unless(again && rule.(*azurev1.MySQLFirewallRule).Status.State == "Deleting", "%s was not tried again", rule.GetName())
		})
	}
	assert.Len(t, s.admitted(), len(rules))
}

func TestOthersRulesAreReportedUntilAdopted(t *testing.T) {
	s := newShop(t)
	s.Create(s.office)
	s.AwaitCondition(s.office, "Ready", "WaitingForServer")
	s.Stop()
	s.putServer()
	s.putRule("office", "192.0.2.1", "192.0.2.1")
	s.Start()
	assert.Contains(t, s.AwaitStalled(s.office, "NameInUse"), "azure-operator.dev/adopt")
	s.Delete(s.office)
	s.AwaitGone(s.office)
	assert.Empty(t, s.AzureWrites())

	first := s.rule("office")
	world.SetAnnotation(first, "adopt", "True")
	s.Create(first)
	s.awaitAdmitted(officeRange)

	other, second := s.Neighbour(), s.rule("office")
	second.Spec.EndIPAddress = second.Spec.StartIPAddress
	other.Create(second)
	assert.Contains(t, other.AwaitStalled(second, "NameInUse"), s.Namespace+"/office")
	s.Annotate(first, "adopt", "")
	other.Annotate(second, "adopt", "true")
	other.AwaitReady(second)
	s.AwaitStalled(first, "NameInUse")
	s.Delete(first)
	s.AwaitGone(first)
	s.awaitAdmitted("203.0.113.0")
}
