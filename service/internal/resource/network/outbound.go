package network

import (
	"context"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/to"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/machines"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// NATGateways keeps the way out of the cluster's own subnets, which no machine can boot without.
func NATGateways(deps *scope.Deps) chain.Resource[*scope.Infrastructure] {
	return resource("natgateways", func(ctx context.Context, p *scope.Infrastructure) error {
		n := p.Cluster.Network
		vnet, err := p.VNet.Get()
		if err != nil && p.OwnVNet { // A gateway takes longer to make than the VNet does.
			return chain.Join(ensureNATGateway(ctx, p, n.NATGateway, n.NATGatewayIP), err)
		} else if err != nil {
			return err
		}
		// A gateway costs money, and someone else's subnets will not be attached to it.
		needed := func(gateway model.Ref) bool {
			return slices.ContainsFunc(n.Subnets(), func(s model.Subnet) bool {
				live := subnetOf(vnet, s.ID)
				ours := live == nil || deps.OwnedIDs(p).Has(s.ID) || (slices.Contains(p.Pools, s.ID.Name()) && behindOurGroup(n, live))
				return ours && gateway.ID != "" && n.LinksOf(s.ID).NATGateway == gateway.ID
			})
		}
		var nodes, masters error
		if p.Azure.Owns(azure.ResourceOf(vnet)) || needed(n.NATGateway) {
			nodes = ensureNATGateway(ctx, p, n.NATGateway, n.NATGatewayIP)
		}
		if n.ControlPlaneNATGateway != n.NATGateway && needed(n.ControlPlaneNATGateway) {
			masters = ensureNATGateway(ctx, p, n.ControlPlaneNATGateway, n.ControlPlaneNATGatewayIP)
		}
		return p.NATGateways.Unless(chain.Join(nodes, masters))
	}, model.NATGateways, model.PublicIPs)
}

func ensureNATGateway(ctx context.Context, p *scope.Infrastructure, gateway, address model.Ref) error {
	if gateway.Named {
		// Someone else's comes with its addresses.
		live, err := azure.Get[azure.Resource](ctx, p.Azure, gateway.ID)
		if !azure.IsNotFound(err) && (err != nil || !p.Azure.Owns(*live)) {
			return err
		}
	}
	if _, err := azure.Own(ctx, p.Azure, address, p.Cluster.Tags, azure.With(publicIP())); err != nil {
		return err
	}
	_, err := azure.Own(ctx, p.Azure, gateway, p.Cluster.Tags, azure.With(armnetwork.NatGateway{
		SKU:        &armnetwork.NatGatewaySKU{Name: new(armnetwork.NatGatewaySKUNameStandard)},
		Properties: &armnetwork.NatGatewayPropertiesFormat{PublicIPAddresses: []*armnetwork.SubResource{{ID: address.ID.Ptr()}}},
	}))
	return err
}

// Outbound keeps a load balancer for the machines in someone else's subnets that
// have no way out. It goes with the cluster's other load balancers.
func Outbound(deps *scope.Deps) chain.Resource[*scope.Infrastructure] {
	return resource("outbound", func(ctx context.Context, p *scope.Infrastructure) error {
		vnet, err := p.VNet.Get()
		if err != nil {
			return err
		}
		n := p.Cluster.Network
		needed := slices.ContainsFunc(n.Subnets(), func(s model.Subnet) bool {
			live := subnetOf(vnet, s.ID)
			return live != nil && !deps.OwnedIDs(p).Has(s.ID) && machines.Attach(p.Cluster, live).Outbound == n.Outbound
		})
		if needed {
			err = ensureOutbound(ctx, p, n.Outbound)
		}
		return p.Outbound.Unless(err)
	})
}

func ensureOutbound(ctx context.Context, p *scope.Infrastructure, o model.Outbound) error {
	if _, err := ensureFrontendIP(ctx, p, o.PublicIP, publicIP()); err != nil {
		return err
	}
	ref, want := model.Ref{ID: o.Pool.Parent(), Named: true}, azure.With(outboundLoadBalancer(o))
	lb, err := azure.Own(ctx, p.Azure, ref, p.Cluster.Tags, want)
	switch {
	case err != nil || p.Azure.Owns(azure.ResourceOf(lb)):
		return err
	case !servesServices(lb, p.Placement.Cluster):
		return azure.Foreign(azure.ResourceOf(lb))
	}
	// The cloud provider made it first.
	_, err = azure.Ensure(ctx, p.Azure, ref.ID, want)
	return err
}

func outboundLoadBalancer(o model.Outbound) armnetwork.LoadBalancer {
	return armnetwork.LoadBalancer{
		SKU: &armnetwork.LoadBalancerSKU{Name: new(armnetwork.LoadBalancerSKUNameStandard)},
		Properties: &armnetwork.LoadBalancerPropertiesFormat{
			FrontendIPConfigurations: []*armnetwork.FrontendIPConfiguration{{
				Name:       new(o.Frontend.Name()),
				Properties: &armnetwork.FrontendIPConfigurationPropertiesFormat{PublicIPAddress: &armnetwork.PublicIPAddress{ID: o.PublicIP.ID.Ptr()}},
			}},
			BackendAddressPools: []*armnetwork.BackendAddressPool{{Name: new(o.Pool.Name())}},
			OutboundRules: []*armnetwork.OutboundRule{{
				Name: new("OutboundNATAllProtocols"),
				Properties: &armnetwork.OutboundRulePropertiesFormat{
					Protocol:                 new(armnetwork.LoadBalancerOutboundRuleProtocolAll),
					FrontendIPConfigurations: []*armnetwork.SubResource{{ID: o.Frontend.Ptr()}},
					BackendAddressPool:       &armnetwork.SubResource{ID: o.Pool.Ptr()},
					EnableTCPReset:           new(true),
				},
			}},
		},
	}
}

// ensureFrontendIP keeps a load balancer's address. A new one spans the region's zones, which cannot change later.
func ensureFrontendIP(ctx context.Context, p *scope.Infrastructure, ref model.Ref, want armnetwork.PublicIPAddress) (*armnetwork.PublicIPAddress, error) {
	return azure.Own(ctx, p.Azure, ref, p.Cluster.Tags, func(ip *armnetwork.PublicIPAddress) error {
		if ip.ID == nil {
			ip.Zones = zonesOf(p)
		}
		return azure.Merge(ip, want)
	})
}

// zonesOf returns the region's zones, which are known once the group exists.
func zonesOf(p *scope.Infrastructure) []*string {
	if zones, _ := p.Zones.Lookup(); len(zones) > 0 {
		return to.SliceOfPtrs(zones...)
	}
	return nil
}

func publicIP() armnetwork.PublicIPAddress {
	return armnetwork.PublicIPAddress{
		SKU:        &armnetwork.PublicIPAddressSKU{Name: new(armnetwork.PublicIPAddressSKUNameStandard)},
		Properties: &armnetwork.PublicIPAddressPropertiesFormat{PublicIPAllocationMethod: new(armnetwork.IPAllocationMethodStatic)},
	}
}
