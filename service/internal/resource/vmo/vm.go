package vmo

import (
	"context"
	"maps"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/machine"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/vm"
)

func (f *vmSet) vmID(name string) model.ID { return f.group.Placement.ID(model.VirtualMachines, name) }

func (f *vmSet) ensureNICs(ctx context.Context, name string) error {
	errs := make([]error, len(f.spec.NICs()))
	for i := range errs {
		ref := model.Ref{ID: vm.NIC(vm.WorkerNIC(f.vmID(name)), i)}
		_, errs[i] = azure.Own(ctx, f.group.Azure, ref, f.group.Spec.Tags, func(nic *armnetwork.Interface) error { return f.spec.UpdateNIC(nic, i) })
	}
	return chain.Join(errs...)
}

// createVM leaves a VM that exists as it is: its hash must stay that of what it booted from.
func (f *vmSet) createVM(ctx context.Context, name, zone string) error {
	p := f.group
	tags := model.Tags{vm.HashTag: p.Spec.Hash()}
	maps.Copy(tags, p.Spec.Tags)
	_, err := azure.Ensure(ctx, p.Azure, f.vmID(name), func(has *armcompute.VirtualMachine) error {
		switch live := azure.ResourceOf(has); {
		case live.ID == "":
			*has = f.spec.WorkerVM(f.vmID(name), f.observed.Set, zone)
			has.Location, has.Tags = &p.Placement.Location, p.Azure.Tags(tags)
			if name := p.Placement.EdgeZone; name != "" {
				has.ExtendedLocation = &armcompute.ExtendedLocation{Name: &name, Type: new(armcompute.ExtendedLocationTypesEdgeZone)}
			}
		case !p.Azure.Owns(live):
			return azure.Foreign(live)
		}
		return nil
	})
	return err
}

// ensureExtensions gives the VMs that were made from the spec its extensions.
func (f *vmSet) ensureExtensions(ctx context.Context) error {
	p := f.group
	if p.SpecError != nil {
		return nil
	}
	var errs []error
	for i, w := range f.observed.Workers {
		if len(errs) == batch || w.Power != "running" || w.Deleting() || f.vms[i].Adopted() || p.Spec.WhyOutdated(w.Hash) != "" {
			continue
		}
		if err := machine.EnsureExtensions(ctx, p.Azure, f.live[i], p.Spec.Extensions); err != nil {
			errs = append(errs, err)
		}
	}
	return chain.Join(errs...)
}
