package network

import (
	"context"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/connectivity"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// Outbound keeps a load balancer for the machines in subnets that the operator did not create
// and that have no outbound access. It is deleted with the cluster's other load balancers.
func Outbound(deps *scope.Deps) chain.Resource[*scope.Infrastructure] {
	return resource("outbound", func(ctx context.Context, p *scope.Infrastructure) error {
		vnet, err := p.VNet.Get()
		if err != nil {
			return err
		}
		if needsOutboundLoadBalancer(p.Cluster, vnet, ownershipOf(deps, p)) {
			err = ensureOutbound(ctx, p, p.Cluster.Network.Outbound)
		}
		return p.Outbound.Unless(err)
	})
}

func needsOutboundLoadBalancer(c model.Cluster, vnet *armnetwork.VirtualNetwork, owned ownership) bool {
	return slices.ContainsFunc(c.Network.Subnets(), func(s model.Subnet) bool {
		live := subnetOf(vnet, s.ID)
		return live != nil && !owned.recorded(s.ID) && connectivity.Attach(c, live).Outbound == c.Network.Outbound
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
	case !isCloudProviders(lb, p.Placement.Cluster):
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
