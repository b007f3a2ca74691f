// Package scaleset keeps a pool's Uniform scale set, and offers its instances to the rollout.
package scaleset

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
	"github.com/azure-operator/azure-operator/service/internal/vm"
	"github.com/azure-operator/azure-operator/service/internal/volumes"
)

const (
	// bootstrapTag holds a digest of the custom data, which Azure never returns.
	bootstrapTag = model.TagPrefix + "bootstrap"
	// addedTag counts the machines that the operator has added to an autoscaled
	// set. It changes in the same write as the capacity, so the two always agree.
	addedTag = model.TagPrefix + "added"
)

// Routine reports whether a write only adds machines, or brings the model up to
// date with a new join token, and so sets back no one's change.
func Routine(w azure.Write) bool {
	routine := []string{"sku.capacity", "tags." + addedTag, "tags." + bootstrapTag, "tags." + vm.HashTag}
	return len(w.Fields) > 0 && !slices.ContainsFunc(w.Fields, func(field string) bool { return !slices.Contains(routine, field) })
}

// New returns the resource that observes the set, and deletes it.
func New(deps *scope.Deps) chain.Resource[*scope.NodeGroup] {
	return chain.NewResource("scaleset", func(ctx context.Context, p *scope.NodeGroup) error {
		if _, served := p.MastersVersion.Lookup(); !served || !p.Uniform {
			return nil
		}
		f, err := observe(ctx, deps, p)
		if err != nil {
			return err
		}
		spec, unusable := p.VMSpec.Get()
		if unusable == nil && f.set != nil {
			unusable = spec.CheckUniformChange(f.set, p.Spec, f.attached(p.Record().NodeGroup))
		}
		// A set that is busy is as good as its model.
		f.usable, f.observed.Current = unusable == nil, unusable == nil && f.model() == p.Spec.Hash()
		p.VMs.Set(f)
		return unusable
	}, func(ctx context.Context, p *scope.NodeGroup) error {
		set := p.Placement.ScaleSet(p.Object.GetName())
		if err := volumes.DetachFromSet(ctx, p.Azure, set, p.Azure.Owns); err != nil {
			return err
		}
		return azure.DeleteOwned(ctx, p.Azure, set)
	})
}

// Model returns the resource that writes the set. The model changes only once the instances
// that were made from the last one have Machines, which say so.
func Model(deps *scope.Deps) chain.Resource[*scope.NodeGroup] {
	return chain.NewResource("scalesetmodel", func(ctx context.Context, p *scope.NodeGroup) error {
		vms, _ := p.VMs.Lookup()
		f, uniform := vms.(*instances)
		if _, recorded := p.Workers.Lookup(); !uniform || !recorded {
			return nil
		}
		wanted := p.Spec.Attached()
		attached := f.attached(p.Record().NodeGroup).With(wanted)
		err := deps.SaveGroup(ctx, p, func(record *state.NodeGroup) {
			if f.record(record); f.usable {
				record.Attached = &attached
			}
		})
		// A new set would come with its machines.
		if err != nil || !f.usable || (f.set == nil && p.WorkersOff()) {
			return err
		}
		// The cluster autoscaler adds instances without asking, so the model of its sets cannot wait until one is needed.
		if f.hasUpstreamModel() && f.observed.Current && !p.Spec.Autoscaled && p.Adoption.Phase() == model.Unchanged {
			return azure.PatchTags(ctx, p.Azure, f.seen, p.Spec.Tags)
		}
		if f.needsOurNetwork() {
			if err := deps.AwaitNetwork(ctx, &p.Base); err != nil {
				return err
			}
		}
		spec, _ := p.VMSpec.Lookup()
		if err := ensure(ctx, p, spec, attached.Without(wanted)); err != nil {
			return err
		}
		return deps.SaveGroup(ctx, p, func(record *state.NodeGroup) { record.Attached = &wanted })
	}, nil)
}

// attached returns what earlier specs have put on the set.
func (f *instances) attached(record state.NodeGroup) model.Attached {
	switch {
	case record.Attached != nil:
		return *record.Attached
	case record.Model != "" && f.set != nil && !f.observed.Current:
		return vm.AttachedTo(f.set) // The releases that kept no list also left no others on a set.
	}
	return model.Attached{}
}

// ensure keeps the set's model and tags. Its capacity is the rollout's, once it exists.
func ensure(ctx context.Context, p *scope.NodeGroup, b vm.Spec, dropped model.Attached) error {
	tags := model.Tags{bootstrapTag: fmt.Sprintf("%.8x", sha256.Sum256(b.BootstrapData)), vm.HashTag: p.Spec.Hash()}
	maps.Copy(tags, p.Spec.Tags)
	_, err := azure.Own(ctx, p.Azure, model.Ref{ID: p.Placement.ScaleSet(p.Spec.Name)}, tags, func(set *armcompute.VirtualMachineScaleSet) error {
		vm.Detach(set, dropped)
		return b.UpdateUniformSet(set, p.Spec)
	})
	return err
}
