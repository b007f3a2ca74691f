package azure_test

import (
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

func TestOurTagsArePrunedAndOthersKept(t *testing.T) {
	w := newWorld(t, fast)
	id := w.at.Group()
	w.settle(own(w, w.c, id, model.Tags{"team": "a", "Old": "x"}, armresources.ResourceGroup{}))
	w.settle(ensure(t, w.other, id, armresources.ResourceGroup{Tags: map[string]*string{"policy": new("theirs")}}))

	w.settle(own(w, w.c, id, model.Tags{"TEAM": "b"}, armresources.ResourceGroup{}))
	tags := live[azure.Resource](w, id).Tags
	assert.Subset(t, tags, map[string]string{"team": "b", "policy": "theirs"})
	assert.NotContains(t, tags, "Old")
	assert.NotContains(t, tags, "TEAM")

	writes := w.sent("PUT")
	w.restart()
	w.settle(own(w, w.c, id, model.Tags{"Team": "b"}, armresources.ResourceGroup{}))
	assert.Equal(t, writes, w.sent("PUT"), "the case of a name is no change")

	require.NoError(t, azure.Retag[armresources.ResourceGroup](t.Context(), w.c, id, nil))
	group := live[azure.Resource](w, id)
	assert.Empty(t, group.Tag("team"))
	assert.Equal(t, "theirs", group.Tag("POLICY"))
	assert.True(t, w.c.Owns(*group))
}

func TestNoTagChangesTheOwner(t *testing.T) {
	tags := newClient(nil, owner, model.Placement{}).Tags(model.Tags{"azure-operator-name": "another"})
	assert.Equal(t, "demo", *tags["azure-operator-name"])
}

func TestForeignResourcesAreNeverChangedOrDeleted(t *testing.T) {
	w := newWorld(t, fast)
	w.settle(own(w, w.other, w.nsg, nil, nsg("theirs", 100)))

	stall := chain.OutcomeOf(own(w, w.c, w.nsg, nil, nsg("api", 101))())
	assert.Equal(t, "NameInUse", stall.Reason)
	assert.Contains(t, stall.Message, "default/another of the installation test")

	shared, err := azure.Own(t.Context(), w.c, model.Ref{ID: w.nsg, Named: true}, model.Tags{"team": "a"}, azure.With(nsg("api", 101)))
	require.NoError(t, err)
	assert.Len(t, shared.Properties.SecurityRules, 1)
	require.NoError(t, azure.Retag[armnetwork.SecurityGroup](t.Context(), w.c, w.nsg, model.Tags{"team": "a"}))
	require.NoError(t, azure.DeleteOwned(t.Context(), w.c, w.nsg))
	assert.Equal(t, []int{1, 0}, []int{w.sent("PUT"), w.sent("DELETE")})

	w.settle(own(w, w.c, w.at.ID(model.SecurityGroups, "ours"), nil, nsg("api", 101)))
	w.settle(func() error { return azure.DeleteAll(t.Context(), w.c, model.SecurityGroups, w.c.InCluster) })
	assert.ElementsMatch(t, []string{string(w.at.Group()), string(w.nsg)}, w.sim.Resources(w.at.SubscriptionID))
}
