// Package network keeps a cluster's virtual network, what its subnets link to,
// its peerings, and the ways in to its API and out to the internet.
package network

import (
	"context"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// resource returns a resource that runs once the group exists, and on deletion
// removes what the cluster has of the types, in their order.
func resource(name string, ensure chain.Step[*scope.Infrastructure], types ...model.Type) chain.Resource[*scope.Infrastructure] {
	return chain.NewResource(name, inGroup(ensure), func(ctx context.Context, p *scope.Infrastructure) error {
		var held error
		for _, t := range types {
			// What someone else holds may stay for good, and must not keep the rest.
			if err := deleteAll(ctx, p, t); azure.IsInUse(err) {
				held = err
			} else if err != nil {
				return err
			}
		}
		return held
	})
}

// deleteAll deletes what the cluster has of a type, in its group and elsewhere.
func deleteAll(ctx context.Context, p *scope.Infrastructure, t model.Type) error {
	errs := []error{azure.DeleteAll(ctx, p.Azure, t, p.Azure.InCluster)}
	for _, id := range p.Placement.Elsewhere {
		if id.Is(t) {
			errs = append(errs, azure.DeleteOwned(ctx, p.Azure, id))
		}
	}
	return chain.Join(errs...)
}

// in accepts the members of a child collection, apart from those to keep.
func in(collection string, keep ...model.ID) func(model.ID) bool {
	return func(id model.ID) bool { return id.In(collection) && !slices.ContainsFunc(keep, id.Equal) }
}

func inGroup(ensure chain.Step[*scope.Infrastructure]) chain.Step[*scope.Infrastructure] {
	return func(ctx context.Context, p *scope.Infrastructure) error {
		if err := scope.Await(p.Group); err != nil {
			return err
		}
		return ensure(ctx, p)
	}
}

// VNet keeps the virtual network. Subnets and ranges that others add to it stay.
func VNet() chain.Resource[*scope.Infrastructure] {
	return resource("vnet", func(ctx context.Context, p *scope.Infrastructure) error {
		network, err := p.Network.Get()
		if err != nil {
			return err
		}
		vnet, err := azure.Own(ctx, p.Azure, network.VNet, network.VNetTags, func(vnet *armnetwork.VirtualNetwork) error {
			if id := network.VNet.ID; vnet.ID == nil && !id.GroupID().Equal(p.Placement.Group()) {
				return chain.Stalled(reason.VNetNotFound, "spec.networkSpec.vnet: %s has gone from the resource group %s: create it again", id.Name(), id.GroupID().Name())
			}
			space := filled(&filled(&vnet.Properties).AddressSpace)
			for _, r := range network.Ranges {
				if !slices.Contains(azure.Strings(space.AddressPrefixes), r.String()) {
					space.AddressPrefixes = append(space.AddressPrefixes, new(r.String()))
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		p.VNet.Set(vnet)
		return nil
	}, model.VirtualNetworks)
}

// RouteTables keeps the route tables, whose routes are the cloud provider's or the user's.
func RouteTables() chain.Resource[*scope.Infrastructure] {
	return resource("routetables", func(ctx context.Context, p *scope.Infrastructure) error {
		network := p.Cluster.Network
		var errs []error
		for _, table := range slices.Compact([]model.Ref{network.RouteTable, network.ControlPlaneRouteTable}) {
			_, err := azure.Own(ctx, p.Azure, table, p.Cluster.Tags, azure.With(armnetwork.RouteTable{}))
			errs = append(errs, err)
		}
		return p.RouteTables.Unless(chain.Join(errs...))
	}, model.RouteTables)
}

// filled returns what a field of an SDK model points to, having made it if need be.
func filled[V any](field **V) *V {
	if *field == nil {
		*field = new(V)
	}
	return *field
}

// first returns the first item that match accepts, or nil.
func first[V any](items []*V, match func(*V) bool) *V {
	if i := slices.IndexFunc(items, match); i >= 0 {
		return items[i]
	}
	return nil
}
