package vm

import (
	"cmp"
	"net/netip"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"k8s.io/utils/ptr"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// Azure gives larger disks more IOPS, which etcd needs more than room.
const defaultEtcdDiskGB = 256

// Master is what a master's VM needs beyond its Spec.
type Master struct {
	model.Master
	// Set is the masters' FlexibleSet.
	Set model.ID
	// Zones are those of the etcd disk, which the VM must share.
	Zones []*string
	// Etcd is what the manifest asks of the etcd disk.
	Etcd model.Disk
	// DefaultIdentity is used unless the Spec names identities.
	DefaultIdentity model.ID
}

// MasterVM returns a master's VM, whose NIC and etcd disk outlive it. It goes into a
// deployment, so its custom data passes through secret, which is azure.Template.Secret.
func (s Spec) MasterVM(m Master, secret func(string) *string) armcompute.VirtualMachine {
	if len(s.Identities) == 0 {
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
func (s Spec) EtcdDisk(etcd model.Disk, zone string, snapshot model.ID) *armcompute.Disk {
	disk := &armcompute.Disk{
		SKU: &armcompute.DiskSKU{Name: new(armcompute.DiskStorageAccountTypes(s.storageType(etcd)))},
		Properties: &armcompute.DiskProperties{
			CreationData: &armcompute.CreationData{CreateOption: new(armcompute.DiskCreateOptionEmpty)},
			DiskSizeGB:   new(cmp.Or(etcd.SizeGB, defaultEtcdDiskGB)),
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

// UpdateMasterNIC makes nic, which is empty if there is none yet, a master's. Azure picks
// its address, since others may use the subnet too, and the next call makes that static,
// since etcd's peers know each other by it. A new NIC gets formerAddress, unless that is empty.
// It reads only the Spec's Machine and Attachment.
func (s Spec) UpdateMasterNIC(nic *armnetwork.Interface, apiPool model.ID, formerAddress string) error {
	want := s.nic()
	config := want.IPConfigurations[0].Properties
	config.LoadBalancerBackendAddressPools = slices.Insert(config.LoadBalancerBackendAddressPools, 0, &armnetwork.BackendAddressPool{ID: apiPool.Ptr()})
	if nic.ID != nil {
		// The NIC of a running control plane is not rewritten for a default that no manifest asks for.
		want.EnableIPForwarding = nil
	} else if formerAddress != "" {
		config.PrivateIPAddress = &formerAddress
	}
	config.PrivateIPAllocationMethod = new(armnetwork.IPAllocationMethodDynamic)
	if address, _ := Address(nic); address.IsValid() || config.PrivateIPAddress != nil {
		config.PrivateIPAllocationMethod = new(armnetwork.IPAllocationMethodStatic)
	}
	return azure.Merge(nic, armnetwork.Interface{Properties: want})
}

// Address returns a NIC's private address, which is invalid if it has none, and whether it has a static one.
func Address(nic *armnetwork.Interface) (address netip.Addr, static bool) {
	if nic.Properties == nil || len(nic.Properties.IPConfigurations) == 0 || nic.Properties.IPConfigurations[0].Properties == nil {
		return netip.Addr{}, false
	}
	config := nic.Properties.IPConfigurations[0].Properties
	address, err := netip.ParseAddr(ptr.Deref(config.PrivateIPAddress, ""))
	return address, err == nil && ptr.Deref(config.PrivateIPAllocationMethod, "") == armnetwork.IPAllocationMethodStatic
}
