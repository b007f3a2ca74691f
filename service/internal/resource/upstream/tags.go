package upstream

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"k8s.io/utils/ptr"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
	"github.com/azure-operator/azure-operator/service/internal/vm"
)

// batch is the most VMs that one reconcile tags. Each takes three or four of a subscription's 200 writes.
const batch = 10

// NodeGroup returns the resource that gives the VMs of a MachineDeployment, or the scale set of a pool, the tags
// by which the operator knows its own. Nothing runs after it until they have them, or the group would look empty.
func NodeGroup(deps *scope.Deps) chain.Resource[*scope.NodeGroup] {
	return chain.NewResource("adoption", func(ctx context.Context, p *scope.NodeGroup) error {
		if p.Adoption.Phase() == "" {
			return nil
		}
		// A group without machines may arrive after the AzureCluster has seen to the others.
		if err := cmp.Or(dropFinalizers(ctx, deps, p.Object), dropFinalizers(ctx, deps, p.Owner)); err != nil {
			return err
		}
		t := tagger{base: &p.Base, spec: p.Spec.Machine, replicas: p.Spec.Replicas, of: "the " + scope.Kind(p.Owner)}
		return t.once(ctx, deps, func(a state.Adoption) (state.Adoption, error) {
			if scope.Kind(p.Object) == model.KindMachineDeployment {
				return state.Adoption{}, t.tagWorkers(ctx, membersOf(a, p.Spec.Name))
			}
			if !slices.Contains(a.ScaleSets, p.Spec.Name) {
				return state.Adoption{}, nil
			}
			return state.Adoption{}, t.tagScaleSet(ctx, p.Placement.ScaleSet(p.Spec.Name), p.Spec.Autoscaled)
		})
	}, nil)
}

// tagger makes upstream's machines count as made from the spec, having checked what Azure can tell of that.
type tagger struct {
	base     *scope.Base
	spec     model.Machine
	replicas int
	// of names the object that has the spec.
	of string
}

// once calls tag with the AzureCluster's record until that succeeds, and then stores what it returns in the object's.
func (t tagger) once(ctx context.Context, deps *scope.Deps, tag func(state.Adoption) (state.Adoption, error)) error {
	switch p := t.base; {
	case p.Adoption.Phase() == "" || p.Record().Adoption.Tagged:
		return nil
	case p.SpecError != nil:
		return chain.Halt(p.SpecError)
	}
	stored, err := state.Read(ctx, deps.Live, t.base.Adoption.AzureCluster)
	if err != nil {
		return err
	}
	own, err := tag(stored.Value().Adoption)
	if err != nil {
		return chain.Halt(err)
	}
	own.Tagged = true
	return deps.Save(ctx, t.base, func(r *state.Record) { r.Adoption = own })
}

// membersOf returns the VMs of a MachineDeployment, or with an empty name the masters.
func membersOf(a state.Adoption, deployment string) []state.AdoptedVM {
	return slices.DeleteFunc(slices.Clone(a.VMs), func(adopted state.AdoptedVM) bool { return adopted.Deployment != deployment })
}

// untagged is a VM that is yet to get its tags.
type untagged struct {
	state.AdoptedVM
	live *armcompute.VirtualMachine
}

// find returns those of the members that exist and lack their tags, if they fit the spec, and the VMs that the object has already.
func (t tagger) find(ctx context.Context, members []state.AdoptedVM) (todo []untagged, owned []azure.Resource, err error) {
	p := t.base
	all, err := azure.List[armcompute.VirtualMachine](ctx, p.Azure, p.Placement.Group().All(model.VirtualMachines))
	if err != nil {
		return nil, nil, err
	}
	byName := map[string]*armcompute.VirtualMachine{}
	for _, live := range all {
		if r := azure.ResourceOf(live); p.Azure.Owns(r) {
			owned = append(owned, r)
		} else {
			byName[r.ID.Name()] = live
		}
	}
	for _, member := range members {
		if live := byName[member.Name]; live != nil {
			todo = append(todo, untagged{member, live})
		}
	}
	for _, u := range todo {
		if err := t.check(u.Name, max(len(members), len(todo)+len(owned)), u.Version, string(ptr.Deref(u.live.Properties.HardwareProfile.VMSize, ""))); err != nil {
			return nil, nil, err
		}
	}
	return todo, owned, nil
}

func (t tagger) tagWorkers(ctx context.Context, members []state.AdoptedVM) error {
	todo, _, err := t.find(ctx, members)
	errs := []error{err}
	for _, u := range todo[:min(batch, len(todo))] {
		errs = append(errs, t.tagVM(ctx, u.live, nil))
	}
	if len(todo) > batch {
		errs = append(errs, chain.Pending(reason.Adopting, "%d of upstream's VMs have yet to get the operator's tags", len(todo)))
	}
	return chain.Join(errs...)
}

// tagVM tags the VM last, so that one which is ours has all its parts. more holds further tags by the Key of a resource's ID.
func (t tagger) tagVM(ctx context.Context, live *armcompute.VirtualMachine, more map[string]model.Tags) error {
	id := model.IDOf(live.ID)
	nics, disks := partsOf(live)
	var errs []error
	for _, part := range slices.Concat(nics, disks) {
		errs = append(errs, azure.TakeOver(ctx, t.base.Azure, part, merged(t.spec.Tags, more[part.Key()], model.Tags{model.VMTag: id.Name()})))
	}
	if err := chain.Join(errs...); err != nil {
		return err
	}
	return azure.TakeOver(ctx, t.base.Azure, id, merged(t.spec.Tags, more[id.Key()], model.Tags{vm.HashTag: t.spec.Hash()}))
}

func (t tagger) tagScaleSet(ctx context.Context, id model.ID, autoscaled bool) error {
	set, err := azure.Get[armcompute.VirtualMachineScaleSet](ctx, t.base.Azure, id)
	if err != nil {
		return azure.IgnoreNotFound(err)
	}
	count := int(ptr.Deref(set.SKU.Capacity, 0))
	if autoscaled {
		count = t.replicas
	}
	// Only the default image tells its version.
	version := t.spec.Version.String()
	if image := set.Properties.VirtualMachineProfile.StorageProfile.ImageReference; t.spec.Image == (model.Image{}) && image.CommunityGalleryImageID != nil {
		version = model.IDOf(image.CommunityGalleryImageID).Name()
	}
	if err := t.check(id.Name(), count, version, ptr.Deref(set.SKU.Name, "")); err != nil && !azure.ResourceOf(set).Managed() {
		return err
	}
	return azure.TakeOver(ctx, t.base.Azure, id, merged(t.spec.Tags, model.Tags{vm.HashTag: t.spec.Hash()}))
}

func merged(all ...model.Tags) model.Tags {
	tags := model.Tags{}
	for _, some := range all {
		maps.Copy(tags, some)
	}
	return tags
}

// check refuses a spec for which upstream would have added, deleted or replaced machines.
func (t tagger) check(name string, count int, version, size string) error {
	const remedy = "write what the machines have, and change it once they are adopted"
	switch runs, _ := model.ParseVersion(version); {
	case count != t.replicas:
		return notAdoptable("%s asks for %d machines, and upstream has made %d: %s", t.of, t.replicas, count, remedy)
	case runs != t.spec.Version:
		return notAdoptable("%s asks for %s, and %s runs %s: %s", t.of, t.spec.Version, name, version, remedy)
	case !strings.EqualFold(size, t.spec.Size):
		return notAdoptable("%s asks for the vmSize %s, and %s has %s: %s", t.of, t.spec.Size, name, size, remedy)
	}
	return nil
}
