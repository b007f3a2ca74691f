package vm

import (
	"cmp"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// Azure gives larger disks more IOPS, which etcd needs more than room.
const defaultEtcdDiskGB = 256

// Master is what a master's VM needs beyond its Spec.
type Master struct {
	model.Master
	// Set is the masters' FlexibleSet, or empty for a VM that cannot be in it.
	Set model.ID
	// Zones are those of the etcd disk, which the VM must share.
	Zones []*string
	// Etcd is what the manifest asks of the etcd disk.
	Etcd model.Disk
	// DefaultIdentity is used unless the Spec names an identity.
	DefaultIdentity model.ID
}

// MasterVM returns a master's VM, whose NICs and etcd disk outlive it. It goes into a
// deployment, so its custom data passes through secret, which is azure.Template.Secret.
func (s Spec) MasterVM(m Master, secret func(string) *string) armcompute.VirtualMachine {
	if s.CloudIdentity() == "" {
		s.Identities = []model.ID{m.DefaultIdentity}
	}
	vm := s.member(m.VM, m.Set, m.NIC, armcompute.DeleteOptionsDetach)
	vm.Zones = m.Zones
	p := vm.Properties
	p.OSProfile.CustomData = secret(*p.OSProfile.CustomData)
	p.StorageProfile.DataDisks = append(p.StorageProfile.DataDisks, &armcompute.DataDisk{
		Lun:          new(int32(0)),
		CreateOption: new(armcompute.DiskCreateOptionTypesAttach),
		DeleteOption: new(armcompute.DiskDeleteOptionTypesDetach),
		Caching:      caching(m.Etcd),
		ManagedDisk:  &armcompute.ManagedDiskParameters{ID: m.EtcdDisk.Ptr()},
	})
	return vm
}

// UpdateMasterVM makes the changes that need no new machine, tags apart. It reads only the Spec's Machine.
func (s Spec) UpdateMasterVM(vm *armcompute.VirtualMachine) error {
	return azure.Merge(vm, armcompute.VirtualMachine{Properties: &armcompute.VirtualMachineProperties{DiagnosticsProfile: s.diagnostics()}})
}

// EtcdDisk returns a new etcd disk: a copy of snapshot, or else an empty one. zone may be empty.
// keys is the type of the disk's encryption set, or empty if that is not known.
func (s Spec) EtcdDisk(etcd model.Disk, zone string, snapshot model.ID, keys armcompute.DiskEncryptionSetType) *armcompute.Disk {
	disk := &armcompute.Disk{
		SKU: &armcompute.DiskSKU{Name: new(armcompute.DiskStorageAccountTypes(s.storageType(etcd)))},
		Properties: &armcompute.DiskProperties{
			CreationData: &armcompute.CreationData{CreateOption: new(armcompute.DiskCreateOptionEmpty)},
			DiskSizeGB:   new(cmp.Or(etcd.SizeGB, defaultEtcdDiskGB)),
			Encryption: ifSet(etcd.EncryptionSet != "", armcompute.Encryption{
				DiskEncryptionSetID: etcd.EncryptionSet.Ptr(),
				Type:                new(cmp.Or(armcompute.EncryptionType(keys), armcompute.EncryptionTypeEncryptionAtRestWithCustomerKey)),
			}),
		},
	}
	if snapshot != "" {
		// A copy has its snapshot's size, which may be more than the manifest now asks for.
		disk.Properties.DiskSizeGB = nil
		disk.Properties.CreationData = &armcompute.CreationData{CreateOption: new(armcompute.DiskCreateOptionCopy), SourceResourceID: snapshot.Ptr()}
	}
	if zone != "" {
		disk.Zones = []*string{&zone}
	}
	return disk
}
