package workers

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/scope/scopetest"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

func TestADrainedGroupWaitsAWhileToDeleteItsNodes(t *testing.T) {
	for want, unanswered := range map[string]bool{"pending: WaitingForAPI": false, "done": true} {
		f := newFixture(t)
		f.reconcile(a)
		require.NoError(t, f.Deps.SaveGroup(t.Context(), f.begin(), func(r *state.NodeGroup) {
			r.Drain = state.Drain{Began: scopetest.Start, Ended: scopetest.Start, Unanswered: unanswered}
		}))
		f.Workload.Down = true
		assert.Equal(t, want, scopetest.Result(Nodes(f.Deps).EnsureDeleted(t.Context(), f.begin())))
		f.Advance(30 * time.Minute)
		require.NoError(t, Nodes(f.Deps).EnsureDeleted(t.Context(), f.begin()))
		assert.Contains(t, <-f.Events.Events, "NodesLeft")
	}
}

func TestAWorkerIsReplacedIfItsNodeComesBackWithAnotherPodRange(t *testing.T) {
	f, w := newFixture(t), worker("workers000000", "1")
	f.join(w, corev1.ConditionTrue)
	register := func(podRange string) {
		var node corev1.Node
		require.NoError(t, f.Workload.API.Get(t.Context(), client.ObjectKey{Name: w.ComputerName}, &node))
		node.Spec.PodCIDRs = []string{podRange}
		require.NoError(t, f.Workload.API.Update(t.Context(), &node))
	}
	register("192.168.1.0/24")
	assert.False(t, f.reconcile(w).Workers[0].DeletionRequested)
	register("192.168.2.0/24")
	assert.ErrorContains(t, Machines(f.Deps).EnsureCreated(t.Context(), f.begin(w)), "changed during the reconcile")
	assert.True(t, f.reconcile(w).Workers[0].DeletionRequested)
}
