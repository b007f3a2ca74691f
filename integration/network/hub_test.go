package network_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/privatedns/armprivatedns"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
	"github.com/azure-operator/azure-operator/pkg/azuresim"
)

// hubWorld has a hub VNet in a subscription in which the operator has no role at first.
type hubWorld struct {
	*world.World
	subscription, hub, spoke string
}

func withHub(t *testing.T, pool, hubRange string) hubWorld {
	scenario.Long(t)
	w := hubWorld{World: world.NewOn(t, world.StartAzure(t, true), allocatingFrom(pool))}
	w.subscription, w.spoke = w.Sim.AddSubscription(), w.Network("demo", "virtualNetworks/demo-vnet")
	group := "/subscriptions/" + w.subscription + "/resourceGroups/network"
	w.hub = group + "/providers/Microsoft.Network/virtualNetworks/hub"
	put(w.World, group, "location: northeurope")
	put(w.World, w.hub, "{location: northeurope, properties: {addressSpace: {addressPrefixes: [%s]}}}", hubRange)
	w.allow()
	return w
}

// allow leaves the operator the documented role in its own subscription, and these actions on the hub.
func (w hubWorld) allow(actions ...string) {
	own, err := azuresim.ReadRole("../../docs/examples/role.json")
	require.NoError(w.T, err)
	var onHub azuresim.Role
	for _, action := range actions {
		onHub.Actions = append(onHub.Actions, "Microsoft.Network/virtualNetworks/"+action)
	}
	w.Sim.LimitOperator(azuresim.Role{})
	w.Sim.Assign(w.Sim.Operator(), own, "/subscriptions/"+w.Subscription)
	if len(actions) > 0 {
		w.Sim.Assign(w.Sim.Operator(), onHub, w.hub)
	}
}

func (w hubWorld) peerings(vnet string) []*armnetwork.VirtualNetworkPeering {
	return world.Get[armnetwork.VirtualNetwork](w.World, vnet).Properties.VirtualNetworkPeerings
}

// awaitPeered waits until the VNet's only peering is connected, and reaches so many ranges.
func (w hubWorld) awaitPeered(vnet string, ranges int) {
	w.T.Helper()
	w.Await(func() error {
		all := w.peerings(vnet)
		peered := len(all) == 1 && *all[0].Properties.PeeringState == "Connected" && len(all[0].Properties.RemoteAddressSpace.AddressPrefixes) == ranges
		return world.Unless(peered, "%s does not reach %d ranges", vnet, ranges)
	})
}

func (w hubWorld) awaitLacking(obj client.Object, action string) {
	w.T.Helper()
	w.Await(func() error {
		message := w.AwaitStalled(obj, "AuthorizationFailed")
		named := strings.Contains(message, "Microsoft.Network/virtualNetworks/"+action) && strings.Contains(message, w.subscription)
		return world.Unless(named, "%s is not named in: %s", action, message)
	})
}

func (w hubWorld) awaitEvent(obj client.Object, reason string) {
	w.T.Helper()
	w.Await(func() error {
		var reasons []string
		for _, e := range w.Events(obj) {
			reasons = append(reasons, e.Reason)
		}
		return world.Unless(slices.Contains(reasons, reason), "no %s among %v", reason, reasons)
	})
}

func (w hubWorld) writesToHub() (n int) {
	for _, r := range w.Sim.Requests() {
		if r.Principal == "operator" && r.Method != http.MethodGet && strings.Contains(r.Path, w.subscription) {
			n++
		}
	}
	return n
}

var allOnHub = []string{"read", "peer/action", "join/action", "virtualNetworkPeerings/read", "virtualNetworkPeerings/write", "virtualNetworkPeerings/delete"}

