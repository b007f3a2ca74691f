package scaleset

import (
	"maps"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/to"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/machines"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// desired returns the set for a pool. live is empty if there is none yet.
func desired(pool model.NodeGroup, b machines.VMSpec, live *armcompute.VirtualMachineScaleSet) armcompute.VirtualMachineScaleSet {
	p := b.Profile
	// The type cannot change, so a default stays unless the size does not take it.
	if has := osDiskTypeOf(live); p.OSDisk.StorageType == "" && (p.SKU.PremiumDisks || !strings.HasPrefix(string(has), "Premium")) {
		p.OSDisk.StorageType = string(has)
	}
	set := armcompute.VirtualMachineScaleSet{
		SKU:  &armcompute.SKU{Name: &p.SKU.Name},
		Plan: p.Plan(),
		Properties: &armcompute.VirtualMachineScaleSetProperties{
			OrchestrationMode: new(armcompute.OrchestrationModeUniform),
			UpgradePolicy:     &armcompute.UpgradePolicy{Mode: new(armcompute.UpgradeModeManual)},
			// Azure's spare machines would join, take pods, and vanish.
			Overprovision: new(false),
			// One placement group holds only 100 machines.
			SinglePlacementGroup:     new(false),
			PlatformFaultDomainCount: machines.Optional(pool.FaultDomains),
			VirtualMachineProfile: &armcompute.VirtualMachineScaleSetVMProfile{
				DiagnosticsProfile: p.Diagnostics(),
				OSProfile: &armcompute.VirtualMachineScaleSetOSProfile{
					ComputerNamePrefix: &pool.Name, AdminUsername: new(machines.AdminUser),
					LinuxConfiguration: p.Linux(), CustomData: new(machines.CustomData(b.BootstrapData)),
				},
				StorageProfile: storage(p),
				NetworkProfile: network(pool, b.Attachment),
			},
		},
	}
	profile := set.Properties.VirtualMachineProfile
	profile.Priority, profile.EvictionPolicy, profile.BillingProfile = p.Priority()
	if live.SKU == nil {
		set.SKU.Capacity = new(int64(pool.Replicas))
	}
	if len(pool.Zones) > 0 {
		set.Zones = to.SliceOfPtrs(pool.Zones...)
	}
	if len(pool.Identities) > 0 {
		set.Identity = &armcompute.VirtualMachineScaleSetIdentity{
			Type: new(armcompute.ResourceIdentityTypeUserAssigned), UserAssignedIdentities: machines.UserAssigned(pool.Identities),
		}
	}
	return set
}

func storage(p machines.Profile) *armcompute.VirtualMachineScaleSetStorageProfile {
	profile := &armcompute.VirtualMachineScaleSetStorageProfile{
		ImageReference: p.ImageReference(),
		OSDisk: &armcompute.VirtualMachineScaleSetOSDisk{
			CreateOption: new(armcompute.DiskCreateOptionTypesFromImage),
			Caching:      machines.Caching(p.OSDisk),
			DiskSizeGB:   machines.Optional(p.OSDisk.SizeGB),
			ManagedDisk:  &armcompute.VirtualMachineScaleSetManagedDiskParameters{StorageAccountType: p.StorageType(p.OSDisk)},
		},
	}
	for _, disk := range p.DataDisks {
		profile.DataDisks = append(profile.DataDisks, &armcompute.VirtualMachineScaleSetDataDisk{
			Lun:          &disk.LUN,
			CreateOption: new(armcompute.DiskCreateOptionTypesEmpty),
			Caching:      machines.Caching(disk.Disk),
			DiskSizeGB:   &disk.SizeGB,
			ManagedDisk:  &armcompute.VirtualMachineScaleSetManagedDiskParameters{StorageAccountType: p.StorageType(disk.Disk)},
		})
	}
	return profile
}

// update merges want into set. What the cloud provider has added, such as
// backend pools, stays; what can only come from the spec goes when it leaves it.
func update(set *armcompute.VirtualMachineScaleSet, want armcompute.VirtualMachineScaleSet) error {
	if set.Properties != nil && set.Properties.VirtualMachineProfile != nil {
		live, wanted := set.Properties.VirtualMachineProfile.StorageProfile, want.Properties.VirtualMachineProfile.StorageProfile
		live.DataDisks = live.DataDisks[:min(len(live.DataDisks), len(wanted.DataDisks))]
	}
	if set.Identity != nil && *set.Identity.Type == armcompute.ResourceIdentityTypeUserAssigned {
		dropIdentities(set.Identity, want.Identity)
	}
	return azure.Merge(set, want)
}

func dropIdentities(live, want *armcompute.VirtualMachineScaleSetIdentity) {
	if want == nil {
		*live = armcompute.VirtualMachineScaleSetIdentity{Type: new(armcompute.ResourceIdentityTypeNone)}
		return
	}
	wanted := slices.Collect(maps.Keys(want.UserAssignedIdentities))
	maps.DeleteFunc(live.UserAssignedIdentities, func(id string, _ *armcompute.UserAssignedIdentitiesValue) bool {
		return !slices.ContainsFunc(wanted, func(w string) bool { return strings.EqualFold(w, id) })
	})
}
