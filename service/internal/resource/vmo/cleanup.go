package vmo

import (
	"context"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
	"github.com/azure-operator/azure-operator/service/internal/vm"
)

// CleanUp returns the second phase. It also completes new VMs with their extensions.
func CleanUp(deps *scope.Deps) chain.Resource[*scope.NodeGroup] {
	return chain.NewResource("vmocleanup", func(ctx context.Context, p *scope.NodeGroup) error {
		observed, _ := p.VMs.Lookup()
		f, flexible := observed.(*vmSet)
		if !flexible {
			return nil
		}
		if f.growing { // Listing all NICs and disks can wait for the last batch.
			return f.ensureExtensions(ctx)
		}
		nics, errNICs := f.pruneParts(ctx, model.NetworkInterfaces)
		disks, errDisks := f.pruneParts(ctx, model.Disks)
		return chain.Join(f.pruneSets(ctx, deps), errNICs, errDisks, f.ensureExtensions(ctx),
			retag(ctx, p, nics, putTags[armnetwork.Interface]), retag(ctx, p, disks, azure.PatchTags))
	}, deleteAll)
}

// pruneSets deletes the empty VMOs that are not wanted. One leaves the record only once it is gone.
func (f *vmSet) pruneSets(ctx context.Context, deps *scope.Deps) error {
	p := f.group
	if !f.observed.Current {
		return nil // With a spec that cannot be followed, the user may yet go back.
	}
	var errs []error
	kept := slices.DeleteFunc(p.Record().NodeGroup.VMOs, func(id model.ID) bool {
		if id.Equal(f.observed.Set) || slices.ContainsFunc(f.occupied, id.Equal) {
			return false
		}
		err := azure.DeleteOwned(ctx, p.Azure, id)
		errs = append(errs, err)
		return err == nil
	})
	return chain.Join(append(errs, deps.SaveGroup(ctx, p, func(r *state.NodeGroup) { r.VMOs = kept }))...)
}

// pruneParts deletes the NICs or disks that have no VM, and returns the others.
// Azure deletes them with their VM, unless its creation never got that far.
func (f *vmSet) pruneParts(ctx context.Context, t model.Type) (kept []azure.Resource, err error) {
	parts, err := owned(ctx, f.group, t)
	errs := []error{err}
	for _, part := range parts {
		vm, named := vmOf(f.group, part)
		switch {
		case !named || slices.Contains(f.adding, vm):
		case slices.ContainsFunc(f.observed.Workers, func(w scope.Worker) bool { return w.ComputerName == vm }):
			kept = append(kept, part)
		default:
			// A VM that someone has taken out of its VMO, or stripped of our tags, keeps its parts.
			_, err := azure.Get[azure.Resource](ctx, f.group.Azure, f.group.Placement.ID(model.VirtualMachines, vm))
			if azure.IsNotFound(err) {
				err = azure.DeleteOwned(ctx, f.group.Azure, part.ID)
			}
			errs = append(errs, err)
		}
	}
	return kept, chain.Join(errs...)
}

// deleteAll finds what a Flexible group has by its tags, and so needs neither spec nor record.
func deleteAll(ctx context.Context, p *scope.NodeGroup) error {
	if err := azure.DeleteAll(ctx, p.Azure, model.VirtualMachines, p.Azure.Owns); err != nil {
		return err
	}
	part := func(r azure.Resource) bool {
		_, named := vmOf(p, r)
		return named && p.Azure.Owns(r)
	}
	return chain.Join(
		azure.DeleteAll(ctx, p.Azure, model.ScaleSets, func(set azure.Resource) bool { return p.Azure.Owns(set) && isVMO(p, set) }),
		azure.DeleteAll(ctx, p.Azure, model.NetworkInterfaces, part),
		azure.DeleteAll(ctx, p.Azure, model.Disks, part),
	)
}

// vmOf names the VM for which a NIC or disk was made. A volume that was only
// attached to one has another kind of name, whatever its tags.
func vmOf(p *scope.NodeGroup, part azure.Resource) (name string, ok bool) {
	if part.Adopted() {
		return strings.ToLower(part.Tag(model.VMTag)), true
	}
	name, _, ok = strings.Cut(strings.ToLower(part.ID.Name()), vm.PartSeparator)
	return name, ok && strings.HasPrefix(name, p.Object.GetName()+"-")
}
