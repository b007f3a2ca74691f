// Package connectivity works out how machines are connected: what their NICs
// refer to, and from which public addresses their outbound connections come.
package connectivity

import (
	"context"
	"net/netip"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"k8s.io/utils/ptr"

	"github.com/azure-operator/azure-operator/pkg/ipam"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// Attach returns the attachment of the cluster's machines in a subnet as Azure has it.
func Attach(c model.Cluster, subnet *armnetwork.Subnet) model.Attachment {
	a, has := model.Attachment{Subnet: model.IDOf(subnet.ID)}, LinksOf(subnet)
	if group := c.Network.LinksOf(a.Subnet).SecurityGroup; !has.SecurityGroup.Equal(group) {
		a.SecurityGroup = group
	}
	n := c.Network
	a.IPv6 = n.DualStack && hasIPv6(subnet)
	rule, ownRule := n.Outbound, false
	if a.Subnet.Equal(n.ControlPlane.ID) {
		rule, a.InternalPool = c.MastersOutbound(), c.API.Internal.BackendPool
		ownRule = rule.Pool != n.Outbound.Pool
	}
	// A NAT gateway takes precedence over the rule, but carries no IPv6.
	needed := n.OutboundType == model.OutboundLoadBalancer || a.IPv6 || (has.NATGateway == "" && has.RouteTable == "")
	if ownRule || (needed && n.OutboundType != model.OutboundUserDefinedRouting) {
		a.Outbound = rule
	}
	return a
}

func hasIPv6(subnet *armnetwork.Subnet) bool {
	p := ptr.Deref(subnet.Properties, armnetwork.SubnetPropertiesFormat{})
	return slices.ContainsFunc(values(p.AddressPrefix, p.AddressPrefixes), model.IsIPv6Text)
}

// FreeAddresses returns how many IPv4 addresses a subnet has left, at least: Azure does not say which of its users have IPv6 ones.
func FreeAddresses(subnet *armnetwork.Subnet) (free int) {
	p := ptr.Deref(subnet.Properties, armnetwork.SubnetPropertiesFormat{})
	for _, text := range values(p.AddressPrefix, p.AddressPrefixes) {
		if prefix, err := netip.ParsePrefix(text); err == nil && prefix.Addr().Is4() {
			free += 1<<(32-prefix.Bits()) - ipam.ReservedAddresses
		}
	}
	return max(0, free-len(p.IPConfigurations))
}

// FirstAddress returns the IPv4 address that Azure gives first in a subnet. It is invalid unless nothing uses the subnet.
func FirstAddress(subnet *armnetwork.Subnet) netip.Addr {
	p := ptr.Deref(subnet.Properties, armnetwork.SubnetPropertiesFormat{})
	for _, text := range values(p.AddressPrefix, p.AddressPrefixes) {
		if prefix, err := netip.ParsePrefix(text); err == nil && prefix.Addr().Is4() && len(p.IPConfigurations) == 0 {
			return prefix.Addr().Next().Next().Next().Next() // Azure keeps the first four.
		}
	}
	return netip.Addr{}
}

// ReadAttachment is Attach for a subnet that is yet to be read.
func ReadAttachment(ctx context.Context, client *azure.Client, c model.Cluster, subnet model.ID) (model.Attachment, error) {
	live, err := azure.Recent[armnetwork.Subnet](ctx, client, subnet)
	if err != nil {
		return model.Attachment{}, err
	}
	return Attach(c, live), nil
}

// LinksOf returns what a subnet is attached to.
func LinksOf(subnet *armnetwork.Subnet) model.Links {
	p := ptr.Deref(subnet.Properties, armnetwork.SubnetPropertiesFormat{})
	return model.Links{
		SecurityGroup: model.IDOf(ptr.Deref(p.NetworkSecurityGroup, armnetwork.SecurityGroup{}).ID),
		RouteTable:    model.IDOf(ptr.Deref(p.RouteTable, armnetwork.RouteTable{}).ID),
		NATGateway:    model.IDOf(ptr.Deref(p.NatGateway, armnetwork.SubResource{}).ID),
	}
}
