package masters

import (
	"context"
	"net/netip"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"k8s.io/utils/ptr"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/machines"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// ensureNIC returns a master's address. Azure picks it, since others may use the
// subnet too, and it is then made static, since etcd's peers know each other by it.
// A NIC that was lost gets the address that its disk's member had.
func ensureNIC(ctx context.Context, p *scope.Masters, m master) (netip.Addr, error) {
	attachment, err := machines.ReadAttachment(ctx, p.Azure, p.Cluster, p.Cluster.Network.ControlPlane.ID)
	if err != nil {
		return netip.Addr{}, err
	}
	pools := []*armnetwork.BackendAddressPool{{ID: p.Cluster.API.BackendPool.Ptr()}}
	if pool := attachment.Outbound.Pool; pool != "" {
		pools = append(pools, &armnetwork.BackendAddressPool{ID: pool.Ptr()})
	}
	var securityGroup *armnetwork.SecurityGroup
	if attachment.SecurityGroup != "" {
		securityGroup = &armnetwork.SecurityGroup{ID: attachment.SecurityGroup.Ptr()}
	}

	nic, err := azure.Own(ctx, p.Azure, model.Ref{ID: m.NIC}, p.Spec.Tags, func(nic *armnetwork.Interface) error {
		var known *string
		if nic.ID == nil && hasDisk(m) {
			known = machines.Optional(m.disk.Tag(addressTag))
		}
		allocation := armnetwork.IPAllocationMethodDynamic
		if known != nil || addressOf(nic).IsValid() {
			allocation = armnetwork.IPAllocationMethodStatic
		}
		return azure.Merge(nic, armnetwork.Interface{Properties: &armnetwork.InterfacePropertiesFormat{
			EnableAcceleratedNetworking: &p.Spec.AcceleratedNetworking,
			NetworkSecurityGroup:        securityGroup,
			IPConfigurations: []*armnetwork.InterfaceIPConfiguration{{
				Name: new("ipconfig"),
				Properties: &armnetwork.InterfaceIPConfigurationPropertiesFormat{
					Primary:                         new(true),
					PrivateIPAllocationMethod:       &allocation,
					PrivateIPAddress:                known,
					Subnet:                          &armnetwork.Subnet{ID: p.Cluster.Network.ControlPlane.ID.Ptr()},
					LoadBalancerBackendAddressPools: pools,
				},
			}},
		}})
	})
	if err != nil {
		return netip.Addr{}, err
	}
	if address := addressOf(nic); address.IsValid() && *nic.Properties.IPConfigurations[0].Properties.PrivateIPAllocationMethod == armnetwork.IPAllocationMethodStatic {
		return address, nil
	}
	return netip.Addr{}, chain.Pending(reason.WaitingForAzure, "waiting for %s to get its address", m.NIC.Describe())
}

func addressOf(nic *armnetwork.Interface) netip.Addr {
	if nic.Properties == nil || len(nic.Properties.IPConfigurations) == 0 || nic.Properties.IPConfigurations[0].Properties == nil {
		return netip.Addr{}
	}
	address, _ := netip.ParseAddr(ptr.Deref(nic.Properties.IPConfigurations[0].Properties.PrivateIPAddress, ""))
	return address
}
