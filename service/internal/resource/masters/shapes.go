package masters

import (
	"cmp"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	"github.com/azure-operator/azure-operator/service/internal/machines"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// Azure gives larger disks more IOPS, which etcd needs more than room.
const defaultEtcdDiskGB = 256

func (b *builder) emptyDisk(m master) *armcompute.Disk {
	disk := &armcompute.Disk{
		SKU: &armcompute.DiskSKU{Name: new(armcompute.DiskStorageAccountTypes(*b.profile.StorageType(b.in.spec.EtcdDisk)))},
		Properties: &armcompute.DiskProperties{
			CreationData: &armcompute.CreationData{CreateOption: new(armcompute.DiskCreateOptionEmpty)},
			DiskSizeGB:   new(cmp.Or(b.in.spec.EtcdDisk.SizeGB, defaultEtcdDiskGB)),
		},
	}
	if len(b.zones) > 0 {
		disk.Zones = []*string{&b.zones[m.Index%len(b.zones)]}
	}
	return disk
}

func (b *builder) vm(m master, zones []*string, customData *string) armcompute.VirtualMachine {
	p, identities := b.profile, b.in.spec.Identities
	if len(identities) == 0 {
		identities = []model.ID{b.identity}
	}
	return armcompute.VirtualMachine{
		Zones: zones,
		Plan:  p.Plan(),
		Identity: &armcompute.VirtualMachineIdentity{
			Type: new(armcompute.ResourceIdentityTypeUserAssigned), UserAssignedIdentities: machines.UserAssigned(identities),
		},
		Properties: &armcompute.VirtualMachineProperties{
			VirtualMachineScaleSet: &armcompute.SubResource{ID: b.in.seen.ID().Ptr()},
			HardwareProfile:        &armcompute.HardwareProfile{VMSize: new(armcompute.VirtualMachineSizeTypes(p.SKU.Name))},
			DiagnosticsProfile:     p.Diagnostics(),
			OSProfile: &armcompute.OSProfile{
				ComputerName: new(m.name()), AdminUsername: new(machines.AdminUser), LinuxConfiguration: p.Linux(), CustomData: customData,
			},
			NetworkProfile: &armcompute.NetworkProfile{NetworkInterfaces: []*armcompute.NetworkInterfaceReference{{
				ID:         m.NIC.Ptr(),
				Properties: &armcompute.NetworkInterfaceReferenceProperties{Primary: new(true), DeleteOption: new(armcompute.DeleteOptionsDetach)},
			}}},
			StorageProfile: &armcompute.StorageProfile{
				ImageReference: p.ImageReference(),
				OSDisk: &armcompute.OSDisk{
					Name:         new(m.name() + "_OSDisk"),
					CreateOption: new(armcompute.DiskCreateOptionTypesFromImage),
					DeleteOption: new(armcompute.DiskDeleteOptionTypesDelete),
					Caching:      machines.Caching(p.OSDisk),
					DiskSizeGB:   machines.Optional(p.OSDisk.SizeGB),
					ManagedDisk:  &armcompute.ManagedDiskParameters{StorageAccountType: p.StorageType(p.OSDisk)},
				},
				DataDisks: []*armcompute.DataDisk{{
					Lun:          new(int32(0)),
					CreateOption: new(armcompute.DiskCreateOptionTypesAttach),
					DeleteOption: new(armcompute.DiskDeleteOptionTypesDetach),
					Caching:      machines.Caching(b.in.spec.EtcdDisk),
					ManagedDisk:  &armcompute.ManagedDiskParameters{ID: m.EtcdDisk.Ptr()},
				}},
			},
		},
	}
}
