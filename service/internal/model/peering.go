package model

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
)

// Peering connects the cluster's VNet with another. Forward lies in the cluster's.
type Peering struct{ Forward, Reverse PeeringHalf }

// PeeringHalf is a child of one VNet that leads to another.
type PeeringHalf struct {
	ID, Remote ID

	AllowAccess, AllowForwardedTraffic, AllowGatewayTransit, UseRemoteGateways bool
}

func (p *validator) peerings(c Cluster, vnet ID, specs infrav1.VnetPeerings) (peerings []Peering) {
	for i, spec := range specs {
		path := networkPath.Child("vnet", "peerings").Index(i)
		name := p.name(path.Child("remoteVnetName"), strings.TrimSpace(spec.RemoteVnetName), vnetName)
		remote := p.group(c, path.Child("resourceGroup"), spec.ResourceGroup).Resource(VirtualNetworks, name)
		switch {
		case remote.Equal(vnet):
			p.add(path, "a VNet cannot be peered with itself: name another")
		case slices.ContainsFunc(peerings, func(o Peering) bool { return strings.EqualFold(o.Forward.Remote.Name(), name) }):
			p.add(path, "an earlier peering has a VNet named %s too, and peerings are named after their VNets: remove one", name)
		}
		peerings = append(peerings, Peering{
			Forward: peeringHalf(vnet, remote, spec.ForwardPeeringProperties),
			Reverse: peeringHalf(remote, vnet, spec.ReversePeeringProperties),
		})
	}
	return peerings
}

func peeringHalf(from, to ID, spec infrav1.VnetPeeringProperties) PeeringHalf {
	return PeeringHalf{
		ID: from.Child("virtualNetworkPeerings", shorten(from.Name()+"-To-"+to.Name())), Remote: to,
		AllowAccess:           ptr.Deref(spec.AllowVirtualNetworkAccess, true),
		AllowForwardedTraffic: ptr.Deref(spec.AllowForwardedTraffic, false),
		AllowGatewayTransit:   ptr.Deref(spec.AllowGatewayTransit, false),
		UseRemoteGateways:     ptr.Deref(spec.UseRemoteGateways, false),
	}
}

// shorten fits a derived name into the 80 characters that network resources have.
func shorten(name string) string {
	if len(name) <= 80 {
		return name
	}
	return fmt.Sprintf("%s-%.4x", name[:71], sha256.Sum256([]byte(strings.ToLower(name))))
}

// DNSLink lets a VNet resolve the name of a private API.
type DNSLink struct{ ID, VNet ID }

// DNSLinks returns the links to the cluster's VNet and to those peered with it.
func (c Cluster) DNSLinks() []DNSLink {
	link := func(name string, vnet ID) DNSLink {
		return DNSLink{c.API.DNSZone.ID.Child("virtualNetworkLinks", name+"-link"), vnet}
	}
	links := []DNSLink{link(c.VNet.Name(), c.VNet)}
	for _, peering := range c.Network.Peerings {
		remote := peering.Forward.Remote
		name := remote.Name()
		if strings.EqualFold(name, c.VNet.Name()) {
			name += "-peer"
		}
		links = append(links, link(name, remote))
	}
	return links
}
