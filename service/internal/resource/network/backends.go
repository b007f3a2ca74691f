package network

import (
	"context"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"k8s.io/utils/ptr"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/connectivity"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// Backends puts the masters back into their load balancers' pools. Their own controller
// cannot: it waits for their API, which is unreachable until they are in the pools.
func Backends() chain.Resource[*scope.Infrastructure] {
	return resource("backends", func(ctx context.Context, p *scope.Infrastructure) error {
		vnet, err := p.VNet.Get()
		if err = chain.Join(err, scope.Await(p.LoadBalancer, p.Outbound)); err != nil {
			return err
		}
		subnet := subnetOf(vnet, p.Cluster.Network.ControlPlane.ID)
		if subnet == nil || len(filled(&subnet.Properties).IPConfigurations) == 0 {
			return nil // It has no NIC yet.
		}
		return joinMasters(ctx, p, joinPools(p.Cluster, connectivity.Attach(p.Cluster, subnet)))
	})
}

// joinMasters makes a change to each master's primary NIC.
func joinMasters(ctx context.Context, p *scope.Infrastructure, join func(*armnetwork.Interface)) error {
	nics, err := azure.List[armnetwork.Interface](ctx, p.Azure, p.Placement.Group().All(model.NetworkInterfaces))
	errs := []error{err}
	for _, nic := range nics {
		r := azure.ResourceOf(nic)
		ofMaster := p.Placement.IsMasterNIC(r.ID) || (r.Adopted() && r.Tag(model.MasterTag) != "")
		if ofMaster && p.Azure.InCluster(r) && azure.Changes(nic, join) {
			_, err := azure.Ensure(ctx, p.Azure, r.ID, func(nic *armnetwork.Interface) error {
				join(nic)
				return nil
			})
			errs = append(errs, azure.IgnoreNotFound(err))
		}
	}
	return chain.Join(errs...)
}

// joinPools returns a change that adds a NIC to the masters' pools, if it is in their subnet and not leaving.
func joinPools(c model.Cluster, a model.Attachment) func(*armnetwork.Interface) {
	return func(nic *armnetwork.Interface) {
		if nic.Tags[model.LeavingTag] != nil {
			return
		}
		for i, config := range ptr.Deref(nic.Properties, armnetwork.InterfacePropertiesFormat{}).IPConfigurations {
			switch p := config.Properties; {
			case p == nil || p.Subnet == nil || !model.IDOf(p.Subnet.ID).Equal(a.Subnet):
			case ptr.Deref(p.PrivateIPAddressVersion, "") == armnetwork.IPVersionIPv6:
				addToPools(p, a.IPv6Pools())
			case ptr.Deref(p.Primary, i == 0):
				addToPools(p, append([]model.ID{c.API.BackendPool}, a.Pools()...))
			}
		}
	}
}

func addToPools(config *armnetwork.InterfaceIPConfigurationPropertiesFormat, pools []model.ID) {
	for _, pool := range pools {
		if first(config.LoadBalancerBackendAddressPools, func(p *armnetwork.BackendAddressPool) bool { return model.IDOf(p.ID).Equal(pool) }) == nil {
			config.LoadBalancerBackendAddressPools = append(config.LoadBalancerBackendAddressPools, &armnetwork.BackendAddressPool{ID: pool.Ptr()})
		}
	}
}
