package waves_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
)

func TestOneCommitWithThePolicyAndAllVersionsUpgradesWaveByWave(t *testing.T) {
	f := newFleet(t)
	canary, shop := f.member(f.World, "canary", "canary"), f.member(f.World, "shop", "production")
	create(canary, shop)
	assert.NotContains(t, canary.Cluster.Annotations, "azure-operator.dev/rollout")
	began, nodes := time.Now(), shop.nodes()

	f.Create(f.policy)
	upgrade(shop, canary)
	canary.awaitUpgraded()
	f.await("Soaking", "the soak ends at")
	assert.Contains(t, shop.AwaitCondition(shop.Cluster, "Ready", "WaitingForWave"), "rolloutpolicy "+f.policy.Name)
	assert.Equal(t, nodes, shop.nodes())

	f.skip(time.Hour + time.Minute)
	shop.awaitUpgraded()
	f.await("Idle", "")
	f.assertInTurn(began, "canary", "shop")
}

func TestARestartKeepsTheSoakAndWritesNothing(t *testing.T) {
	scenario.Long(t)
	f := newFleet(t)
	canary, shop := f.member(f.World, "canary", "canary"), f.member(f.World, "shop", "production")
	create(canary, shop)
	f.start()
	upgrade(canary, shop)
	canary.awaitUpgraded()
	message := f.await("Soaking", "")
	f.Await(func() error {
		require.NoError(t, f.Refresh(canary.Cluster))
		return world.Unless(!strings.Contains(canary.Cluster.Annotations["azure-operator.dev/rollout"], "admitted"), "the canary is still admitted")
	})
	f.AwaitReads(3, "/resourceGroups/canary")

	azure, kube := f.AzureWrites(), f.KubeWrites()
	f.Restart()
	f.AwaitReads(3, "/resourceGroups/shop")
	assert.Equal(t, message, f.await("Soaking", ""))
	assert.Equal(t, azure, f.AzureWrites())
	assert.Empty(t, f.KubeWrites()[len(kube):])

	t.Log("a lost status begins the soak again")
	since := f.policy.Status.Waves[0].HealthySince
	require.NoError(t, f.Admin.Status().Patch(t.Context(), f.policy, client.RawPatch(types.MergePatchType, []byte(`{"status":null}`))))
	f.await("Soaking", "")
	assert.True(t, since.Before(&f.policy.Status.Waves[0].HealthySince))

	t.Log("without the policy, nothing waits and nothing of it is left")
	f.Delete(f.policy)
	shop.awaitUpgraded()
	for _, obj := range shop.All() {
		require.NoError(t, f.Refresh(obj))
		assert.NotContains(t, obj.GetAnnotations(), "azure-operator.dev/rollout")
	}
}

func TestAChangeThatReachesALaterWaveFirstWaits(t *testing.T) {
	scenario.Long(t)
	f := newFleet(t).withoutSoak()
	canary, shop := f.member(f.World, "canary", "canary"), f.member(f.World, "shop", "production")
	create(canary, shop)
	f.start()

	began := time.Now()
	upgrade(shop)
	f.await("Waiting", "shop waits for the wave canary to run "+second)
	upgrade(canary)
	shop.awaitUpgraded()
	f.assertInTurn(began, "canary", "shop")
	f.await("Idle", "")

	began, nodes := time.Now(), shop.nodes()
	resize(large, shop)
	f.await("Waiting", "shop waits for the wave canary to get the same change of the workers' vmSize")
	resize(large, canary)
	shop.awaitReplaced(nodes)
	f.assertInTurn(began, "canary", "shop")
	f.await("Idle", "")

	t.Log("a revert does not wait")
	nodes = shop.nodes()
	resize(small, shop)
	shop.awaitReplaced(nodes)

	t.Log("a change for one cluster is approved as the message says")
	nodes = shop.nodes()
	resize("Standard_D2s_v5", shop)
	_, approval, _ := strings.Cut(f.await("Waiting", "approve-rollout="), "approve-rollout=")
	assert.Equal(t, nodes, shop.nodes())
	f.Annotate(shop.Cluster, "approve-rollout", approval)
	shop.awaitReplaced(nodes)
}

func TestShardsShareAPolicy(t *testing.T) {
	scenario.Long(t)
	f := newFleet(t, world.AsShard("a")).withoutSoak()
	f.policy.Spec.Waves[1].MaxConcurrent = 1
	other := f.Neighbour()
	other.Restart(world.AsShard("b"))
	canary, bank, shop := f.member(other, "canary", "canary"), f.member(f.World, "bank", "production"), f.member(other, "shop", "production")
	create(canary, bank, shop)
	f.start()

	began := time.Now()
	upgrade(bank, shop, canary)
	bank.awaitUpgraded()
	shop.awaitUpgraded()
	f.await("Idle", "")
	if f.Namespace < other.Namespace {
		f.assertInTurn(began, "canary", "bank", "shop")
	} else {
		f.assertInTurn(began, "canary", "shop", "bank")
	}
}
