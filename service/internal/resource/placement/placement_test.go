package placement

import (
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/scope/scopetest"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

const subnet = "/subscriptions/s/vnet/subnets/a"

type fixture struct {
	*scopetest.Env

	infra *infrav1.AzureCluster
}

func newFixture(t *testing.T) *fixture {
	infra := &infrav1.AzureCluster{ObjectMeta: scopetest.Meta("demo")}
	return &fixture{Env: scopetest.New(t, infra), infra: infra}
}

func (f *fixture) begin() *scope.Base {
	var p scope.Base
	f.Begin(&p, f.infra)
	return &p
}

// place runs the resource for a spec that names the group and the region.
func (f *fixture) place(group, location string) string {
	p := f.begin()
	p.Placement.ResourceGroup, p.Placement.Location = group, location
	p.Azure = f.AzureClient(f.infra, p.Placement)
	return scopetest.Result(New[*scope.Base](f.Deps).EnsureCreated(f.Context(), p))
}

// putVNet makes the group demo, which is someone else's, and a VNet in it.
func (f *fixture) putVNet(tags map[string]*string) {
	at := scopetest.PlacementOf(f.infra)
	scopetest.Put(f.Env, at.Group(), azure.Resource{})
	scopetest.Put(f.Env, at.ID(model.VirtualNetworks, "vnet"), armnetwork.VirtualNetwork{Tags: tags})
}

func TestAnUnknownRegionIsNotRecorded(t *testing.T) {
	f := newFixture(t)
	assert.Equal(t, "stalled: UnknownLocation", f.place("demo", "westeurop"))
	assert.Zero(t, f.begin().Record())
}

func TestAPlacementCanChangeUntilSomethingIsMade(t *testing.T) {
	for name, tc := range map[string]struct {
		create func(*fixture)
		moves  bool
	}{
		"with nothing in Azure":       {func(*fixture) {}, true},
		"with only others' resources": {func(f *fixture) { f.putVNet(nil) }, true},
		"not with a resource of ours": {func(f *fixture) { f.putVNet(f.begin().Azure.Tags(nil)) }, false},
		"not with an owned ID":        {func(f *fixture) { require.NoError(f, f.Deps.OwnedIDs(f.begin()).Add(f.Context(), subnet)) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			require.Equal(t, "done", f.place("demo", "westeurope"))
			tc.create(f)
			assert.Equal(t, "done", f.place("DEMO", "westeurope"), "another spelling is no change")
			want, group := "stalled: ImmutableField", "demo"
			if tc.moves {
				want, group = "done", "other"
			}
			assert.Equal(t, want, f.place("other", "westeurope"))
			assert.Equal(t, group, f.begin().Record().Placement.ResourceGroup)
		})
	}
}

func TestAnAzureClusterThatIsCreatedAgainMustBeWhereItsMastersAre(t *testing.T) {
	f := newFixture(t)
	masters := &infrav1.AzureMachine{ObjectMeta: scopetest.Meta("demo-master-0")}
	model.WriteAnnotation(masters, model.PlacementAnnotation, scopetest.PlacementOf(masters))
	f.Create(masters)
	f.putVNet(f.begin().Azure.Tags(nil))
	assert.Equal(t, "stalled: ImmutableField", f.place("other", "westeurope"))
	assert.Equal(t, "done", f.place("demo", "westeurope"))
}

func TestACopiedManifestInheritsNoRecord(t *testing.T) {
	f := newFixture(t)
	f.Edit(f.infra, func() {
		f.infra.Annotations = map[string]string{
			model.PlacementAnnotation: `{"object":"shop/original"}`, model.Prefix + "claims": `["` + subnet + `"]`,
			model.ClusterUIDAnnotation: "uid", state.Annotation: "original-azurecluster-state",
		}
	})
	require.Equal(t, "done", f.place("demo", "westeurope"))
	assert.Equal(t, state.Record{UID: f.infra.UID, Placement: new(scopetest.PlacementOf(f.infra))}, f.begin().Record())
	assert.Len(t, f.infra.Annotations, 2)
	assert.Equal(t, "demo-azurecluster-state", f.infra.Annotations[state.Annotation])
}

func TestTheClaimsSecretOfFormat1IsAdoptedOnlyAtTheSamePlacement(t *testing.T) {
	f := newFixture(t)
	claims := &corev1.Secret{ObjectMeta: scopetest.Meta("demo-azurecluster-claims"), Data: map[string][]byte{
		"placement": []byte(`{"object":"shop/demo","cluster":"demo","infrastructure":"demo","subscriptionID":"s","resourceGroup":"demo","location":"westeurope"}`),
		"claims":    []byte(`["` + subnet + `"]`),
	}}
	claims.Finalizers = nil
	f.Create(claims)
	require.Equal(t, "done", f.place("mistyped", "westeurope"))
	assert.Empty(t, f.begin().Record().OwnedIDs)
	assert.False(t, f.Refresh(claims))

	require.Equal(t, "done", f.place("demo", "westeurope"))
	assert.Equal(t, []model.ID{subnet}, f.begin().Record().OwnedIDs)
	assert.Nil(t, f.begin().Record().Predecessor)
}
