package masters

import (
	"context"
	"slices"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
	"github.com/azure-operator/azure-operator/service/internal/vm"
)

// upstreamRenewalAge is the renewalAge of a VM that upstream made. It is as late as is safe, so that few adoptions begin with a rollout.
const upstreamRenewalAge = 11 * 30 * 24 * time.Hour

// adoptedOf returns the masters' VMs and disks that have upstream's names.
func adoptedOf(p *scope.Masters, vms []*armcompute.VirtualMachine, disks []*armcompute.Disk) (adopted []azure.Resource) {
	add := func(tags map[string]*string, whole func() azure.Resource) {
		if tags[model.AdoptedTag] == nil {
			return
		}
		if r := whole(); r.Adopted() && p.Azure.Owns(r) {
			adopted = append(adopted, r)
		}
	}
	for _, live := range vms {
		add(live.Tags, func() azure.Resource { return azure.ResourceOf(live) })
	}
	for _, live := range disks {
		add(live.Tags, func() azure.Resource { return azure.ResourceOf(live) })
	}
	return adopted
}

// withUpstreamNames returns a master with the names of the VM and the etcd disk that stand for it, if any do.
func withUpstreamNames(m model.Master, adopted []azure.Resource) model.Master {
	for _, r := range adopted {
		if r.Tag(model.MasterTag) != m.Name {
			continue
		}
		if m.VM = r.ID; r.ID.Is(model.Disks) {
			m.VM, m.EtcdDisk = r.ID.GroupID().Resource(model.VirtualMachines, r.Tag(model.VMTag)), r.ID
		}
		m.NIC = model.AdoptedMasterNIC(m.VM)
	}
	return m
}

func hasUpstreamName(m master) bool { return m.name() != m.Name }

// madeByUpstream is false once a repair has made the VM again.
func madeByUpstream(m master) bool { return hasUpstreamName(m) && vm.MadeByUpstream(m.liveVM) }

// lostUpstreamMasters names those of which neither the VM nor the disk is left. etcd may still count on them.
func (in *input) lostUpstreamMasters() []string {
	return slices.DeleteFunc(slices.Clone(in.upstreamMasters), func(name string) bool {
		return len(in.seen.inBothSets(func(m master) bool { return m.name() == name })) > 0
	})
}

// upstreamParts deletes what upstream deletes by itself after a master's VM, and Azure does not.
type upstreamParts struct{ *common }

func (u upstreamParts) prune(ctx context.Context) error {
	var errs []error
	for _, disk := range u.in.seen.adopted {
		ofVM := func(m master) bool { return m.name() == disk.Tag(model.VMTag) && madeByUpstream(m) }
		if disk.ID.Is(model.Disks) && disk.Tag(model.MasterTag) == "" && len(u.in.seen.inBothSets(ofVM)) == 0 {
			errs = append(errs, azure.DeleteOwned(ctx, u.scope.Azure, disk.ID))
		}
	}
	for _, name := range u.in.lostUpstreamMasters() {
		if slices.Contains(u.scope.Record().Adoption.Leftovers, name) {
			errs = append(errs, u.deleteNIC(ctx, name))
		}
	}
	return chain.Join(errs...)
}

// deleteNIC also deletes the rule that forwarded SSH to it.
func (u upstreamParts) deleteNIC(ctx context.Context, name string) error {
	p := u.scope
	if err := azure.DeleteOwned(ctx, p.Azure, model.AdoptedMasterNIC(p.Placement.ID(model.VirtualMachines, name))); err != nil {
		return err
	}
	if err := azure.Delete(ctx, p.Azure, p.Cluster.API.LoadBalancer.Child("inboundNatRules", name)); err != nil {
		return err
	}
	return u.deps.Save(ctx, p, func(r *state.Record) {
		r.Adoption.Leftovers = slices.DeleteFunc(r.Adoption.Leftovers, func(other string) bool { return other == name })
	})
}

// awaitOSDiskGone comes before a VM is made under upstream's name, since its OS disk has the former one's.
func awaitOSDiskGone(m master) error {
	if i := slices.IndexFunc(m.otherDisks, azure.Resource.Adopted); i >= 0 {
		return waiting("waiting for %s to be deleted", m.otherDisks[i].ID.Describe())
	}
	return nil
}
