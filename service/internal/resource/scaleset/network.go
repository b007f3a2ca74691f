package scaleset

import (
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

func network(pool model.NodeGroup, a model.Attachment) *armcompute.VirtualMachineScaleSetNetworkProfile {
	address := &armcompute.VirtualMachineScaleSetIPConfigurationProperties{
		Primary: new(true), Subnet: &armcompute.APIEntityReference{ID: a.Subnet.Ptr()},
	}
	if a.Outbound.Pool != "" {
		address.LoadBalancerBackendAddressPools = []*armcompute.SubResource{{ID: a.Outbound.Pool.Ptr()}}
	}
	nic := &armcompute.VirtualMachineScaleSetNetworkConfigurationProperties{
		Primary:                     new(true),
		EnableAcceleratedNetworking: &pool.AcceleratedNetworking,
		// A pod network that routes, where a user brings one, sends from pods' addresses.
		EnableIPForwarding: new(true),
		IPConfigurations:   []*armcompute.VirtualMachineScaleSetIPConfiguration{{Name: new("ipconfig"), Properties: address}},
	}
	if a.SecurityGroup != "" {
		nic.NetworkSecurityGroup = &armcompute.SubResource{ID: a.SecurityGroup.Ptr()}
	}
	return &armcompute.VirtualMachineScaleSetNetworkProfile{
		NetworkInterfaceConfigurations: []*armcompute.VirtualMachineScaleSetNetworkConfiguration{{Name: new(pool.Name + "-nic"), Properties: nic}},
	}
}
