package database_test

import (
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
)

// What one of a server's many rules or databases may cost to create, change or delete.
const (
	mostAzureRequests = 12
	mostKubeRequests  = 60
)

// meteredShop is a shop that counts its operator's requests to the API server.
type meteredShop struct {
	*shop
	kubeRequests atomic.Int64
}

func newMeteredShop(t *testing.T) *meteredShop {
	s := &meteredShop{}
	s.shop = newShop(t, withoutResyncs, func(w *world.World) {
		w.Intercept = func(call world.Call) (*http.Response, error) {
			if call.Target == world.Management {
				s.kubeRequests.Add(1)
			}
			return call.Next.RoundTrip(call.Request)
		}
	})
	return s
}

// assertCost holds what an action costs against the limits for so many objects.
func (s *meteredShop) assertCost(what string, objects int, action func()) {
	s.T.Helper()
	azureBefore, kubeBefore := len(s.Requests()), s.kubeRequests.Load()
	action()
	azure, kube := len(s.Requests())-azureBefore, int(s.kubeRequests.Load()-kubeBefore)
	s.T.Logf("%s: %d requests to Azure, %d to the API server", what, azure, kube)
	assert.LessOrEqual(s.T, azure, objects*mostAzureRequests, "requests to Azure for %s", what)
	assert.LessOrEqual(s.T, kube, objects*mostKubeRequests, "requests to the API server for %s", what)
}

// rules returns n objects, and the address of each.
func (s *shop) rules(n int) (rules []client.Object, addresses []string) {
	for i := range n {
		rule, address := s.rule(fmt.Sprintf("rule-%d", i)), fmt.Sprintf("198.51.100.%d", i)
		rule.Spec.StartIPAddress, rule.Spec.EndIPAddress = azurev1.IPv4(address), azurev1.IPv4(address)
		rules, addresses = append(rules, rule), append(addresses, address)
	}
	return rules, addresses
}

func TestTwentyRulesComeAndGoWithTheirServerAtAFixedCostEach(t *testing.T) { rulesOfOurServer(t, 20) }

func TestTwoHundredRulesComeAndGoWithTheirServerAtAFixedCostEach(t *testing.T) {
	scenario.Long(t)
	rulesOfOurServer(t, 200)
}

func rulesOfOurServer(t *testing.T, n int) {
	s := newMeteredShop(t)
	rules, addresses := s.rules(n)
	s.Create(s.group, s.server)
	s.AwaitReady(s.server)
	s.assertCost("creating the rules", n, func() {
		s.Create(rules...)
		s.AwaitReady(rules...)
	})
	assert.ElementsMatch(t, addresses, s.admitted())
	assert.Len(t, s.sent(http.MethodPut, "/firewallRules/"), n)

	s.assertCost("deleting the server", n, func() { s.deleteAndAwait(s.server) })
	assert.Empty(t, s.sent(http.MethodDelete, "/firewallRules/"))
	for _, rule := range rules {
		assert.Error(t, s.Refresh(rule), "%s outlives its server", rule.GetName())
	}
}

func TestRulesAndDatabasesThatWaitForAServerCostAFixedAmountEach(t *testing.T) {
	scenario.Long(t)
	s := newMeteredShop(t)
	rules, _ := s.rules(20)
	all := rules
	for i := range 20 {
		all = append(all, s.database(fmt.Sprintf("db-%d", i)))
	}
	s.assertCost("waiting for the server", len(all), func() {
		s.Create(all...)
		for _, obj := range all {
			s.AwaitCondition(obj, "Ready", "WaitingForServer")
		}
		s.AwaitReads(10, s.server.Name)
	})
	assert.Less(t, len(s.Requests()), 2*len(all), "more than one looks for the server")

	s.putServer()
	s.assertCost("creating", len(all), func() { s.AwaitReady(all...) })
	s.assertCost("changing", len(rules), func() {
		for _, rule := range rules {
			s.Edit(rule, func() { rule.(*azurev1.MySQLFirewallRule).Spec.EndIPAddress = "198.51.100.255" })
		}
		s.AwaitReady(rules...)
	})
	s.assertCost("deleting", len(all), func() { s.deleteAndAwait(all...) })
	assert.Len(t, s.sent(http.MethodDelete, s.serverID), len(all))
}

func TestRulesThatAreDeletedAlongWithTheirServerLetItGoFirst(t *testing.T) {
	scenario.Long(t)
	s := newShop(t)
	rules, _ := s.rules(20)
	s.Create(append(rules, s.group, s.server)...)
	s.AwaitReady(rules...)
	assert.NoError(t, s.Kube.Delete(t.Context(), s.server, client.PropagationPolicy(metav1.DeletePropagationForeground)))
	s.AwaitGone(append(rules, s.server)...)
	// The garbage collector may be quick enough for a rule to have the slot before the server asks for it.
	assert.Less(t, len(s.sent(http.MethodDelete, "/firewallRules/")), len(rules)/2)
}

func TestAServerThatAzureRefusesToDeleteKeepsOnlyTheRulesThatHaveObjects(t *testing.T) {
	var unlocked atomic.Bool
	s := newShop(t, func(w *world.World) {
		w.Intercept = func(call world.Call) (*http.Response, error) {
			if call.Method != http.MethodDelete || path.Base(path.Dir(call.URL.Path)) != "flexibleServers" || unlocked.Load() {
				return call.Next.RoundTrip(call.Request)
			}
			body := strings.NewReader(`{"error":{"code":"ScopeLocked","message":"the scope is locked"}}`)
			return &http.Response{StatusCode: http.StatusConflict, Header: http.Header{}, Body: io.NopCloser(body), Request: call.Request}, nil
		}
	})
	rules, addresses := s.rules(2)
	s.Create(s.group, s.server, rules[0], rules[1])
	s.AwaitReady(rules...)
	s.Delete(s.server, rules[0])
	s.AwaitStalled(s.server, "ScopeLocked")
	s.AwaitGone(rules[0])
	assert.Equal(t, addresses[1:], s.admitted())

	s.putRule(rules[1].GetName(), "0.0.0.1", "255.255.255.255")
	s.awaitAdmitted(addresses[1])

	unlocked.Store(true)
	s.AwaitGone(s.server, rules[1])
	assert.False(t, s.Exists(s.serverID))
}
