package vm

import (
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"k8s.io/utils/ptr"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// CheckZones returns a stall unless the size is offered in all the zones. field is where the manifest lists them.
func CheckZones(field string, zones []string, size azure.Size) error {
	for _, zone := range zones {
		if !slices.Contains(size.Zones, zone) {
			return chain.Stalled(reason.UnknownZone, "%s: %s is not offered in zone %s of this region: choose from %q, or another vmSize",
				field, size.Name, zone, size.Zones)
		}
	}
	return nil
}

// CheckUniformChange returns a stall that names each field whose change Azure would refuse on the group's existing set.
func (s Spec) CheckUniformChange(set *armcompute.VirtualMachineScaleSet, group model.NodeGroup) error {
	group.Machine = s.Machine
	group.OSDisk.StorageType = s.uniformOSDiskType(set)
	var messages []string
	for _, refused := range fixedSettings(set).RefusedChanges(group) {
		messages = append(messages, refused.Path+": "+refused.Message)
	}
	if len(messages) == 0 {
		return nil
	}
	return chain.Stalled(reason.ImmutableField, "%s", strings.Join(messages, "; "))
}

// fixedSettings reads back the settings that a Uniform set cannot change.
func fixedSettings(set *armcompute.VirtualMachineScaleSet) model.NodeGroup {
	profile := profileOf(set)
	image, plan := profile.StorageProfile.ImageReference, ptr.Deref(set.Plan, armcompute.Plan{})
	group := model.NodeGroup{Zones: azure.Strings(set.Zones), FaultDomains: ptr.Deref(set.Properties.PlatformFaultDomainCount, 0)}
	group.OSDisk.StorageType = osDiskTypeOf(set)
	group.Image = model.Image{
		ID:          ptr.Deref(image.ID, ""),
		CommunityID: ptr.Deref(image.CommunityGalleryImageID, ""),
		Marketplace: model.Product{Publisher: ptr.Deref(image.Publisher, "")},
		Plan:        model.Product{Publisher: ptr.Deref(plan.Publisher, ""), Offer: ptr.Deref(plan.Product, ""), SKU: ptr.Deref(plan.Name, "")},
	}
	if ptr.Deref(profile.Priority, "") == armcompute.VirtualMachinePriorityTypesSpot {
		group.Spot = model.Spot{
			Enabled:  true,
			Delete:   ptr.Deref(profile.EvictionPolicy, "") == armcompute.VirtualMachineEvictionPolicyTypesDelete,
			MaxPrice: max(0, ptr.Deref(ptr.Deref(profile.BillingProfile, armcompute.BillingProfile{}).MaxPrice, 0)),
		}
	}
	return group
}
