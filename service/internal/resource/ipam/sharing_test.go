package ipam

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
)

func TestClustersShareTheFreeSpaceOfSomeoneElsesVNet(t *testing.T) {
	w := newWorld(t)
	d := w.daemon()
	hub := w.cloud.put(vnetID(subscription, "net", "hub"), nil, "172.16.0.0/16", "fd00::/48")
	hub.subnets["Common"] = fakeSubnet{cidr: "172.16.0.0/23"}
	w.apply("a", inVNet("net", "hub"), withSubnet("common"))
	w.apply("b", inVNet("NET", "Hub"), withSubnet("common"))
	assert.Equal(t, []string{"172.16.0.0/16", "172.16.2.0/24", "172.16.0.0/23"}, d.allocate("a"))
	assert.Equal(t, []string{"172.16.0.0/16", "172.16.3.0/24", "172.16.0.0/23"}, d.allocate("b"))
	assert.Empty(t, w.claims().global())

	w.apply("a", withRanges("10.0.0.0/16"))
	requireStall(t, d.tryCluster("a"), "RangeImmutable", vnetField, "172.16.0.0/16")
}

func TestAnUnmanagedResourceWithADefaultNameIsNeverWrittenIntoTheSpec(t *testing.T) {
	w := newWorld(t)
	d := w.daemon()
	w.apply("c")
	w.addPool("c-pool")
	d.build("c").subnets["c-pool"] = fakeSubnet{cidr: "10.0.5.0/24"}
	w.cloud.put(vnetID(subscription, "a", "a-vnet"), nil, "172.16.0.0/16")
	w.apply("a")
	w.cloud.put(vnetID(subscription, "net", "hub"), nil, "172.17.0.0/16").subnets["b-controlplane-subnet"] = fakeSubnet{cidr: "172.17.0.0/24"}
	w.apply("b", inVNet("net", "hub"))

	d = w.daemon()
	requireStall(t, d.tryCluster("a"), "NameInUse", "a-vnet")
	requireStall(t, d.tryCluster("b"), "NameInUse", "b-controlplane-subnet")
	requireStall(t, d.tryPool("c-pool"), "NameInUse", "c-pool")
	assert.Zero(t, d.writes.Load())
}

func TestAMissingVNetInAnotherGroupIsAStall(t *testing.T) {
	w := newWorld(t)
	d := w.daemon()
	w.apply("a")
	p := d.clusterScope("a")
	p.Cluster.Network.VNet.ID, p.Cluster.Network.VNet.Named = vnetID(subscription, "net", "hub"), true
	requireStall(t, d.VNet().EnsureCreated(t.Context(), p), "VNetNotFound", "net", "hub")
	assert.Empty(t, w.held())
}

func TestOfTwoClustersThatNameOneNewVNetTheSecondShares(t *testing.T) {
	w := newWorld(t)
	d := w.daemon()
	w.apply("a", inVNet("net", "hub"))
	w.apply("b", inVNet("net", "hub"))
	d.allocate("a")
	requireStall(t, d.tryCluster("b"), "NameInUse", w.namespace+"/a")
	require.Equal(t, infrav1.VnetSpec{Name: "hub"}, w.infra("b").Spec.NetworkSpec.Vnet)
	d.build("a")
	assert.Equal(t, []string{"10.0.0.0/20", "10.0.1.0/24"}, d.allocate("b"))
}