func TestAPrivateClusterPeeredWithAHubInAnotherSubscription(t *testing.T) {
	scenario.Long(t)
	w := withHub(t, "172.28.0.0/17", "172.28.0.0/20")
	m := w.Example("demo")
	m.AzureCluster.Spec.NetworkSpec = networkSpec(w.World, fmt.Sprintf("{apiServerLB: {type: Internal}, vnet: {peerings: [{remoteVnetName: %s}]}}", strings.ToUpper(w.hub)))
	w.Create(m.Cluster, m.AzureCluster)
	w.awaitLacking(m.AzureCluster, "read")
	assert.Empty(t, w.Resources())
	w.allow(slices.DeleteFunc(slices.Clone(allOnHub), func(action string) bool { return action == "join/action" })...)
	w.awaitLacking(m.AzureCluster, "join/action")
	w.allow(allOnHub...)
	w.AwaitReady(m.AzureCluster)
	assert.Equal(t, []string{"172.28.16.0/20"}, m.AzureCluster.Spec.NetworkSpec.Vnet.CIDRBlocks)
	link := world.Get[armprivatedns.VirtualNetworkLink](w.World, w.Network("demo", "privateDnsZones/demo.capz.io/virtualNetworkLinks/hub-link"))
	assert.True(t, strings.EqualFold(w.hub, *link.Properties.VirtualNetwork.ID))

	w.Edit(m.AzureCluster, func() {
		m.AzureCluster.Spec.NetworkSpec.Vnet.CIDRBlocks = []string{"172.28.16.0/20", "172.28.64.0/20"}
	})
	w.awaitPeered(w.hub, 2)
	w.AwaitReady(m.AzureCluster)
	world.Update(w.World, w.hub, func(hub *armnetwork.VirtualNetwork) {
		hub.Properties.AddressSpace.AddressPrefixes = append(hub.Properties.AddressSpace.AddressPrefixes, new("172.28.128.0/20"))
	})
	w.awaitPeered(w.spoke, 2)
	w.AwaitReady(m.AzureCluster)
	assert.Empty(t, repairs(w.World, m.AzureCluster))
	writes := w.writesToHub()
	assertAtRest(w.World)
	assert.Equal(t, writes, w.writesToHub())

	w.Remove(*w.peerings(w.hub)[0].ID)
	w.awaitPeered(w.hub, 2)
	w.AwaitReady(m.AzureCluster)

	w.Edit(m.AzureCluster, func() { m.AzureCluster.Spec.NetworkSpec.Vnet.Peerings[0].RemoteVnetName = "not/an/id" })
	w.AwaitStalled(m.AzureCluster, "InvalidSpec")
	w.allow("read", "peer/action")
	w.Delete(m.Cluster)
	w.awaitLacking(m.AzureCluster, "virtualNetworkPeerings/delete")
	w.allow(allOnHub...)
	w.AwaitGone(m.Cluster, m.AzureCluster)
	assert.Empty(t, w.peerings(w.hub))
	assert.Empty(t, w.Resources())
}

func TestTheHubsOwnerCanCreateItsHalf(t *testing.T) {
	w := withHub(t, "172.29.0.0/17", "172.29.128.0/20")
	w.allow("read")
	m := w.Example("demo")
	m.AzureCluster.Spec.NetworkSpec = networkSpec(w.World, fmt.Sprintf("vnet: {peerings: [{remoteVnetName: %s}]}", w.hub))
	w.Create(m.Cluster, m.AzureCluster)
	w.awaitLacking(m.AzureCluster, "peer/action")
	w.allow("read", "peer/action")
	w.awaitLacking(m.AzureCluster, "virtualNetworkPeerings/write")

	// It has the name that the operator would give it, and other properties.
	theirs := w.hub + "/virtualNetworkPeerings/hub-To-demo-vnet-" + w.Subscription[:8]
	put(w.World, theirs, "properties: {allowForwardedTraffic: true, remoteVirtualNetwork: {id: %s}}", w.spoke)
	w.AwaitReady(m.AzureCluster)
	w.awaitPeered(w.spoke, 1)

	w.Edit(m.AzureCluster, func() {
		m.AzureCluster.Spec.NetworkSpec.Vnet.CIDRBlocks = []string{"172.29.0.0/20", "172.29.64.0/20"}
	})
	w.awaitEvent(m.AzureCluster, "PeeringNotSynced")
	w.Delete(m.Cluster)
	w.AwaitGone(m.Cluster, m.AzureCluster)
	assert.True(t, w.Exists(theirs))
	assert.Empty(t, w.Resources())
	assert.Zero(t, w.writesToHub())
}

func TestAHubThatIsNoLongerReadableDoesNotHoldADeletion(t *testing.T) {
	w := withHub(t, "172.30.0.0/17", "172.30.128.0/20")
	w.allow(allOnHub...)
	m := w.Example("demo")
	m.AzureCluster.Spec.NetworkSpec = networkSpec(w.World, fmt.Sprintf("vnet: {peerings: [{remoteVnetName: %s}]}", w.hub))
	w.Create(m.Cluster, m.AzureCluster)
	w.AwaitReady(m.AzureCluster)
	w.allow()
	w.awaitLacking(m.AzureCluster, "read")

	w.Delete(m.Cluster)
	w.AwaitGone(m.Cluster, m.AzureCluster)
	w.awaitEvent(m.AzureCluster, "LeftInAzure")
	assert.Empty(t, w.Resources())
}
