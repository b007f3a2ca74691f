package compute

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/arm"
)

// Admit implements arm.Admitter.
func (vm *VM) Admit(c *arm.Cloud) error {
	p, old := &vm.Properties, arm.Find[*VM](c, vm.ID)
	if old != nil {
		vm.inherit(c, old)
	}
	p.VMID, p.TimeCreated = vm.UID, vm.Created.UTC()
	arm.Default(&p.OS.ComputerName, vm.Name)

	t, err := vm.resolve(old)
	if err != nil {
		return err
	}
	if err := cmp.Or(vm.CheckZones(vm.Zones, 1), p.admit(c, t, p.OS.ComputerName), vm.Identity.admit(c, &vm.Envelope), p.Network.Interfaces.Admit(c, &vm.Envelope)); err != nil {
		return err
	}
	if err := cmp.Or(t.size.checkNICs(len(p.Network.Interfaces), p.Network.Interfaces.Accelerated(c)), vm.admitDisks(c, t)); err != nil {
		return err
	}
	vm.size, p.Hardware.Size, vm.reservation = t.size, t.size.name, p.Reservation.idFor(c, t.size, zoneOf(vm.Zones))
	if old != nil {
		vm.detaching = old.detaching.after(old.Properties.Storage.DataDisks, p.Storage.DataDisks)
		return cmp.Or(vm.admitChange(old), vm.admitChangeWhileAllocated(old), vm.Preflight(c, nil))
	}
	vm.machine = &machine{provider: vm.provider, size: t.size, image: t.image, state: starting}
	return cmp.Or(vm.provider.checkTerms(vm.ID, vm.Plan), vm.admitMembership(c), vm.admitAvailabilitySet(c), vm.Preflight(c, nil))
}

// resolve looks the size and the image up. A VM that exists has its OS disk, and needs the image no more.
func (vm *VM) resolve(old *VM) (target, error) {
	p := &vm.Properties
	t := target{Envelope: &vm.Envelope, provider: vm.provider, zones: vm.Zones, ultraSSD: isTrue(p.Capabilities.UltraSSD)}
	var sizeErr, imageErr error
	t.size, sizeErr = findSize(p.Hardware.Size, t.Envelope, t.zones)
	if old == nil {
		t.image, imageErr = p.Storage.Image.resolve(vm.provider, t.Envelope, vm.Plan)
	} else {
		t.image, imageErr = old.machine.image, cmp.Or(unchanged("imageReference", old.Properties.Storage.Image, p.Storage.Image), unchanged("plan", old.Plan, vm.Plan))
	}
	return t, cmp.Or(sizeErr, imageErr)
}

// inherit keeps what an update leaves out.
func (vm *VM) inherit(c *arm.Cloud, old *VM) {
	p := &vm.Properties
	vm.machine, vm.faultDomain = old.machine, old.faultDomain
	vm.Identity.inherit(old.Identity)
	rest := *p
	rest.Storage = storageProfile{}
	if vm.onlyDataDisks = p.Storage.onlyDataDisks() && reflect.ValueOf(rest).IsZero(); vm.onlyDataDisks {
		dataDisks := p.Storage.DataDisks
		*p, vm.Zones, vm.Plan = *clone(&old.Properties), old.Zones, old.Plan
		p.Storage.DataDisks = dataDisks
		viewDisks(c, &p.Storage.OSDisk)
		if vm.Tags == nil {
			vm.Tags = old.Tags
		}
	}
	arm.Default(&p.Capabilities, old.Properties.Capabilities)
	p.inherit(&old.Properties.settings)
	vm.keepDiskSettings(old)
}

