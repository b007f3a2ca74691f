package ipam

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// withPool returns a daemon for which the cluster a is built, and its pool a-pool exists.
func withPool(t *testing.T, changes ...change) (*world, *daemon, *fakeVNet) {
	w := newWorld(t)
	w.apply("a", changes...)
	vnet := w.daemon().build("a")
	w.addPool("a-pool")
	return w, w.daemon(), vnet
}

func deletionOf(p *scope.NodeGroup) *scope.NodeGroup {
	return &scope.NodeGroup{Base: p.Base}
}

func TestAPoolGetsASubnetThatHoldsItsSurgeUntilItOutgrowsIt(t *testing.T) {
	w, d, vnet := withPool(t)
	vnet.subnets["unmanaged"] = fakeSubnet{cidr: "10.0.3.0/29"}
	sized := func(replicas int) *scope.NodeGroup {
		p := d.poolScope("a-pool")
		p.Spec.Replicas = replicas
		return p
	}
	assert.Equal(t, "10.0.1.0/24", d.allocatePool(sized(250)))
	assert.Equal(t, "10.0.4.0/23", d.allocatePool(sized(251)), "it was not built yet")
	assert.Equal(t, []string{"10.0.4.0/23"}, entryOf(w.infra("a"), "a-pool").CIDRBlocks)

	vnet.subnets["a-pool"] = fakeSubnet{cidr: "10.0.4.0/23"}
	requireStall(t, d.Subnet().EnsureCreated(t.Context(), sized(507)), "SubnetTooSmall", "needs 508", "has 507", "spec.replicas")
	assert.Equal(t, "10.0.4.0/23", d.allocatePool(sized(506)))
}

func TestAPoolsSubnetHoldsTheAutoscalersMaximum(t *testing.T) {
	_, d, _ := withPool(t)
	p := d.poolScope("a-pool")
	p.Spec.MaxReplicas = 600
	assert.Equal(t, "10.0.4.0/22", d.allocatePool(p))
}

func TestAPoolTakesOverTheSubnetThatWasListedForIt(t *testing.T) {
	w, d, _ := withPool(t, withSubnet("a-pool"))
	assert.Equal(t, "10.0.1.0/24", d.allocatePool(d.poolScope("a-pool")))
	assert.Zero(t, d.writes.Load())
	require.NoError(t, d.Subnet().EnsureDeleted(t.Context(), deletionOf(d.poolScope("a-pool"))))
	assert.Len(t, w.held(), 2)
}

func TestAPoolInAListedSubnetWaitsForItsClaimAndLeavesIt(t *testing.T) {
	w, d, _ := withPool(t)
	w.apply("a", withSubnet("common", "10.0.9.0/24"))
	p := d.poolScope("a-pool")
	p.Spec.OwnSubnet = false
	p.Spec.Subnet, _ = p.Cluster.Network.Subnet("common")
	p.Placement.Fixed = map[string]string{"spec.template.subnetName": "common"}
	assert.Equal(t, "WaitingForRange", chain.OutcomeOf(d.Subnet().EnsureCreated(t.Context(), p)).Reason)
	d.allocate("a")
	assert.Equal(t, "10.0.9.0/24", d.allocatePool(p))
	require.NoError(t, d.Subnet().EnsureDeleted(t.Context(), deletionOf(p)))
	assert.Contains(t, w.held(), "a.subnet.common 10.0.9.0/24")
}

func TestAPoolsRangeIsFreeOnlyOnceItIsOffTheList(t *testing.T) {
	w, d, _ := withPool(t)
	d.allocatePool(d.poolScope("a-pool"))

	d = w.daemon()
	d.beforeWrite = func(n int64) error {
		if n == 1 {
			w.apply("a", withSubnet("meanwhile"))
		}
		return nil
	}
	p := deletionOf(d.poolScope("a-pool"))
	require.True(t, apierrors.IsConflict(d.Subnet().EnsureDeleted(t.Context(), p)))
	assert.Contains(t, w.held(), "a.subnet.a-pool 10.0.1.0/24")

	require.NoError(t, d.Subnet().EnsureDeleted(t.Context(), p))
	assert.NotContains(t, w.held(), "a.subnet.a-pool 10.0.1.0/24")
	assert.Nil(t, entryOf(w.infra("a"), "a-pool"))
	assert.NotNil(t, entryOf(w.infra("a"), "meanwhile"))
}

func TestAMissingAzureClusterCountsAsReleased(t *testing.T) {
	w, d, _ := withPool(t)
	p := d.poolScope("a-pool")
	d.allocatePool(p)
	require.NoError(t, user.Delete(t.Context(), w.infra("a")))
	require.NoError(t, d.Subnet().EnsureDeleted(t.Context(), deletionOf(p)))
	assert.NotContains(t, w.held(), "a.subnet.a-pool 10.0.1.0/24")
}

func TestAStaleReconcileDoesNotAdoptTheSubnetOfADeletedPool(t *testing.T) {
	w, d, _ := withPool(t)
	d.allocatePool(d.poolScope("a-pool"))
	stale := d.clusterScope("a")
	require.NoError(t, d.Subnet().EnsureDeleted(t.Context(), deletionOf(d.poolScope("a-pool"))))
	stale.Pools = nil
	assert.Equal(t, "Changed", chain.OutcomeOf(d.VNet().EnsureCreated(t.Context(), stale)).Reason)
	assert.Len(t, w.held(), 2)
}
