package machinepool

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/validation"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/scope/scopetest"
)

func TestAPoolWithALongNameStillLabelsItsMachines(t *testing.T) {
	pool := &clusterv1.MachinePool{ObjectMeta: scopetest.Meta(strings.Repeat("a", 64))}
	p := &scope.NodeGroup{Owner: pool}
	require.NoError(t, Owner().EnsureCreated(t.Context(), p))
	ownerOf, _ := p.MachineOwner.Lookup()
	owner, err := ownerOf(t.Context(), "")
	require.NoError(t, err)
	assert.Equal(t, model.ControllerRef(pool), owner.Ref)
	require.Contains(t, owner.Labels, clusterv1.MachinePoolNameLabel)
	assert.Empty(t, validation.IsValidLabelValue(owner.Labels[clusterv1.MachinePoolNameLabel]))
}

func TestWhatIsWrittenIntoAPoolsSpec(t *testing.T) {
	const first, second model.ID = "/subscriptions/s/resourceGroups/demo/a", "/subscriptions/s/resourceGroups/demo/b"
	for name, tc := range map[string]struct {
		observed, autoscaled bool
		providerIDs          []string
		replicas             int32
	}{
		"nothing before its VMs are observed": {autoscaled: true, providerIDs: []string{"earlier"}, replicas: 5},
		"the provider IDs, in order":          {observed: true, providerIDs: []string{first.ProviderID(), second.ProviderID()}, replicas: 5},
		"the autoscaler's replicas too":       {observed: true, autoscaled: true, providerIDs: []string{first.ProviderID(), second.ProviderID()}, replicas: 2},
	} {
		t.Run(name, func(t *testing.T) {
			pool := &clusterv1.MachinePool{ObjectMeta: scopetest.Meta("workers"), Spec: clusterv1.MachinePoolSpec{Replicas: new(int32(5))}}
			infra := &expv1.AzureMachinePool{ObjectMeta: scopetest.Meta("workers"), Spec: expv1.AzureMachinePoolSpec{ProviderIDList: []string{"earlier"}}}
			e := scopetest.New(t, pool, infra)
			p := &scope.NodeGroup{Owner: pool, Spec: model.NodeGroup{Autoscaled: tc.autoscaled}}
			if e.Begin(p, infra); tc.observed {
				p.Status.Set(scope.GroupStatus{Replicas: 2, Workers: []scope.Worker{{Machine: scope.Machine{ID: second}}, {Machine: scope.Machine{ID: first}}}})
			}
			require.NoError(t, Spec(e.Deps).EnsureCreated(t.Context(), p))
			require.True(t, e.Refresh(pool) && e.Refresh(infra))
			assert.Equal(t, tc.providerIDs, infra.Spec.ProviderIDList)
			assert.Equal(t, tc.replicas, *pool.Spec.Replicas)
		})
	}
}
