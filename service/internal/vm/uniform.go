package vm

import (
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/to"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"k8s.io/utils/ptr"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// UpdateUniformSet makes set, which is empty if there is none yet, the group's. What
// others have added, such as the cloud provider's backend pools, stays; what the spec no longer
// sets goes, but for what model.Attached names, which is for Detach. The caller writes HashTag with it. Only a new set gets a capacity.
func (s Spec) UpdateUniformSet(set *armcompute.VirtualMachineScaleSet, group model.NodeGroup) error {
	newSpec := azure.ResourceOf(set).Tag(HashTag) != s.Hash()
	s.OSDisk.StorageType = s.uniformOSDiskType(set)
	want := s.uniformSet(group)
	fitToUpstream(set, &want)
	storage := profileOf(&want).StorageProfile
	disks := storage.DataDisks
	s.DataDisks, storage.DataDisks = nil, nil
	if want.Identity != nil {
		want.Identity.Type = new(identityType(s.SystemIdentity || hasSystemIdentity(set), len(s.Identities)+len(AttachedTo(set).Identities) > 0))
	}
	if set.SKU == nil {
		want.SKU.Capacity = new(int64(group.Replicas))
		storage.DiskControllerType = ifSet(s.SKU.NVMe(), string(armcompute.DiskControllerTypesNVMe))
	}
	// Azure fills in some of what is left out, such as the OS disk's size. Removing
	// that on every reconcile would never settle, so it is done once for each spec.
	if profile := profileOf(set); profile != nil && newSpec {
		set.Plan = nil
		s.removeNICs(profile.NetworkProfile, group)
		removeExtensions(profile, s.Attached())
		if err := azure.Merge(profile, s.properties()); err != nil {
			return err
		}
	}
	if err := azure.Merge(set, want); err != nil {
		return err
	}
	s.addExtensions(profileOf(set))
	return mergeDisks(profileOf(set).StorageProfile, disks, newSpec)
}

func uniformNIC(group model.NodeGroup) string { return group.Name + "-nic" }

// removeNICs takes the secondary addresses and the further NICs of an earlier spec out of a model.
func (s Spec) removeNICs(network *armcompute.VirtualMachineScaleSetNetworkProfile, group model.NodeGroup) {
	network.NetworkInterfaceConfigurations = slices.DeleteFunc(network.NetworkInterfaceConfigurations, func(nic *armcompute.VirtualMachineScaleSetNetworkConfiguration) bool {
		return indexOf(uniformNIC(group), ptr.Deref(nic.Name, "")) > 0 // Those that are wanted come back, perhaps in another subnet.
	})
	if primary := primaryNICOf(network); primary != nil {
		primary.IPConfigurations = slices.DeleteFunc(primary.IPConfigurations, func(config *armcompute.VirtualMachineScaleSetIPConfiguration) bool {
			return indexOf(primaryConfig, ptr.Deref(config.Name, "")) > s.SecondaryAddresses
		})
	}
}

func primaryNICOf(network *armcompute.VirtualMachineScaleSetNetworkProfile) *armcompute.VirtualMachineScaleSetNetworkConfigurationProperties {
	for _, nic := range network.NetworkInterfaceConfigurations {
		if nic.Properties != nil && ptr.Deref(nic.Properties.Primary, false) {
			return nic.Properties
		}
	}
	return nil
}

func (s Spec) uniformSet(group model.NodeGroup) armcompute.VirtualMachineScaleSet {
	profile := convert[armcompute.VirtualMachineScaleSetVMProfile](s.properties())
	profile.OSProfile.ComputerNamePrefix = &group.Name
	profile.NetworkProfile = &armcompute.VirtualMachineScaleSetNetworkProfile{}
	for i := range s.NICs() {
		nic := convert[armcompute.VirtualMachineScaleSetNetworkConfigurationProperties](s.nic(i))
		nic.Primary = new(i == 0)
		profile.NetworkProfile.NetworkInterfaceConfigurations = append(profile.NetworkProfile.NetworkInterfaceConfigurations,
			&armcompute.VirtualMachineScaleSetNetworkConfiguration{Name: new(numbered(uniformNIC(group), i)), Properties: nic})
	}
	set := armcompute.VirtualMachineScaleSet{
		SKU:      &armcompute.SKU{Name: &s.SKU.Name},
		Plan:     s.plan(),
		Identity: convert[armcompute.VirtualMachineScaleSetIdentity](s.identity()),
		Properties: &armcompute.VirtualMachineScaleSetProperties{
			OrchestrationMode: new(armcompute.OrchestrationModeUniform),
			UpgradePolicy:     &armcompute.UpgradePolicy{Mode: new(armcompute.UpgradeModeManual)},
			// Azure's spare machines would join, take pods, and vanish.
			Overprovision: new(false),
			// One placement group holds only 100 machines.
			SinglePlacementGroup:   new(false),
			VirtualMachineProfile:  profile,
			AdditionalCapabilities: s.capabilities(),
		},
	}
	if group.FaultDomains != 0 {
		set.Properties.PlatformFaultDomainCount = &group.FaultDomains
	}
	if len(group.Zones) > 0 {
		set.Zones = to.SliceOfPtrs(group.Zones...)
	}
	return set
}

// uniformOSDiskType keeps a default that the set already has, since the type cannot change, unless the size does not take it.
func (s Spec) uniformOSDiskType(set *armcompute.VirtualMachineScaleSet) string {
	if has := osDiskTypeOf(set); s.OSDisk.StorageType == "" && (s.SKU.PremiumDisks || !strings.HasPrefix(has, "Premium")) {
		s.OSDisk.StorageType = has
	}
	return s.osDiskType()
}

// profileOf returns nil for a set that is yet to be made.
func profileOf(set *armcompute.VirtualMachineScaleSet) *armcompute.VirtualMachineScaleSetVMProfile {
	if set.Properties == nil {
		return nil
	}
	return set.Properties.VirtualMachineProfile
}

func osDiskTypeOf(set *armcompute.VirtualMachineScaleSet) string {
	profile := profileOf(set)
	if profile == nil {
		return ""
	}
	return string(ptr.Deref(profile.StorageProfile.OSDisk.ManagedDisk.StorageAccountType, ""))
}
