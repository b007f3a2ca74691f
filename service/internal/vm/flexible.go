package vm

import (
	"fmt"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/to"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// PartSeparator ends a worker's name in those of its NIC and disks. No VM's name holds it.
const PartSeparator = "_"

// FlexibleSet returns a scale set without a VM profile, which spreads the masters
// or workers that join it: over zones if there are any, and else over faultDomains.
func FlexibleSet(zones []string, faultDomains int32) armcompute.VirtualMachineScaleSet {
	set := armcompute.VirtualMachineScaleSet{Properties: &armcompute.VirtualMachineScaleSetProperties{
		OrchestrationMode:        new(armcompute.OrchestrationModeFlexible),
		PlatformFaultDomainCount: &faultDomains,
		SinglePlacementGroup:     new(false),
	}}
	if len(zones) > 0 {
		set.Zones, set.Properties.PlatformFaultDomainCount = to.SliceOfPtrs(zones...), new(int32(1))
	}
	return set
}

// WorkerNIC returns the ID of the primary NIC of a VM in a Flexible group.
func WorkerNIC(vm model.ID) model.ID {
	return vm.GroupID().Resource(model.NetworkInterfaces, vm.Name()+PartSeparator+"nic")
}

// OSDisk returns the ID of the OS disk of a master, or of a VM in a Flexible group.
func OSDisk(vm model.ID) model.ID {
	return vm.GroupID().Resource(model.Disks, vm.Name()+PartSeparator+"OSDisk")
}

// DataDisk returns the ID of a disk that is made and deleted with a master's VM, or with one in a Flexible group.
func DataDisk(vm model.ID, lun int32) model.ID {
	return vm.GroupID().Resource(model.Disks, fmt.Sprintf("%s%slun%d", vm.Name(), PartSeparator, lun))
}

// WorkerVM returns a VM of a Flexible group, whose NICs and disks are deleted with it. zone may be empty.
func (s Spec) WorkerVM(id, set model.ID, zone string) armcompute.VirtualMachine {
	vm := s.member(id, set, WorkerNIC(id), armcompute.DeleteOptionsDelete)
	if zone != "" {
		vm.Zones = []*string{&zone}
	}
	return vm
}

// member returns a VM that joins a FlexibleSet.
func (s Spec) member(id, set, nic model.ID, nicOnDelete armcompute.DeleteOptions) armcompute.VirtualMachine {
	name := id.Name()
	p := convert[armcompute.VirtualMachineProperties](s.properties())
	p.VirtualMachineScaleSet = ifSet(set != "", armcompute.SubResource{ID: set.Ptr()})
	p.HardwareProfile = &armcompute.HardwareProfile{VMSize: new(armcompute.VirtualMachineSizeTypes(s.SKU.Name))}
	p.OSProfile.ComputerName = &name
	p.AdditionalCapabilities = s.capabilities()
	p.StorageProfile.DiskControllerType = ifSet(s.SKU.NVMe(), armcompute.DiskControllerTypesNVMe)
	p.NetworkProfile = &armcompute.NetworkProfile{}
	for i := range s.NICs() {
		p.NetworkProfile.NetworkInterfaces = append(p.NetworkProfile.NetworkInterfaces, &armcompute.NetworkInterfaceReference{
			ID:         NIC(nic, i).Ptr(),
			Properties: &armcompute.NetworkInterfaceReferenceProperties{Primary: new(i == 0), DeleteOption: &nicOnDelete},
		})
	}
	osDisk := p.StorageProfile.OSDisk
	osDisk.Name, osDisk.DeleteOption = new(OSDisk(id).Name()), new(armcompute.DiskDeleteOptionTypesDelete)
	for _, disk := range p.StorageProfile.DataDisks {
		disk.Name, disk.DeleteOption = new(DataDisk(id, *disk.Lun).Name()), new(armcompute.DiskDeleteOptionTypesDelete)
	}
	return armcompute.VirtualMachine{Plan: s.plan(), Identity: s.identity(), Properties: p}
}
