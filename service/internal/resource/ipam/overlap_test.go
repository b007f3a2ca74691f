package ipam

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

func withEndpoint(infra *infrav1.AzureCluster) { infra.Spec.ControlPlaneEndpoint.Host = "api.example" }

func peeredWithHub(infra *infrav1.AzureCluster) {
	infra.Spec.NetworkSpec.Vnet.Peerings = infrav1.VnetPeerings{{VnetPeeringClassSpec: infrav1.VnetPeeringClassSpec{ResourceGroup: "net", RemoteVnetName: "hub"}}}
}

func TestAVNetRangeWithinTheServicesIsNeverClaimed(t *testing.T) {
	w := newWorld(t)
	w.apply("a", withRanges("172.16.0.0/20", "10.100.0.0/20"))
	requireStall(t, w.daemon().tryCluster("a"), "RangeInUse", vnetField, "10.100.0.0/20 lies within 10.96.0.0/12")
	assert.Empty(t, w.held())
}

func TestRangesInAzureThatPodsOverlapStallANewClusterAndWarnABuiltOne(t *testing.T) {
	for name, c := range map[string]struct {
		hub     []string
		changes []change
		want    string
		stalls  bool
	}{
		"an existing subnet":       {[]string{"172.16.0.0/16", "192.168.0.0/20"}, []change{inVNet("net", "hub"), withSubnet("nodes")}, "subnets[nodes].cidrBlocks", true},
		"a peer within the pods":   {[]string{"192.168.0.0/20"}, []change{peeredWithHub}, "the VNet hub overlaps 192.168.0.0/16", true},
		"a peer with other ranges": {[]string{"172.16.0.0/16", "192.168.0.0/20"}, []change{peeredWithHub}, "the VNet hub overlaps 192.168.0.0/16", false},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.cloud.put(vnetID(subscription, "net", "hub"), nil, c.hub...).subnets["nodes"] = fakeSubnet{"192.168.1.0/24", ""}
			w.apply("a", c.changes...)
			if c.stalls {
				requireStall(t, w.daemon().tryCluster("a"), "RangeInUse", c.want)
				w.apply("a", withEndpoint)
			}
			d := w.daemon()
			require.NoError(t, d.tryCluster("a"))
			require.Len(t, d.events.Events, 1)
			assert.Contains(t, <-d.events.Events, c.want)
		})
	}
}

func peeredWith(remotes ...model.ID) change {
	return func(infra *infrav1.AzureCluster) {
		vnet := &infra.Spec.NetworkSpec.Vnet
		vnet.Peerings = nil
		for _, remote := range remotes {
			vnet.Peerings = append(vnet.Peerings, infrav1.VnetPeeringSpec{VnetPeeringClassSpec: infrav1.VnetPeeringClassSpec{RemoteVnetName: string(remote)}})
		}
	}
}

func TestAHubInAnotherSubscriptionAndItsOtherSpokesAreNotOverlapped(t *testing.T) {
	w := newWorld(t)
	d, hub := w.daemon(), vnetID(otherSubscription, "net", "hub")
	w.cloud.put(hub, nil, "10.0.0.0/20").spokes = map[model.ID]string{
		vnetID(closedSubscription, "x", "spoke"): "10.0.16.0/24", vnetID(subscription, "A", "a-vnet"): "10.0.32.0/20",
	}
	w.apply("b", peeredWith(hub), withRanges("10.0.8.0/21"))
	requireStall(t, d.tryCluster("b"), "RangeInUse", vnetField, "10.0.0.0/20 of the VNet "+string(hub))
	w.apply("b", withRanges("10.0.16.0/21"))
	requireStall(t, d.tryCluster("b"), "RangeInUse", "10.0.16.0/24 of the VNet "+string(vnetID(closedSubscription, "x", "spoke"))+" (a peer of hub)")
	d.remove("b")

	w.apply("a", peeredWith(hub))
	assert.Equal(t, []string{"10.0.32.0/20"}, d.build("a").ranges)
	w.apply("a", withEndpoint, withRanges("10.0.32.0/20", "10.0.16.0/20"))
	requireStall(t, d.tryCluster("a"), "RangeInUse", "10.0.16.0/20 of the VNet", "overlaps 10.0.16.0/24")
	w.apply("a", withRanges("10.0.32.0/20"))
	d.allocate("a")
}

func TestAnUnreadableHubHoldsUpOnlyTheAllocationOfANewRange(t *testing.T) {
	w := newWorld(t)
	d, hub := w.daemon(), vnetID(closedSubscription, "net", "hub")
	w.apply("a", peeredWith(hub))
	requireStall(t, d.tryCluster("a"), "AuthorizationFailed", "Microsoft.Network/virtualNetworks/read on the VNet hub", closedSubscription)
	assert.Empty(t, w.held())

	w.apply("a", rangeless)
	d.build("a")
	w.apply("a", withEndpoint, peeredWith(hub))
	assert.NoError(t, d.tryCluster("a"))
}

func TestASizeThatABuiltVNetDoesNotHaveIsReported(t *testing.T) {
	w := newWorld(t)
	d := w.daemon()
	w.apply("a")
	d.build("a")
	require.Empty(t, d.events.Events)
	w.apply("a", withAnnotation(model.VNetPrefixAnnotation, "16"))
	require.NoError(t, d.tryCluster("a"))
	require.Len(t, d.events.Events, 1)
	assert.Contains(t, <-d.events.Events, "the range is 10.0.0.0/20 already, and cannot become a /16")
}
