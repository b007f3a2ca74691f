package network_test

import (
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/privatedns/armprivatedns"
	"github.com/stretchr/testify/assert"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
)

func TestAPrivateClusterPeeredWithAHub(t *testing.T) {
	w := open(t)
	hub := putVNet(w, "network", "hub", "172.20.0.0/16")
	before := w.Resources()
	m := w.Example("demo")
	m.AzureCluster.Spec.NetworkSpec = networkSpec(w, `
apiServerLB: {type: Internal, idleTimeoutInMinutes: 20}
vnet:
  peerings: [{resourceGroup: network, remoteVnetName: hub}]`)
	m.MachinePool.Spec.Replicas = new(int32(1))
	w.Create(m.All()...)
	w.AwaitReady(m.Cluster)

	assert.Equal(t, "apiserver.demo.capz.io", m.Cluster.Spec.ControlPlaneEndpoint.Host)
	assert.Len(t, w.Nodes("demo"), 2)
	assert.False(t, w.Exists(w.Network("demo", "publicIPAddresses/pip-demo-apiserver")))
	lb := world.Get[armnetwork.LoadBalancer](w, w.Network("demo", "loadBalancers/demo-internal-lb")).Properties
	assert.Len(t, lb.FrontendIPConfigurations[0].Zones, 3)
	assert.EqualValues(t, 20, *lb.LoadBalancingRules[0].Properties.IdleTimeoutInMinutes)
	zone := w.Network("demo", "privateDnsZones/demo.capz.io")
	assert.Equal(t, hub, *world.Get[armprivatedns.VirtualNetworkLink](w, zone+"/virtualNetworkLinks/hub-link").Properties.VirtualNetwork.ID)

	put(w, zone+"/A/apiserver", "properties: {ttl: 60, aRecords: [{ipv4Address: 192.0.2.1}, {ipv4Address: 192.0.2.2}]}")
	awaitRepair(w, m.AzureCluster, "A/apiserver was changed")
	assert.Equal(t, []*armprivatedns.ARecord{{IPv4Address: lb.FrontendIPConfigurations[0].Properties.PrivateIPAddress}},
		world.Get[armprivatedns.RecordSet](w, zone+"/A/apiserver").Properties.ARecords)

	subnet := w.Network("demo", "virtualNetworks/demo-vnet/subnets/demo-workers")
	assert.Empty(t, repairs(w, m.AzureMachinePool))
	world.Update(w, subnet, func(s *armnetwork.Subnet) { s.Properties.NetworkSecurityGroup = nil })
	awaitRepair(w, m.AzureMachinePool, "subnets/demo-workers was changed in Azure, and is set back in properties.networkSecurityGroup")
	assert.NotNil(t, world.Get[armnetwork.Subnet](w, subnet).Properties.NetworkSecurityGroup)

	w.Delete(m.Cluster)
	w.AwaitGone(m.All()...)
	assert.Equal(t, before, w.Resources())
	assert.Empty(t, world.Get[armnetwork.VirtualNetwork](w, hub).Properties.VirtualNetworkPeerings)
}

func TestPeeringsAndLinksInSomeoneElsesZoneFollowTheSpec(t *testing.T) {
	scenario.Long(t)
	w := open(t)
	hub, zone := putVNet(w, "network", "hub", "172.21.0.0/16"), w.Network("network", "privateDnsZones/corp.example")
	put(w, zone, "location: global")
	put(w, zone+"/virtualNetworkLinks/theirs", "{location: global, properties: {registrationEnabled: false, virtualNetwork: {id: %s}}}", hub)
	m := w.Example("demo")
	m.AzureCluster.Spec.NetworkSpec = networkSpec(w, `
apiServerLB: {type: internal, frontendIPs: [{name: api, privateIP: 172.22.0.100}]}
privateDNSZoneName: Corp.Example.
privateDNSZoneResourceGroup: network
vnet:
  cidrBlocks: [172.22.0.0/20]
  peerings:
  - {resourceGroup: network, remoteVnetName: hub, reversePeeringProperties: {allowForwardedTraffic: true}}
  - {resourceGroup: network, remoteVnetName: tools}`)
	w.Create(m.Cluster, m.AzureCluster)
	assert.Contains(t, w.AwaitStalled(m.AzureCluster, "VNetNotFound"), "no VNet tools")
	tools := putVNet(w, "network", "tools", "172.23.0.0/16")
	w.AwaitReady(m.AzureCluster)
	assert.Equal(t, "172.22.0.100", *world.Get[armprivatedns.RecordSet](w, zone+"/A/apiserver").Properties.ARecords[0].IPv4Address)
	assert.Len(t, world.List[armprivatedns.VirtualNetworkLink](w, zone+"/virtualNetworkLinks"), 3)

	reverse := hub + "/virtualNetworkPeerings/hub-To-demo-vnet"
	awaitConnected := func(forwarded bool) {
		w.Await(func() error {
			half, err := world.Find[armnetwork.VirtualNetworkPeering](w, reverse)
			if err != nil {
				return err
			}
			p := half.Properties
			return world.Unless(*p.PeeringState == "Connected" && *p.AllowForwardedTraffic == forwarded, "the peering is %s", *p.PeeringState)
		})
	}
	awaitConnected(true)
	w.AwaitReads(1, "/resourceGroups/demo")
	w.Remove(reverse)
	awaitRepair(w, m.AzureCluster, "hub-To-demo-vnet was missing")
	awaitConnected(true)

	w.Edit(m.AzureCluster, func() {
		m.AzureCluster.Spec.NetworkSpec.Vnet.Peerings = networkSpec(w, "vnet: {peerings: [{resourceGroup: network, remoteVnetName: hub}]}").Vnet.Peerings
	})
	awaitConnected(false)
	awaitExists(w, zone+"/virtualNetworkLinks/tools-link", false)
	awaitExists(w, tools+"/virtualNetworkPeerings/tools-To-demo-vnet", false)
	awaitExists(w, w.Network("demo", "virtualNetworks/demo-vnet/virtualNetworkPeerings/demo-vnet-To-tools"), false)
	assertAtRest(w)

	w.Delete(m.Cluster)
	w.AwaitGone(m.Cluster)
	assert.False(t, w.Exists(reverse))
	assert.False(t, w.Exists(zone+"/A/apiserver"))
	assert.Len(t, world.List[armprivatedns.VirtualNetworkLink](w, zone+"/virtualNetworkLinks"), 1)
}
