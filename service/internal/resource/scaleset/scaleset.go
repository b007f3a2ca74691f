// Package scaleset keeps a pool's Uniform scale set, and offers its instances as the pool's fleet.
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
	"github.com/azure-operator/azure-operator/service/internal/machines"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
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
	routine := []string{"sku.capacity", "tags." + addedTag, "tags." + bootstrapTag, "tags." + machines.HashTag}
	return len(w.Fields) > 0 && !slices.ContainsFunc(w.Fields, func(field string) bool { return !slices.Contains(routine, field) })
}

// New returns the resource.
func New(deps *scope.Deps) chain.Resource[*scope.NodeGroup] { return resource{deps} }

type resource struct{ deps *scope.Deps }

func (resource) Name() string { return "scaleset" }

func (r resource) EnsureCreated(ctx context.Context, p *scope.NodeGroup) error {
	if !p.Uniform {
		return nil
	}
	spec, unusable := machines.NewVMSpec(ctx, r.deps, p)
	if _, served := p.MastersVersion.Lookup(); !served {
		return unusable
	}
	// The model changes only once the machines made from the last one are on record.
	f, err := r.observe(ctx, p)
	if err != nil {
		return err
	}
	if unusable == nil && f.set != nil {
		unusable = spec.CheckUniformChange(f.set, p.Spec)
	}
	// A set that is busy is as good as its model.
	f.observed.Current = unusable == nil && f.model() == p.Spec.Hash()
	p.VMs.Set(f)
	if unusable != nil {
		return unusable
	}
	return ensure(ctx, p, spec)
}

func (resource) EnsureDeleted(ctx context.Context, p *scope.NodeGroup) error {
	return azure.DeleteOwned(ctx, p.Azure, p.Placement.ScaleSet(p.Object.GetName()))
}

// ensure keeps the set's model and tags. Its capacity is the rollout's, once it exists.
func ensure(ctx context.Context, p *scope.NodeGroup, b machines.VMSpec) error {
	tags := model.Tags{bootstrapTag: fmt.Sprintf("%.8x", sha256.Sum256(b.BootstrapData)), machines.HashTag: p.Spec.Hash()}
	maps.Copy(tags, p.Spec.Tags)
	_, err := azure.Own(ctx, p.Azure, model.Ref{ID: p.Placement.ScaleSet(p.Spec.Name)}, tags, func(set *armcompute.VirtualMachineScaleSet) error {
		return b.UpdateUniformSet(set, p.Spec)
	})
	return err
}
