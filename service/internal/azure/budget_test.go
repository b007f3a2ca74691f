package azure_test

import (
	"context"
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/pkg/azuresim"
	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// counted returns clients that sign in apart, as one principal, and share their accounts.
func (w *world) counted() func(azure.Reconcile) *azure.Client {
	cloud, p := cloudAt(w.sim.URL(), w.sim.HTTPClient().Transport), w.sim.Operator()
	cloud.Accounts = &azure.Accounts{}
	return func(reconcile azure.Reconcile) *azure.Client {
		backend, err := cloud.Connect(azure.Credential{TenantID: w.sim.TenantID(), ClientID: p.ClientID, Secret: p.ClientSecret})
		require.NoError(w, err)
		return newClient(backend, owner, w.at).During(reconcile)
	}
}

// reporting is Azure with so many requests left, whatever is asked of it.
type reporting struct {
	next          http.RoundTripper
	header, value string
}

func (r *reporting) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := r.next.RoundTrip(req)
	if err == nil {
		resp.Header.Set(r.header, r.value)
	}
	return resp, err
}

func TestRoutineChecksGiveWayBeforeChangesDo(t *testing.T) {
	for _, c := range []struct {
		name, header, value string
		routine, urgent     chain.State
	}{
		{"plenty", "X-Ms-Ratelimit-Remaining-Resource", "Microsoft.Compute/HighCostGetSubscriptionMaximum;800", chain.StateDone, chain.StateDone},
		{"some", "X-Ms-Ratelimit-Remaining-Resource", "Microsoft.Compute/HighCostGetSubscriptionMaximum;110", chain.StatePostponed, chain.StateDone},
		{"none", "X-Ms-Ratelimit-Remaining-Resource", "Microsoft.Compute/HighCostGetSubscriptionMaximum;0", chain.StatePostponed, chain.StatePending},
		{"a zero that means nothing", "X-Ms-Ratelimit-Remaining-Resource", "Microsoft.Compute/VmssQueuedVMOperations;0", chain.StateDone, chain.StateDone},
		{"nonsense", "X-Ms-Ratelimit-Remaining-Subscription-Reads", "-1", chain.StateDone, chain.StateDone},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, fast)
			transport := w.sim.HTTPClient()
			transport.Transport = &reporting{transport.Transport, c.header, c.value}
			client := w.counted()
			list := func(reconcile azure.Reconcile, t model.Type) error {
				return errOf(azure.List[azure.Resource](w.Context(), client(reconcile), w.at.Group().All(t)))
			}
			require.NoError(t, list(azure.Reconcile{}, model.VirtualMachines))

			sent := w.sent(http.MethodGet)
			for reconcile, wanted := range map[azure.Reconcile]chain.State{{Routine: true}: c.routine, {}: c.urgent} {
				err := list(reconcile, model.VirtualMachines)
				assert.Equal(t, wanted, stateOf(err), "%+v", reconcile)
				if err == nil {
					sent++
				} else {
					assert.True(t, azure.IsThrottled(err))
					assert.Positive(t, chain.OutcomeOf(err).Delay)
				}
			}
			assert.Equal(t, sent, w.sent(http.MethodGet))
			assert.NoError(t, list(azure.Reconcile{Routine: true}, model.VirtualNetworks), "other calls have other buckets")
		})
	}
}

func TestAGreedyReaderIsNeverRefused(t *testing.T) {
	w := newWorld(t, 1)
	c := w.counted()(azure.Reconcile{})
	for range 400 {
		if err := errOf(azure.Get[azure.Resource](t.Context(), c, w.at.Group())); err != nil {
			require.True(t, azure.IsThrottled(err), "%v", err)
		}
	}
	assert.Greater(t, w.sent(http.MethodGet), 200)
	assert.False(t, slices.ContainsFunc(w.sim.Requests(), func(r azuresim.Request) bool { return r.Status == http.StatusTooManyRequests }))
}

func TestNetworksOwnLimitDelaysItsWritesAlone(t *testing.T) {
	var sent []string
	c := newClient(backendFunc(func(_ context.Context, r azure.Request) (azure.Response, error) {
		if r.Method == http.MethodGet {
			return azure.Response{Status: http.StatusNotFound, Body: []byte(`{"error": {"code": "NotFound"}}`)}, nil
		}
		sent = append(sent, r.ID.Name())
		return azure.Response{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"60"}},
			Body: []byte(`{"error": {"code": "RetryableError", "details": [{"code": "RetryableErrorDueToTooManyCalls"}]}}`)}, nil
	}), owner, model.Placement{})
	group := model.Subscription("s").Group("rg")
	for _, id := range []model.ID{group.Resource(model.VirtualNetworks, "a"), group.Resource(model.RouteTables, "b"), group.Resource(model.Disks, "c")} {
		assert.Equal(t, "Throttled", chain.OutcomeOf(ensure(t, c, id, vnet())()).Reason)
	}
	assert.Equal(t, []string{"a", "c"}, sent)
}