func (vm *VM) admitChange(old *VM) error {
	p, was := &vm.Properties, &old.Properties
	if p.OS.CustomData != was.OS.CustomData {
		return arm.Immutable("osProfile.customData")
	}
	var ephemeralErr error
	if os := was.Storage.OSDisk; os.Ephemeral != nil && vm.size == old.size {
		ephemeralErr = cmp.Or(unchanged("osDisk.diffDiskSettings.placement", os.Ephemeral, p.Storage.OSDisk.Ephemeral), unchanged("osDisk.diskSizeGB", os.SizeGB, p.Storage.OSDisk.SizeGB))
	}
	return cmp.Or(
		p.admitChange(&was.settings), ephemeralErr,
		unchanged("osProfile.computerName", was.OS.ComputerName, p.OS.ComputerName),
		unchanged("linuxConfiguration.ssh.publicKeys", was.OS.Linux.SSH, p.OS.Linux.SSH),
		unchanged("osDisk.name", was.Storage.OSDisk.Name, p.Storage.OSDisk.Name),
		unchanged("zones", zoneOf(old.Zones), zoneOf(vm.Zones)),
		unchanged("virtualMachineScaleSet", was.ScaleSet, p.ScaleSet),
		unchanged("availabilitySet.id", was.AvailabilitySet, p.AvailabilitySet),
		unchanged("platformFaultDomain", was.FaultDomain, p.FaultDomain),
	)
}

func (vm *VM) admitChangeWhileAllocated(old *VM) error {
	p, was := &vm.Properties, &old.Properties
	switch {
	case vm.machine.state == deallocated:
		return nil
	case !slices.Equal(was.Network.Interfaces.IDs(), p.Network.Interfaces.IDs()):
		return arm.Invalid("AddingOrDeletingNetworkInterfacesOnARunningVirtualMachineNotSupported", "The network interfaces of %s can be changed only while it is deallocated.", vm.Name)
	case isTrue(was.Security.EncryptionAtHost) != isTrue(p.Security.EncryptionAtHost):
		return notDeallocated("securityProfile.encryptionAtHost")
	case was.Security.Type != p.Security.Type:
		return notDeallocated("securityProfile.securityType")
	case was.Storage.Controller != "" && was.Storage.Controller != p.Storage.Controller:
		return notDeallocated("diskControllerType")
	case isTrue(was.Capabilities.UltraSSD) != isTrue(p.Capabilities.UltraSSD):
		return notDeallocated("additionalCapabilities.ultraSSDEnabled")
	case p.Reservation.needsDeallocation(was.Reservation, vm.Zones):
		return notDeallocated("capacityReservation")
	}
	return nil
}

// admitMembership places a new VM in its Flexible scale set.
func (vm *VM) admitMembership(c *arm.Cloud) error {
	link, wanted := vm.Properties.ScaleSet, vm.Properties.FaultDomain
	if link == nil {
		if wanted != nil {
			return invalidParameter("platformFaultDomain", "Only a VM in a scale set has a fault domain.")
		}
		return nil
	}
	set := arm.Find[*ScaleSet](c, link.ID)
	switch {
	case set == nil || c.State(set.ID) == arm.Deleting:
		return arm.NotFound(link.ID)
	case set.Properties.Mode != flexible:
		return notAllowed("A VM can only be added to a scale set in Flexible orchestration mode.")
	case set.Location != vm.Location || !arm.Within(vm.ID, arm.ParseID(set.ID).Parent):
		return arm.Invalid("BadRequest", "A VM must be in the region and resource group of its scale set.")
	case len(set.Zones)+len(vm.Zones) > 0 && !slices.Contains(set.Zones, zoneOf(vm.Zones)):
		return arm.Invalid("BadRequest", "The VM's zone, '%s', is not among those of its scale set, %v.", zoneOf(vm.Zones), set.Zones)
	case wanted != nil && (set.Properties.FaultDomains == 1 || *wanted < 0 || *wanted >= set.Properties.FaultDomains):
		return invalidParameter("platformFaultDomain", "The fault domain must be below the scale set's count, which must be above 1.")
	}
	link.ID = set.ID
	vm.faultDomain = *cmp.Or(wanted, new(len(c.Referrers(set.ID))%set.Properties.FaultDomains))
	return arm.CheckEdgeZone(&vm.Envelope, &set.Envelope)
}
