package overlay

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/giantswarm/microerror"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// boot starts a new machine, and makes the disks that a VM asks for.
func (o *Overlay) boot(e *entry) {
	vm := e.after
	vm.set("properties.vmId", o.guid())
	vm.set("properties.timeCreated", o.config.Now().UTC().Format(time.RFC3339))
	e.power = running
	o.moves = append(o.moves, Move{Machine: o.machine(e.id, vm), Created: true})
	if isInstance(e.id) {
		return // Its disks are no resources.
	}
	for _, use := range disksOf(vm) {
		if use.text("createOption") == "Attach" || use.part("diffDiskSettings") != nil {
			continue
		}
		id := e.id.GroupID().Resource(model.Disks, use.text("name"))
		use.set("managedDisk.id", string(id))
		disk := document{"location": vm["location"], "tags": vm["tags"]}
		disk.set("sku.name", use.at("managedDisk.storageAccountType"))
		disk.set("properties.diskSizeGB", use["diskSizeGB"])
		o.store(o.enter(id, nil), disk)
	}
}

// completeCompute gives a VM or a scale set the principal of its system-assigned
// identity, and removes the protected settings of extensions, which Azure never returns.
func (o *Overlay) completeCompute(resource document) {
	if !strings.Contains(resource.text("identity.type"), "SystemAssigned") {
		delete(resource.part("identity"), "principalId")
	} else if resource.text("identity.principalId") == "" {
		resource.set("identity.principalId", o.standIn(o.guid()))
	}
	for _, extension := range append(resource.items("properties.virtualMachineProfile.extensionProfile.extensions"), resource) {
		delete(extension.part("properties"), "protectedSettings")
	}
}

func disksOf(vm document) []document {
	disks := vm.items("properties.storageProfile.dataDisks")
	if os := vm.part("properties.storageProfile.osDisk"); os != nil {
		disks = append(disks, os)
	}
	return disks
}

// partsOf returns the disks and NICs that go with a VM.
func partsOf(id model.ID, vm document) (parts []model.ID) {
	if !isRoot(id, model.VirtualMachines) {
		return nil
	}
	for _, disk := range disksOf(vm) {
		if id := disk.part("managedDisk").id(); id != "" && disk.text("deleteOption") == "Delete" {
			parts = append(parts, id)
		}
	}
	for _, nic := range vm.items("properties.networkProfile.networkInterfaces") {
		if nic.text("properties.deleteOption") == "Delete" {
			parts = append(parts, nic.id())
		}
	}
	return parts
}

// scaleOut makes instances from a Uniform set's model until it has its capacity.
func (o *Overlay) scaleOut(set *entry) {
	// Azure chooses an instance's number. These are far above any that it has chosen.
	const firstNumber = 1 << 30
	profile := set.after.part("properties.virtualMachineProfile")
	for range set.after.number("sku.capacity") - len(o.members(set.id.Children(instances))) {
		number := firstNumber + len(o.order)
		instance := document{"instanceId": strconv.Itoa(number)}
		instance.set("properties.osProfile.computerName", profile.text("osProfile.computerNamePrefix")+strconv.FormatInt(int64(number), 36))
		instance.set("properties.hardwareProfile.vmSize", set.after.at("sku.name"))
		instance.set("properties.storageProfile.imageReference", profile.at("storageProfile.imageReference"))
		instance.set("properties.storageProfile.osDisk.diskSizeGB", profile.at("storageProfile.osDisk.diskSizeGB"))
		o.store(o.enter(set.id.Child(instances, strconv.Itoa(number)), nil), instance)
	}
}

func (b backend) act(ctx context.Context, id model.ID, action string, body document) (document, error) {
	e, err := b.load(ctx, id)
	if err != nil {
		return nil, err
	} else if e.after == nil {
		return nil, errMissing
	}
	switch action {
	case "start":
		return document{}, b.switchTo(ctx, e, running)
	case "deallocate":
		return document{}, b.switchTo(ctx, e, "deallocated")
	case "powerOff":
		return document{}, b.switchTo(ctx, e, "stopped")
	case "delete":
		b.scaleIn(e, body)
		return document{}, nil
	case "attachDetachDataDisks":
		detachDisks(e, body)
		return document{}, nil
	case "runCommand":
		on, result := b.machine(id, e.after), document{}
		fellows := slices.DeleteFunc(b.machines(objectOf(on.Owner)), func(m Machine) bool { return m.Owner != on.Owner })
		result.setItems("value", []document{{"message": "[stdout]\n" + b.config.Script(on, fellows) + "\n[stderr]\n"}})
		return result, nil
	}
	return nil, microerror.Mask(fmt.Errorf("a dry run cannot %s %s", action, id.Describe()))
}

func (b backend) switchTo(ctx context.Context, e *entry, power string) error {
	if e.power == "" {
		view, err := b.view(ctx, e.id)
		if err != nil {
			return err
		}
		e.formerPower = powerOf(view)
	}
	e.power = power
	return nil
}

// detachDisks takes data disks off an instance.
func detachDisks(instance *entry, request document) {
	const path = "properties.storageProfile.dataDisks"
	instance.after = instance.after.clone()
	instance.after.setItems(path, slices.DeleteFunc(instance.after.items(path), func(disk document) bool {
		return slices.ContainsFunc(request.items("dataDisksToDetach"), func(leaving document) bool {
			return disk.part("managedDisk").id().Equal(model.ID(leaving.text("diskId")))
		})
	}))
}

// scaleIn deletes instances of a Uniform set, which lowers its capacity.
func (o *Overlay) scaleIn(set *entry, request document) {
	numbers, _ := request["instanceIds"].([]any)
	set.after = set.after.clone()
	for _, number := range numbers {
		if e := o.entries[set.id.Child(instances, fmt.Sprint(number)).Key()]; e != nil && e.after != nil {
			o.remove(e)
			set.after.set("sku.capacity", float64(set.after.number("sku.capacity")-1))
		}
	}
}
