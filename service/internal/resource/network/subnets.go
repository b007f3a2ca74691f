package network

import (
	"context"
	"net/netip"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/connectivity"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// Subnets keeps the control plane's subnet, and the listed ones that are no pool's own.
func Subnets(deps *scope.Deps) chain.Resource[*scope.Infrastructure] {
	return chain.NewResource("subnets", func(ctx context.Context, p *scope.Infrastructure) error {
		network, noRanges := p.Network.Get()
		_, noVNet := p.VNet.Get()
		if err := chain.Join(noRanges, noVNet, scope.Await(p.SecurityGroups, p.RouteTables)); err != nil {
			return err
		}
		keeper := subnetKeeper{azure: p.Azure, owned: deps.OwnedIDs(p), network: network}
		gateways := scope.Await(p.NATGateways)
		var errs []error
		for _, subnet := range clusterSubnets(network, p.Pools) {
			if gateways != nil && network.LinksOf(subnet.ID).NATGateway != "" {
				errs = append(errs, gateways)
				continue
			}
			_, err := keeper.ensure(ctx, subnet)
			errs = append(errs, err)
		}
		return chain.Join(p.Subnets.Unless(chain.Join(errs...)), keeper.deleteUnlisted(ctx))
	}, func(ctx context.Context, p *scope.Infrastructure) error {
		if err := deps.OwnedIDs(p).Delete(ctx, isSubnet); err != nil {
			return err
		}
		// Our own VNet goes at once: subnets that are left in it may link to what is deleted next.
		return deleteAll(ctx, p, model.VirtualNetworks)
	})
}

// clusterSubnets returns the subnets that the AzureCluster keeps. A pool keeps the node subnet of its own name.
func clusterSubnets(n model.Network, pools []string) []model.Subnet {
	return slices.DeleteFunc(n.Subnets(), func(s model.Subnet) bool { return s != n.ControlPlane && slices.Contains(pools, s.ID.Name()) })
}

// unlistedSubnet accepts the subnets that the spec does not list.
func unlistedSubnet(n model.Network) func(model.ID) bool {
	return func(id model.ID) bool {
		_, listed := n.Subnet(id.Name())
		return isSubnet(id) && !listed && !model.IsBastionSubnet(id)
	}
}

// PoolSubnet keeps a pool's own subnet, or waits for the listed one that it names.
func PoolSubnet(deps *scope.Deps) chain.Resource[*scope.NodeGroup] {
	return chain.NewResource("subnet", func(ctx context.Context, p *scope.NodeGroup) error {
		subnet, err := p.Subnet.Get()
		if err != nil {
			return err
		}
		var live *armnetwork.Subnet
		if p.Spec.OwnSubnet {
			keeper := subnetKeeper{azure: p.Azure, owned: deps.OwnedIDs(p), clusterOwned: p.ClusterOwnedIDs, network: p.Cluster.Network}
			live, err = keeper.ensure(ctx, subnet)
		} else {
			live, err = azure.Recent[armnetwork.Subnet](ctx, p.Azure, subnet.ID)
		}
		if err == nil {
			p.Attachment.Set(connectivity.Attach(p.Cluster, live))
		}
		return err
	}, func(ctx context.Context, p *scope.NodeGroup) error {
		err := deps.OwnedIDs(p).Delete(ctx, isSubnet)
		if azure.IsInUse(err) {
			return transferToCluster(ctx, deps, p, err)
		}
		return err
	})
}

// transferToCluster makes an AzureCluster that is about to be deleted the owner of a subnet that
// is still in use. Its user may be a Service's load balancer, which is deleted only after the pools.
func transferToCluster(ctx context.Context, deps *scope.Deps, p *scope.NodeGroup, inUse error) error {
	var infra infrav1.AzureCluster
	err := deps.Live.Get(ctx, client.ObjectKey{Namespace: p.Object.GetNamespace(), Name: p.Placement.Infrastructure}, &infra)
	if err != nil || infra.Annotations[model.DeletionApprovedAnnotation] != string(infra.UID) {
		return inUse
	}
	subnets := slices.DeleteFunc(deps.OwnedIDs(p).All(), func(id model.ID) bool { return !isSubnet(id) })
	owned, err := deps.OwnedIDsOf(ctx, &infra)
	if err != nil {
		return err
	}
	return owned.Add(ctx, subnets...)
}

func isSubnet(id model.ID) bool { return id.In("subnets") }

type subnetKeeper struct {
	azure *azure.Client
	owned scope.OwnedIDs
	// clusterOwned are the AzureCluster's owned IDs, when the subnet is a pool's.
	clusterOwned []model.ID
	network      model.Network
}

// ensure makes or repairs a subnet of ours. Someone else's is used as it is.
func (k subnetKeeper) ensure(ctx context.Context, subnet model.Subnet) (live *armnetwork.Subnet, err error) {
	endpoints := k.network.SettingsOf(subnet.ID).ServiceEndpoints
	if !k.owned.Has(subnet.ID) {
		if theirs, err := k.foreign(ctx, subnet); err != nil {
			return nil, err
		} else if theirs != nil {
			return theirs, checkServiceEndpoints(theirs, endpoints)
		}
		if err := k.owned.Add(ctx, subnet.ID); err != nil {
			return nil, err
		}
	}
	var listed []model.ID
	for _, e := range endpoints {
		listed = append(listed, serviceEndpointID(subnet.ID, e.Service))
	}
	err = keepChildren(ctx, k.owned, subnet.ID, listed, func(unlisted func(model.ID) bool) (err error) {
		live, err = azure.Ensure(ctx, k.azure, subnet.ID, func(live *armnetwork.Subnet) error {
			setServiceEndpoints(live, endpoints, unlisted)
			return setSubnet(live, subnet, k.network.LinksOf(subnet.ID), slices.Concat(k.owned.All(), k.clusterOwned))
		})
		return err
	})
	return live, err
}

// deleteUnlisted deletes our subnets that the spec no longer lists, and drops their service endpoints from the record.
func (k subnetKeeper) deleteUnlisted(ctx context.Context) error {
	if err := k.owned.Delete(ctx, unlistedSubnet(k.network)); err != nil {
		return err
	}
	return k.owned.Drop(ctx, slices.DeleteFunc(k.owned.All(), func(id model.ID) bool { return !isSubnet(id.Parent()) || k.owned.Has(id.Parent()) })...)
}

// setSubnet detaches a NAT gateway only if it is among the owned IDs: any other is someone else's addition.
func setSubnet(live *armnetwork.Subnet, subnet model.Subnet, links model.Links, owned []model.ID) error {
	p := filled(&live.Properties)
	setRanges(p, subnet)
	want := &armnetwork.SubnetPropertiesFormat{}
	if links.SecurityGroup != "" {
		want.NetworkSecurityGroup, want.RouteTable = &armnetwork.SecurityGroup{ID: links.SecurityGroup.Ptr()}, &armnetwork.RouteTable{ID: links.RouteTable.Ptr()}
	}
	if links.NATGateway != "" {
		want.NatGateway = &armnetwork.SubResource{ID: links.NATGateway.Ptr()}
	} else if slices.ContainsFunc(owned, connectivity.LinksOf(live).NATGateway.Equal) {
		p.NatGateway = nil
	}
	return azure.Merge(p, want)
}

// setRanges minds that a subnet has its ranges in one field or the other, and that someone may have added a further one.
func setRanges(p *armnetwork.SubnetPropertiesFormat, subnet model.Subnet) {
	if len(p.AddressPrefixes) == 0 && !subnet.IPv6.IsValid() {
		p.AddressPrefix = new(subnet.Range.String())
		return
	}
	for _, r := range []netip.Prefix{subnet.Range, subnet.IPv6} {
		if r.IsValid() && !slices.Contains(azure.Strings(p.AddressPrefixes), r.String()) {
			p.AddressPrefix, p.AddressPrefixes = nil, append(p.AddressPrefixes, new(r.String()))
		}
	}
}

// foreign returns a subnet that is not among the owned IDs, if it exists and is someone else's.
func (k subnetKeeper) foreign(ctx context.Context, subnet model.Subnet) (*armnetwork.Subnet, error) {
	live, err := azure.Get[armnetwork.Subnet](ctx, k.azure, subnet.ID)
	if err != nil || slices.ContainsFunc(k.clusterOwned, subnet.ID.Equal) {
		return nil, azure.IgnoreNotFound(err)
	}
	if !hasOurSecurityGroup(k.network, live) {
		return live, nil
	}
	// In our VNet and with our security group, it is ours, and only its owned ID was lost.
	vnet, err := azure.Get[azure.Resource](ctx, k.azure, k.network.VNet.ID)
	if err != nil || k.azure.InCluster(*vnet) {
		return nil, err
	}
	return live, nil
}

// hasOurSecurityGroup goes by the group that the subnet's role shares. One that a subnet names for itself may well be its owner's.
func hasOurSecurityGroup(n model.Network, subnet *armnetwork.Subnet) bool {
	ours := n.NodeSecurityGroup.ID
	if model.IDOf(subnet.ID).Equal(n.ControlPlane.ID) {
		ours = n.ControlPlaneSecurityGroup.ID
	}
	return connectivity.LinksOf(subnet).SecurityGroup.Equal(ours)
}

// subnetOf returns one of a VNet's subnets, or nil.
func subnetOf(vnet *armnetwork.VirtualNetwork, id model.ID) *armnetwork.Subnet {
	return first(filled(&vnet.Properties).Subnets, func(s *armnetwork.Subnet) bool { return model.IDOf(s.ID).Equal(id) })
}
