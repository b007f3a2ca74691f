package network

import (
	"context"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// AdoptedOutbound puts upstream's masters into the pool of the operator's outbound rule before that rule replaces
// upstream's, which serves the API's pool. They would otherwise lose their outbound access in between.
func AdoptedOutbound() chain.Resource[*scope.Infrastructure] {
	return resource("adoptedoutbound", func(ctx context.Context, p *scope.Infrastructure) error {
		if p.Record().Adoption.Phase != model.Changing || p.Cluster.API.Private {
			return nil
		}
		pool := p.Cluster.MastersOutbound().Pool
		_, err := azure.Ensure(ctx, p.Azure, pool.Parent(), func(lb *armnetwork.LoadBalancer) error {
			if !p.Azure.Owns(azure.ResourceOf(lb)) {
				return nil
			}
			return azure.Merge(filled(&lb.Properties), armnetwork.LoadBalancerPropertiesFormat{BackendAddressPools: []*armnetwork.BackendAddressPool{{Name: new(pool.Name())}}})
		})
		if err == nil {
			err = joinMasters(ctx, p, joinPools(p.Cluster, model.Attachment{Subnet: p.Cluster.Network.ControlPlane.ID, Outbound: model.Outbound{Pool: pool}}))
		}
		return chain.Halt(azure.IgnoreNotFound(err))
	})
}

// deleteAvailabilitySets goes by the record, so that other clusters' deletion reads none.
func deleteAvailabilitySets(ctx context.Context, p *scope.Infrastructure) error {
	var errs []error
	for _, id := range p.Record().Adoption.Resources {
		if id.Is(model.AvailabilitySets) {
			errs = append(errs, azure.DeleteOwned(ctx, p.Azure, id))
		}
	}
	return chain.Join(errs...)
}
