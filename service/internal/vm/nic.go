package vm

import (
	"slices"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/to"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"k8s.io/utils/ptr"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// The names of a NIC's IP configurations. Others may add their own.
const (
	primaryConfig = "ipconfig"
	ipv6Config    = "ipconfig-v6"
)

// numbered names a further NIC, or a secondary IP configuration, after the primary one, which has the index 0.
func numbered(primary string, index int) string {
	if index == 0 {
		return primary
	}
	return primary + "-" + strconv.Itoa(index)
}

// indexOf is the reverse of numbered. It is -1 for any other name.
func indexOf(primary, name string) int {
	rest, _ := strings.CutPrefix(strings.ToLower(name), strings.ToLower(primary))
	index, _ := strconv.Atoi(strings.TrimPrefix(rest, "-"))
	if index < 0 || !strings.EqualFold(numbered(primary, index), name) {
		return -1
	}
	return index
}

// NIC returns the ID of a VM's NIC, given that of its primary one, which has the index 0.
func NIC(primary model.ID, index int) model.ID { return model.ID(numbered(string(primary), index)) }

// NICIndex is the reverse of NIC. It is -1 for the NIC of another VM.
func NICIndex(primary, id model.ID) int { return indexOf(string(primary), string(id)) }

// nic is to NICs what properties is to VMs. It has no nulls, since others may add to a NIC what it leaves out.
func (s Spec) nic(index int) *armnetwork.InterfacePropertiesFormat {
	attachment, asked := s.Attachment, s.NICs()[index]
	if index > 0 {
		attachment = s.FurtherAttachments[index-1]
	}
	nic := &armnetwork.InterfacePropertiesFormat{
		EnableAcceleratedNetworking: new(asked.AcceleratedNetworking || (index < len(s.Accelerated) && s.Accelerated[index])),
		// A routed pod network sends from pods' addresses, which Azure would otherwise drop. Masters run pods too.
		EnableIPForwarding:   new(true),
		NetworkSecurityGroup: ifSet(attachment.SecurityGroup != "", armnetwork.SecurityGroup{ID: attachment.SecurityGroup.Ptr()}),
	}
	add := func(name string) *armnetwork.InterfaceIPConfigurationPropertiesFormat {
		config := &armnetwork.InterfaceIPConfigurationPropertiesFormat{Primary: new(name == primaryConfig), Subnet: &armnetwork.Subnet{ID: attachment.Subnet.Ptr()}}
		nic.IPConfigurations = append(nic.IPConfigurations, &armnetwork.InterfaceIPConfiguration{Name: &name, Properties: config})
		return config
	}
	primary := add(primaryConfig)
	if attachment.IPv6 {
		ipv6 := add(ipv6Config)
		ipv6.PrivateIPAddressVersion = new(armnetwork.IPVersionIPv6)
		if index == 0 {
			ipv6.LoadBalancerBackendAddressPools = backendPools(attachment.IPv6Pools())
		}
	}
	for i := range asked.SecondaryAddresses {
		add(numbered(primaryConfig, i+1))
	}
	if index == 0 {
		primary.LoadBalancerBackendAddressPools = backendPools(attachment.Pools())
		nic.DNSSettings = ifSet(len(s.DNSServers) > 0, armnetwork.InterfaceDNSSettings{DNSServers: to.SliceOfPtrs(s.DNSServers...)})
	}
	return nic
}

func backendPools(ids []model.ID) (pools []*armnetwork.BackendAddressPool) {
	for _, id := range ids {
		pools = append(pools, &armnetwork.BackendAddressPool{ID: id.Ptr()})
	}
	return pools
}

// UpdateNIC makes nic, which is empty if there is none yet, the one with that index of a VM that is yet to be made.
// It is for all but a master's primary NIC.
func (s Spec) UpdateNIC(nic *armnetwork.Interface, index int) error {
	want := s.nic(index)
	for _, config := range want.IPConfigurations {
		config.Properties.PrivateIPAllocationMethod = new(armnetwork.IPAllocationMethodDynamic)
	}
	if config := configOf(nic, primaryConfig); config != nil && !model.IDOf(config.Subnet.ID).Equal(model.IDOf(want.IPConfigurations[0].Properties.Subnet.ID)) {
		nic.Properties.IPConfigurations, nic.Properties.NetworkSecurityGroup = nil, nil // They belong to the former subnet.
	}
	return refit(nic, want)
}

// refit gives a NIC without a VM what is wanted, and takes away the addresses and DNS servers of an earlier spec.
func refit(nic *armnetwork.Interface, want *armnetwork.InterfacePropertiesFormat) error {
	if p := nic.Properties; p != nil {
		p.IPConfigurations = slices.DeleteFunc(p.IPConfigurations, func(config *armnetwork.InterfaceIPConfiguration) bool {
			name := ptr.Deref(config.Name, "")
			return indexOf(primaryConfig, name) > 0 && configOf(&armnetwork.Interface{Properties: want}, name) == nil
		})
		// Their order matters, which a merge does not know.
		if p.DNSSettings != nil && len(p.DNSSettings.DNSServers) > 0 {
			p.DNSSettings.DNSServers = append([]*string{}, ptr.Deref(want.DNSSettings, armnetwork.InterfaceDNSSettings{}).DNSServers...)
		}
	}
	return azure.Merge(nic, armnetwork.Interface{Properties: want})
}

// configOf returns the named IP configuration, or nil if the NIC has none.
func configOf(nic *armnetwork.Interface, name string) *armnetwork.InterfaceIPConfigurationPropertiesFormat {
	name = nameIn(nic, name)
	for _, config := range ptr.Deref(nic.Properties, armnetwork.InterfacePropertiesFormat{}).IPConfigurations {
		if strings.EqualFold(ptr.Deref(config.Name, ""), name) {
			return config.Properties
		}
	}
	return nil
}
