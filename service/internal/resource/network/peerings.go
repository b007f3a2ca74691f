package network

import (
	"context"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"k8s.io/utils/ptr"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

const peerings = "virtualNetworkPeerings"

// Peerings keeps both halves of the VNet's peerings. Others' peerings stay.
func Peerings(deps *scope.Deps) chain.Resource[*scope.Infrastructure] {
	return chain.NewResource("peerings", func(ctx context.Context, p *scope.Infrastructure) error {
		vnet, err := p.VNet.Get()
		if err != nil {
			return err
		}
		k := peeringKeeper{azure: p.Azure, owned: deps.OwnedIDs(p), ownVNet: p.Azure.Owns(azure.ResourceOf(vnet))}
		var wanted []model.ID
		for _, peering := range p.Cluster.Network.Peerings {
			wanted = append(wanted, peering.Forward.ID, peering.Reverse.ID)
		}
		// First, since a new peer may have the ranges of an old one.
		if err := k.owned.Delete(ctx, in(peerings, wanted...)); err != nil {
			return err
		}
		var errs []error
		for _, peering := range p.Cluster.Network.Peerings {
			errs = append(errs, k.ensure(ctx, peering))
		}
		return chain.Join(errs...)
	}, func(ctx context.Context, p *scope.Infrastructure) error {
		return deps.OwnedIDs(p).Delete(ctx, in(peerings))
	})
}

type peeringKeeper struct {
	azure   *azure.Client
	owned   scope.OwnedIDs
	ownVNet bool
}

func (k peeringKeeper) ensure(ctx context.Context, peering model.Peering) error {
	var ours []model.PeeringHalf
	for _, half := range []model.PeeringHalf{peering.Reverse, peering.Forward} {
		isOurs, err := k.prepare(ctx, half)
		if err != nil {
			return err
		}
		if isOurs {
			ours = append(ours, half)
		}
	}
	// One after the other: Azure refuses a peering to a VNet that is being written.
	for _, half := range ours {
		if err := k.owned.Add(ctx, half.ID); err != nil {
			return err
		}
		_, err := azure.Ensure(ctx, k.azure, half.ID, azure.With(armnetwork.VirtualNetworkPeering{
			Properties: &armnetwork.VirtualNetworkPeeringPropertiesFormat{
				RemoteVirtualNetwork:      &armnetwork.SubResource{ID: half.Remote.Ptr()},
				AllowVirtualNetworkAccess: &half.AllowAccess, AllowForwardedTraffic: &half.AllowForwardedTraffic,
				AllowGatewayTransit: &half.AllowGatewayTransit, UseRemoteGateways: &half.UseRemoteGateways,
			},
		}))
		if err != nil {
			return err
		}
	}
	return nil
}

// prepare reports whether a half is ours to keep, and clears one away that has
// lost its other half: Azure never connects it again.
func (k peeringKeeper) prepare(ctx context.Context, half model.PeeringHalf) (ours bool, err error) {
	live, err := k.find(ctx, half)
	if err != nil || live == nil {
		return true, err
	}
	id := model.IDOf(live.ID)
	// With our name and our VNet at one end, it is ours even if the claim was lost.
	ours = id.Equal(half.ID) && (k.owned.Has(id) || k.ownVNet)
	switch {
	case ptr.Deref(live.Properties.PeeringState, "") != armnetwork.VirtualNetworkPeeringStateDisconnected:
		return ours, nil
	case !ours:
		return false, chain.Stalled(reason.PeeringDisconnected, "%s is someone else's, and has lost its other half: delete it, so that both can be made again", id.Describe())
	}
	return true, azure.Delete(ctx, k.azure, id)
}

// find returns the peering, of whatever name, that leads where half should, or nil.
func (k peeringKeeper) find(ctx context.Context, half model.PeeringHalf) (*armnetwork.VirtualNetworkPeering, error) {
	id := half.ID.Parent()
	vnet, err := azure.Get[armnetwork.VirtualNetwork](ctx, k.azure, id)
	if azure.IsNotFound(err) {
		return nil, chain.Stalled(reason.VNetNotFound, "spec.networkSpec.vnet.peerings: the resource group %s has no VNet %s: create it, or correct remoteVnetName and resourceGroup",
			id.GroupID().Name(), id.Name())
	} else if err != nil {
		return nil, err
	}
	for _, live := range filled(&vnet.Properties).VirtualNetworkPeerings {
		if model.IDOf(filled(&filled(&live.Properties).RemoteVirtualNetwork).ID).Equal(half.Remote) {
			return live, nil
		}
		if model.IDOf(live.ID).Equal(half.ID) {
			return nil, chain.Stalled(reason.NameInUse, "%s exists and leads to another VNet: delete it, or peer the two VNets yourself", half.ID.Describe())
		}
	}
	return nil, nil
}
