package connectivity

import (
	"context"
	"net/netip"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"k8s.io/utils/ptr"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// MastersEgress returns, in order, the public addresses from which the masters'
// connections leave. There are none if a route leads to a firewall, whose
// addresses Azure does not show.
func MastersEgress(ctx context.Context, client *azure.Client, c model.Cluster) ([]netip.Addr, error) {
	resource, err := outboundResource(ctx, client, c, c.Network.ControlPlane.ID)
	if err != nil || resource == "" {
		return nil, err
	}
	addresses, err := addressesOf(ctx, client, resource)
	return ordered(addresses), err
}

// ClusterEgress is MastersEgress for all of a cluster's machines. The nodes' NAT
// gateway counts even while no listed subnet uses it, since the next pool will.
func ClusterEgress(ctx context.Context, client *azure.Client, c model.Cluster) ([]netip.Addr, error) {
	resources := map[string]model.ID{c.Network.NATGateway.ID.Key(): c.Network.NATGateway.ID}
	for _, subnet := range c.Network.Subnets() {
		resource, err := outboundResource(ctx, client, c, subnet.ID)
		if azure.IgnoreNotFound(err) != nil {
			return nil, err
		}
		if resource != "" {
			resources[resource.Key()] = resource
		}
	}
	var all []netip.Addr
	for _, resource := range resources {
		addresses, err := addressesOf(ctx, client, resource)
		if azure.IgnoreNotFound(err) != nil {
			return nil, err
		}
		all = append(all, addresses...)
	}
	return ordered(all), nil
}

func ordered(addresses []netip.Addr) []netip.Addr {
	slices.SortFunc(addresses, netip.Addr.Compare)
	return slices.Compact(addresses)
}

// outboundResource returns the NAT gateway or public IP that gives a subnet outbound access, in Azure's order of precedence.
func outboundResource(ctx context.Context, client *azure.Client, c model.Cluster, id model.ID) (model.ID, error) {
	subnet, err := azure.Get[armnetwork.Subnet](ctx, client, id)
	if err != nil {
		return "", err
	}
	links := LinksOf(subnet)
	if links.RouteTable != "" {
		table, err := azure.Get[armnetwork.RouteTable](ctx, client, links.RouteTable)
		if err != nil || (table.Properties != nil && slices.ContainsFunc(table.Properties.Routes, diverts)) {
			return "", err
		}
	}
	if links.NATGateway != "" {
		return links.NATGateway, nil
	}
	return Attach(c, subnet).Outbound.PublicIP.ID, nil
}

func diverts(route *armnetwork.Route) bool {
	p := ptr.Deref(route.Properties, armnetwork.RoutePropertiesFormat{})
	return ptr.Deref(p.AddressPrefix, "") == "0.0.0.0/0" && ptr.Deref(p.NextHopType, "") != armnetwork.RouteNextHopTypeInternet
}

// addressed is what a NAT gateway, a public IP and a public IP prefix say of their addresses.
type addressed struct {
	Properties struct {
		IPAddress, IPPrefix                 string
		PublicIPAddresses, PublicIPPrefixes []struct{ ID model.ID }
	}
}

func addressesOf(ctx context.Context, client *azure.Client, id model.ID) (all []netip.Addr, err error) {
	live, err := azure.Get[addressed](ctx, client, id)
	if err != nil {
		return nil, err
	}
	if id.Is(model.NATGateways) {
		for _, part := range slices.Concat(live.Properties.PublicIPAddresses, live.Properties.PublicIPPrefixes) {
			addresses, err := addressesOf(ctx, client, part.ID)
			if err != nil {
				return nil, err
			}
			all = append(all, addresses...)
		}
		return all, nil
	}
	if address, err := netip.ParseAddr(live.Properties.IPAddress); err == nil {
		return []netip.Addr{address}, nil
	}
	prefix, err := netip.ParsePrefix(live.Properties.IPPrefix)
	if err != nil {
		return nil, chain.Pending(reason.WaitingForAzure, "waiting for %s to get its address", id.Describe())
	}
	// A NAT gateway has 16 IPv4 addresses at most.
	for address := prefix.Addr(); address.Is4() && prefix.Contains(address); address = address.Next() {
		all = append(all, address)
	}
	return all, nil
}
