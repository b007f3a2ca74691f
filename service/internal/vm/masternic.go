package vm

import (
	"net/netip"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"k8s.io/utils/ptr"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// Addresses are the primary ones of a master's primary NIC. One that it lacks is invalid.
type Addresses struct{ IPv4, IPv6 netip.Addr }

// Tags returns those by which the master's etcd disk remembers the addresses.
func (a Addresses) Tags() model.Tags {
	tags := model.Tags{model.AddressTag: a.IPv4.String()}
	if a.IPv6.IsValid() {
		tags[model.IPv6AddressTag] = a.IPv6.String()
	}
	return tags
}

// UpdateMasterNIC makes nic, which is empty if there is none yet, the primary one of a master whose VM is yet to be made.
// Azure picks its addresses, since others may use the subnet too, and the next call makes them static, since etcd's
// peers know each other by them. A new NIC gets those in asked that are valid. Of the Spec it reads only what concerns NICs.
func (s Spec) UpdateMasterNIC(nic *armnetwork.Interface, apiPool model.ID, asked Addresses) error {
	return refit(nic, s.masterNIC(nic, apiPool, asked))
}

// RepairMasterNIC is UpdateMasterNIC for a master that has a VM. It restores what connects the
// master, and leaves the rest to its next VM: Azure applies such changes only to a VM that starts.
func (s Spec) RepairMasterNIC(nic *armnetwork.Interface, apiPool model.ID) error {
	s.SecondaryAddresses = 0
	want := s.masterNIC(nic, apiPool, Addresses{})
	return azure.Merge(nic, armnetwork.Interface{Properties: &armnetwork.InterfacePropertiesFormat{
		IPConfigurations: want.IPConfigurations, NetworkSecurityGroup: want.NetworkSecurityGroup,
	}})
}

// LeavePools takes a NIC out of backend pools for good. Connections that are open stay so.
func LeavePools(nic *armnetwork.Interface, pools ...model.ID) {
	if nic.ID == nil {
		return
	}
	if nic.Tags == nil {
		nic.Tags = map[string]*string{}
	}
	nic.Tags[model.LeavingTag] = new("true")
	if config := configOf(nic, primaryConfig); config != nil {
		config.LoadBalancerBackendAddressPools = slices.DeleteFunc(config.LoadBalancerBackendAddressPools, func(pool *armnetwork.BackendAddressPool) bool {
			return slices.ContainsFunc(pools, model.IDOf(pool.ID).Equal)
		})
	}
}

func (s Spec) masterNIC(live *armnetwork.Interface, apiPool model.ID, asked Addresses) *armnetwork.InterfacePropertiesFormat {
	want := s.nic(0)
	primary := want.IPConfigurations[0].Properties
	primary.LoadBalancerBackendAddressPools = append(backendPools([]model.ID{apiPool}), primary.LoadBalancerBackendAddressPools...)
	for _, config := range want.IPConfigurations {
		config.Properties.PrivateIPAllocationMethod = new(armnetwork.IPAllocationMethodDynamic)
	}
	for name, address := range map[string]netip.Addr{primaryConfig: asked.IPv4, ipv6Config: asked.IPv6} {
		config := configOf(&armnetwork.Interface{Properties: want}, name)
		switch has, _ := addressOf(configOf(live, name)); {
		case config == nil:
		case has.IsValid():
			config.PrivateIPAllocationMethod = new(armnetwork.IPAllocationMethodStatic)
		case address.IsValid():
			config.PrivateIPAllocationMethod, config.PrivateIPAddress = new(armnetwork.IPAllocationMethodStatic), new(address.String())
		}
	}
	for _, config := range want.IPConfigurations {
		config.Name = new(nameIn(live, *config.Name))
	}
	return want
}

// AddressesOf returns the addresses of a master's primary NIC, and whether all that it is to have are there and static.
func AddressesOf(nic *armnetwork.Interface) (a Addresses, static bool) {
	a.IPv4, static = addressOf(configOf(nic, primaryConfig))
	if config := configOf(nic, ipv6Config); config != nil {
		var too bool
		a.IPv6, too = addressOf(config)
		static = static && too
	}
	return a, static
}

func addressOf(config *armnetwork.InterfaceIPConfigurationPropertiesFormat) (address netip.Addr, static bool) {
	if config == nil {
		return netip.Addr{}, false
	}
	address, err := netip.ParseAddr(ptr.Deref(config.PrivateIPAddress, ""))
	return address, err == nil && ptr.Deref(config.PrivateIPAllocationMethod, "") == armnetwork.IPAllocationMethodStatic
}
