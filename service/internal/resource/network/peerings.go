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

// Peerings keeps both directions of the VNet's peerings. Others' peerings stay.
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

// prepare reports whether the operator is to write a half, after deleting it if it is disconnected.
func (k peeringKeeper) prepare(ctx context.Context, half model.PeeringHalf) (write bool, err error) {
	id := half.ID.Parent()
	vnet, err := azure.Get[armnetwork.VirtualNetwork](ctx, k.azure, id)
	if azure.IsNotFound(err) {
		return false, chain.Stalled(reason.VNetNotFound, "spec.networkSpec.vnet.peerings: the resource group %s has no VNet %s: create it, or correct remoteVnetName and resourceGroup",
			id.GroupID().Name(), id.Name())
	} else if err != nil {
		return false, err
	}
	// With our name and our VNet at one end, it is ours even if its owned ID was lost.
	action, err := decidePeering(half, vnet, k.ownVNet || k.owned.Has(half.ID))
	if action == recreatePeering {
		err = azure.Delete(ctx, k.azure, half.ID)
	}
	return action != leavePeering, err
}

type peeringAction string

const (
	leavePeering peeringAction = "leave"
	writePeering peeringAction = "write"
	// recreatePeering is for a disconnected peering, which Azure never connects again.
	recreatePeering peeringAction = "recreate"
)

// decidePeering decides on one half, given the VNet that is to hold it. ownsName says that a peering
// with the half's ID is ours. Any other peering to the same remote VNet is used as it is.
func decidePeering(half model.PeeringHalf, vnet *armnetwork.VirtualNetwork, ownsName bool) (peeringAction, error) {
	live := first(filled(&vnet.Properties).VirtualNetworkPeerings, func(p *armnetwork.VirtualNetworkPeering) bool {
		return remoteOf(p).Equal(half.Remote) || model.IDOf(p.ID).Equal(half.ID)
	})
	if live == nil {
		return writePeering, nil
	}
	id := model.IDOf(live.ID)
	ours := ownsName && id.Equal(half.ID)
	disconnected := ptr.Deref(live.Properties.PeeringState, "") == armnetwork.VirtualNetworkPeeringStateDisconnected
	switch {
	case !remoteOf(live).Equal(half.Remote):
		return leavePeering, chain.Stalled(reason.NameInUse, "%s exists and leads to another VNet: delete it, or peer the two VNets yourself", half.ID.Describe())
	case ours && disconnected:
		return recreatePeering, nil
	case ours:
		return writePeering, nil
	case disconnected:
		return leavePeering, chain.Stalled(reason.PeeringDisconnected,
			"%s is disconnected, and is not managed by the operator: delete it, so that the peering can be created again in both directions", id.Describe())
	}
	return leavePeering, nil
}

func remoteOf(peering *armnetwork.VirtualNetworkPeering) model.ID {
	return model.IDOf(filled(&filled(&peering.Properties).RemoteVirtualNetwork).ID)
}
