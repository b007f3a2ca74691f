package network_test

import (
	"net/netip"
	"slices"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
)

func rangesOf(w *world.World) (ranges []string) {
	for _, r := range w.Ranges() {
		ranges = append(ranges, r.Name+" "+r.Spec.CIDR)
	}
	return ranges
}

// allocatingFrom keeps other tests' clusters out of a world's ranges.
func allocatingFrom(cidr string) func(*world.World) {
	return func(w *world.World) { w.Flags.Service.IPAM.CIDR = netip.MustParsePrefix(cidr) }
}

func TestRangesComeBackAfterAReapplyAndAfterTheirLoss(t *testing.T) {
	w := open(t, allocatingFrom("172.26.0.0/16"))
	m := w.Example("demo")
	w.Create(m.Cluster, m.AzureCluster, m.MachinePool, m.AzureMachinePool)
	w.AwaitCondition(m.AzureMachinePool, "Ready", "WaitingForMasters")
	w.AwaitReady(m.AzureCluster)
	writes, ranges, spec := w.AzureWrites(), rangesOf(w), m.AzureCluster.Spec
	require.Len(t, ranges, 3)
	awaitSame := func() {
		w.Await(func() error {
			require.NoError(t, w.Refresh(m.AzureCluster))
			same := assert.ObjectsAreEqual(spec.NetworkSpec.Vnet, m.AzureCluster.Spec.NetworkSpec.Vnet) && len(m.AzureCluster.Spec.NetworkSpec.Subnets) == 2
			return world.Unless(same && slices.Equal(ranges, rangesOf(w)), "the ranges are %v", rangesOf(w))
		})
		w.AwaitReads(2, "/resourceGroups/demo")
		assert.ElementsMatch(t, spec.NetworkSpec.Subnets, m.AzureCluster.Spec.NetworkSpec.Subnets)
		assert.Equal(t, writes, w.AzureWrites())
	}

	w.Edit(m.AzureCluster, func() { m.AzureCluster.Spec.NetworkSpec = infrav1.NetworkSpec{} })
	awaitSame()

	w.Stop()
	for _, r := range w.Ranges() {
		w.Delete(&r)
	}
	w.Edit(m.AzureCluster, func() { m.AzureCluster.Spec.NetworkSpec = infrav1.NetworkSpec{} })
	w.Start()
	awaitSame()
}

func TestExhaustionClearsWhenARangeIsFreed(t *testing.T) {
	w := open(t, allocatingFrom("172.27.0.0/20"))
	first, second := w.Example("first"), w.Example("second")
	w.Create(first.Cluster, first.AzureCluster)
	w.AwaitReady(first.AzureCluster)
	w.Create(second.Cluster, second.AzureCluster)
	message := w.AwaitStalled(second.AzureCluster, "RangesExhausted")
	assert.Contains(t, message, w.Namespace+"/first")
	assert.Contains(t, message, "--service.ipam.cidr")

	w.Delete(first.Cluster)
	w.AwaitReady(second.AzureCluster)
	assert.Equal(t, []string{"172.27.0.0/20"}, second.AzureCluster.Spec.NetworkSpec.Vnet.CIDRBlocks)
}

