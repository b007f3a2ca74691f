package vm

import (
	"slices"
	"strconv"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"k8s.io/utils/ptr"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// MadeByUpstream reports whether a VM is one that was adopted. One that the operator has made again under its name lacks upstream's tags.
func MadeByUpstream(live *armcompute.VirtualMachine) bool {
	return live != nil && live.Tags[model.AdoptedTag] != nil && live.Tags[infrav1.NameAzureClusterAPIRole] != nil
}

// upstreamConfigs holds upstream's names for the IP configurations of a VM's NIC. Azure cannot rename a primary one.
var upstreamConfigs = map[string]string{primaryConfig: "pipConfig", ipv6Config: "ipConfigv6"}

// nameIn returns the name that one of the operator's IP configurations has in a NIC, which upstream may have made.
func nameIn(nic *armnetwork.Interface, name string) string {
	for _, config := range ptr.Deref(nic.Properties, armnetwork.InterfacePropertiesFormat{}).IPConfigurations {
		if theirs := upstreamConfigs[name]; theirs != "" && ptr.Deref(config.Name, "") == theirs {
			return theirs
		}
	}
	return name
}

// upstreamExtension waits for a file that only upstream's bootstrap data writes, and would fail every new instance.
const upstreamExtension = "CAPZ.Linux.Bootstrapping"

// fitToUpstream gives what is wanted of a scale set that upstream made the names of its
// primary NIC and that NIC's IP configurations, and takes upstream's extension out of it.
func fitToUpstream(set, want *armcompute.VirtualMachineScaleSet) {
	profile := profileOf(set)
	if profile == nil || !azure.ResourceOf(set).Adopted() {
		return
	}
	removeExtensions(profile, model.Attached{Extensions: []string{upstreamExtension}})
	has, wanted := profile.NetworkProfile.NetworkInterfaceConfigurations, profileOf(want).NetworkProfile.NetworkInterfaceConfigurations[0]
	primary := has[max(0, slices.IndexFunc(has, func(nic *armcompute.VirtualMachineScaleSetNetworkConfiguration) bool {
		return nic.Properties != nil && ptr.Deref(nic.Properties.Primary, false)
	}))]
	wanted.Name = primary.Name
	for _, config := range wanted.Properties.IPConfigurations {
		theirs := upstreamConfigs[ipv6Config]
		if i := indexOf(primaryConfig, *config.Name); i >= 0 {
			theirs = "ipConfig" + strconv.Itoa(i)
		}
		if slices.ContainsFunc(primary.Properties.IPConfigurations, func(c *armcompute.VirtualMachineScaleSetIPConfiguration) bool { return ptr.Deref(c.Name, "") == theirs }) {
			config.Name = &theirs
		}
	}
}
