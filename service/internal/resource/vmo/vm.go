package vmo

import (
	"context"
	"fmt"
	"maps"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/machines"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// partSeparator ends a VM's name in those of its NIC and disks. No VM's name holds it.
const partSeparator = "_"

func (f *vmSet) nic(vm string) model.ID {
	return f.pool.Placement.ID(model.NetworkInterfaces, vm+partSeparator+"nic")
}

func (f *vmSet) ensureNIC(ctx context.Context, vm string) error {
	a := f.spec.Attachment
	address := &armnetwork.InterfaceIPConfigurationPropertiesFormat{
		Primary: new(true), PrivateIPAllocationMethod: new(armnetwork.IPAllocationMethodDynamic), Subnet: &armnetwork.Subnet{ID: a.Subnet.Ptr()},
	}
	if a.Outbound.Pool != "" {
		address.LoadBalancerBackendAddressPools = []*armnetwork.BackendAddressPool{{ID: a.Outbound.Pool.Ptr()}}
	}
	nic := &armnetwork.InterfacePropertiesFormat{
		EnableAcceleratedNetworking: &f.spec.AcceleratedNetworking,
		// A pod network that routes, where a user brings one, sends from pods' addresses.
		EnableIPForwarding: new(true),
		IPConfigurations:   []*armnetwork.InterfaceIPConfiguration{{Name: new("ipconfig"), Properties: address}},
	}
	if a.SecurityGroup != "" {
		nic.NetworkSecurityGroup = &armnetwork.SecurityGroup{ID: a.SecurityGroup.Ptr()}
	}
	_, err := azure.Own(ctx, f.pool.Azure, model.Ref{ID: f.nic(vm)}, f.pool.Spec.Tags, azure.With(armnetwork.Interface{Properties: nic}))
	return err
}

// createVM leaves a VM that exists as it is: its hash must stay that of what it booted from.
func (f *vmSet) createVM(ctx context.Context, name, zone string) error {
	p := f.pool
	tags := model.Tags{machines.HashTag: p.Spec.Hash()}
	maps.Copy(tags, p.Spec.Tags)
	_, err := azure.Ensure(ctx, p.Azure, p.Placement.ID(model.VirtualMachines, name), func(vm *armcompute.VirtualMachine) error {
		switch live := azure.ResourceOf(vm); {
		case live.ID == "":
			*vm = f.vm(name, zone)
			vm.Location, vm.Tags = &p.Placement.Location, p.Azure.Tags(tags)
		case !p.Azure.Owns(live):
			return azure.Foreign(live)
		}
		return nil
	})
	return err
}

func (f *vmSet) vm(name, zone string) armcompute.VirtualMachine {
	b := f.spec
	vm := armcompute.VirtualMachine{Plan: b.Plan(), Properties: &armcompute.VirtualMachineProperties{
		VirtualMachineScaleSet: &armcompute.SubResource{ID: f.observed.Set.Ptr()},
		HardwareProfile:        &armcompute.HardwareProfile{VMSize: new(armcompute.VirtualMachineSizeTypes(b.SKU.Name))},
		DiagnosticsProfile:     b.Diagnostics(),
		StorageProfile:         storage(b.Profile, name),
		OSProfile: &armcompute.OSProfile{
			ComputerName: &name, AdminUsername: new(machines.AdminUser), LinuxConfiguration: b.Linux(), CustomData: new(machines.CustomData(b.BootstrapData)),
		},
		NetworkProfile: &armcompute.NetworkProfile{NetworkInterfaces: []*armcompute.NetworkInterfaceReference{{
			ID:         f.nic(name).Ptr(),
			Properties: &armcompute.NetworkInterfaceReferenceProperties{Primary: new(true), DeleteOption: new(armcompute.DeleteOptionsDelete)},
		}}},
	}}
	vm.Properties.Priority, vm.Properties.EvictionPolicy, vm.Properties.BillingProfile = b.Priority()
	if zone != "" {
		vm.Zones = []*string{&zone}
	}
	if len(b.Identities) > 0 {
		vm.Identity = &armcompute.VirtualMachineIdentity{
			Type: new(armcompute.ResourceIdentityTypeUserAssigned), UserAssignedIdentities: machines.UserAssigned(b.Identities),
		}
	}
	return vm
}

func storage(p machines.Profile, vm string) *armcompute.StorageProfile {
	profile := &armcompute.StorageProfile{
		ImageReference: p.ImageReference(),
		OSDisk: &armcompute.OSDisk{
			Name:         new(vm + partSeparator + "OSDisk"),
			CreateOption: new(armcompute.DiskCreateOptionTypesFromImage),
			DeleteOption: new(armcompute.DiskDeleteOptionTypesDelete),
			Caching:      machines.Caching(p.OSDisk),
			DiskSizeGB:   machines.Optional(p.OSDisk.SizeGB),
			ManagedDisk:  &armcompute.ManagedDiskParameters{StorageAccountType: p.StorageType(p.OSDisk)},
		},
	}
	for _, disk := range p.DataDisks {
		profile.DataDisks = append(profile.DataDisks, &armcompute.DataDisk{
			Name:         new(fmt.Sprintf("%s%slun%d", vm, partSeparator, disk.LUN)),
			Lun:          &disk.LUN,
			CreateOption: new(armcompute.DiskCreateOptionTypesEmpty),
			DeleteOption: new(armcompute.DiskDeleteOptionTypesDelete),
			Caching:      machines.Caching(disk.Disk),
			DiskSizeGB:   &disk.SizeGB,
			ManagedDisk:  &armcompute.ManagedDiskParameters{StorageAccountType: p.StorageType(disk.Disk)},
		})
	}
	return profile
}