func TestADualStackClusterGetsItsRangesAndABastionsComesAndGoes(t *testing.T) {
	scenario.Long(t)
	w := open(t, allocatingFrom("172.19.0.0/16"), func(w *world.World) {
		w.Flags.Service.IPAM.IPv6CIDR = netip.MustParsePrefix("fd19::/48")
	})
	m := w.Example("demo")
	m.Cluster.Spec.ClusterNetwork.Pods.CIDRBlocks = []string{"192.168.0.0/16", "fd99::/56"}
	w.Create(m.Cluster, m.AzureCluster, m.MachinePool, m.AzureMachinePool)
	w.AwaitCondition(m.AzureMachinePool, "Ready", "WaitingForMasters")
	subnets := w.Network("demo", "virtualNetworks/demo-vnet/subnets/")
	assert.Equal(t, []*string{new("172.19.1.0/24"), new("fd19:0:0:1::/64")}, world.Get[armnetwork.Subnet](w, subnets+"demo-workers").Properties.AddressPrefixes)
	before := rangesOf(w)
	require.Len(t, before, 6)

	// The Go type would send an empty name and role.
	setBastion := func(value string) {
		out, err := w.Kubectl("", "patch", "azurecluster", "demo", "--type=merge", "--patch", `{"spec": {"bastionSpec": {"azureBastion": `+value+`}}}`)
		require.NoError(t, err, out)
	}
	setBastion("{}")
	awaitExists(w, w.Network("demo", "bastionHosts/demo-azure-bastion"), true)
	w.AwaitReady(m.AzureCluster)
	assert.Equal(t, []string{"172.19.2.0/26"}, m.AzureCluster.Spec.BastionSpec.AzureBastion.Subnet.CIDRBlocks)
	setBastion("null")
	w.Await(func() error { return world.Unless(slices.Equal(before, rangesOf(w)), "the ranges are %v", rangesOf(w)) })
	assert.False(t, w.Exists(subnets+"AzureBastionSubnet"))

	w.Delete(m.Cluster)
	w.AwaitGone(m.Cluster, m.AzureCluster)
	assert.Empty(t, rangesOf(w))
}

func TestClustersWithOneRangeComeUpAndOnlyOneIsPeeredWithTheHub(t *testing.T) {
	scenario.Long(t)
	w := open(t)
	hub := putVNet(w, "network", "hub", "172.29.0.0/16")
	left, right := w.Example("left"), w.Example("right")
	for _, m := range []world.Manifests{left, right} {
		m.AzureCluster.Spec.NetworkSpec = networkSpec(w, "{apiServerLB: {type: Internal}, vnet: {name: net, cidrBlocks: [172.30.0.0/16]}}")
		m.MachinePool.Spec.Replicas = new(int32(1))
		w.Create(m.All()...)
	}
	w.AwaitReady(left.Cluster, right.Cluster)
	for _, name := range []string{"left", "right"} {
		nodes := w.Nodes(name)
		require.Len(t, nodes, 2)
		for _, node := range nodes {
			assert.Contains(t, node.Name, name)
		}
	}

	setPeerings := func(m world.Manifests, text string) {
		w.Edit(m.AzureCluster, func() {
			m.AzureCluster.Spec.NetworkSpec.Vnet.Peerings = networkSpec(w, "vnet: {peerings: "+text+"}").Vnet.Peerings
		})
	}
	awaitPeered := func(m world.Manifests) {
		name := m.Cluster.Name
		awaitExists(w, w.Network(name, "virtualNetworks/net/virtualNetworkPeerings/net-To-hub"), true)
		awaitExists(w, w.Network(name, "privateDnsZones/"+name+".capz.io/virtualNetworkLinks/hub-link"), true)
		w.AwaitReady(m.AzureCluster)
	}
	setPeerings(left, "[{resourceGroup: network, remoteVnetName: hub}]")
	awaitPeered(left)
	writes := w.AzureWrites()
	setPeerings(right, "[{resourceGroup: network, remoteVnetName: hub}]")
	message := w.AwaitStalled(right.AzureCluster, "RangeInUse")
	assert.Contains(t, message, w.Network("left", "virtualNetworks/net"))
	assert.Contains(t, message, w.Network("right", "virtualNetworks/net"))
	assert.Equal(t, writes, w.AzureWrites())

	setPeerings(left, "[]")
	awaitPeered(right)
	peerings := world.Get[armnetwork.VirtualNetwork](w, hub).Properties.VirtualNetworkPeerings
	require.Len(t, peerings, 1)
	assert.Equal(t, w.Network("right", "virtualNetworks/net"), *peerings[0].Properties.RemoteVirtualNetwork.ID)
}
