package vmo

import (
	"context"
	"maps"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/vm"
)

func (f *vmSet) vmID(name string) model.ID { return f.group.Placement.ID(model.VirtualMachines, name) }

func (f *vmSet) ensureNIC(ctx context.Context, name string) error {
	_, err := azure.Own(ctx, f.group.Azure, model.Ref{ID: vm.WorkerNIC(f.vmID(name))}, f.group.Spec.Tags, f.spec.UpdateWorkerNIC)
	return err
}

// createVM leaves a VM that exists as it is: its hash must stay that of what it booted from.
func (f *vmSet) createVM(ctx context.Context, name, zone string) error {
	p := f.group
	tags := model.Tags{vm.HashTag: p.Spec.Hash()}
	maps.Copy(tags, p.Spec.Tags)
	_, err := azure.Ensure(ctx, p.Azure, f.vmID(name), func(machine *armcompute.VirtualMachine) error {
		switch live := azure.ResourceOf(machine); {
		case live.ID == "":
			*machine = f.spec.WorkerVM(f.vmID(name), f.observed.Set, zone)
			machine.Location, machine.Tags = &p.Placement.Location, p.Azure.Tags(tags)
		case !p.Azure.Owns(live):
			return azure.Foreign(live)
		}
		return nil
	})
	return err
}
