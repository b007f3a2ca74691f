package scaleset

import (
	"reflect"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"k8s.io/utils/ptr"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// checkChange returns a stall that names each field whose change Azure refuses on a Uniform set.
func checkChange(live *armcompute.VirtualMachineScaleSet, want armcompute.VirtualMachineScaleSet, pool model.NodeGroup) error {
	was, is := live.Properties.VirtualMachineProfile, want.Properties.VirtualMachineProfile
	var fields []string
	for field, changed := range map[string]bool{
		"spec.orchestrationMode":        pool.Flexible,
		"spec.platformFaultDomainCount": pool.FaultDomains != 0 && pool.FaultDomains != ptr.Deref(live.Properties.PlatformFaultDomainCount, 0),
		"spec.template.spotVMOptions":   spotOf(was) != spotOf(is),
		"the kind, publisher or plan of spec.template.image": !reflect.DeepEqual(live.Plan, want.Plan) ||
			originOf(was.StorageProfile.ImageReference) != originOf(is.StorageProfile.ImageReference),
		"spec.template.osDisk.managedDisk.storageAccountType, or the default that vmSize gives it,": osDiskTypeOf(live) != osDiskTypeOf(&want),
		"the MachinePool's spec.failureDomains, except by new zones,": slices.ContainsFunc(azure.Strings(live.Zones), func(zone string) bool {
			return !slices.Contains(pool.Zones, zone)
		}),
	} {
		if changed {
			fields = append(fields, field)
		}
	}
	if len(fields) == 0 {
		return nil
	}
	slices.Sort(fields)
	return chain.Stalled(reason.ImmutableField, "%s cannot change on a Uniform scale set: change it back, and move the workloads to a new pool",
		strings.Join(fields, " and "))
}

func spotOf(p *armcompute.VirtualMachineScaleSetVMProfile) model.Spot {
	if ptr.Deref(p.Priority, "") != armcompute.VirtualMachinePriorityTypesSpot {
		return model.Spot{}
	}
	return model.Spot{
		Enabled:  true,
		Delete:   ptr.Deref(p.EvictionPolicy, "") == armcompute.VirtualMachineEvictionPolicyTypesDelete,
		MaxPrice: max(0, ptr.Deref(ptr.Deref(p.BillingProfile, armcompute.BillingProfile{}).MaxPrice, 0)),
	}
}

// origin is where an image comes from.
type origin struct {
	community bool
	publisher string
}

func originOf(i *armcompute.ImageReference) origin {
	return origin{community: i.CommunityGalleryImageID != nil, publisher: strings.ToLower(ptr.Deref(i.Publisher, ""))}
}

// osDiskTypeOf returns "" for a set that is yet to be made.
func osDiskTypeOf(set *armcompute.VirtualMachineScaleSet) armcompute.StorageAccountTypes {
	if set.Properties == nil || set.Properties.VirtualMachineProfile == nil {
		return ""
	}
	return ptr.Deref(set.Properties.VirtualMachineProfile.StorageProfile.OSDisk.ManagedDisk.StorageAccountType, "")
}
