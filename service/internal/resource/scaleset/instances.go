package scaleset

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/machine"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
	"github.com/azure-operator/azure-operator/service/internal/vm"
	"github.com/azure-operator/azure-operator/service/internal/volumes"
)

// unknownHash is that of a machine which may be of either of two models. It is replaced.
const unknownHash = "unknown"

// instances implements scope.VMs.
type instances struct {
	deps  *scope.Deps
	group *scope.NodeGroup
	// set is nil if there is none yet.
	set      *armcompute.VirtualMachineScaleSet
	seen     azure.Resource
	observed scope.Observed
	// usable says that the set can be given the spec.
	usable bool
}

func (f *instances) model() string { return f.seen.Tag(vm.HashTag) }

// hasUpstreamModel reports whether new instances would boot from upstream's bootstrap data, whose token has expired.
func (f *instances) hasUpstreamModel() bool {
	return f.seen.Adopted() && f.seen.Tag(bootstrapTag) == ""
}

// needsOurNetwork is false for an adopted set whose spec is as it was, and whose subnet has all that its machines need.
func (f *instances) needsOurNetwork() bool {
	a, _ := f.group.Attachment.Lookup()
	return !f.seen.Adopted() || !f.observed.Current || a.SecurityGroup != "" || len(a.Pools()) > 0
}

func (f *instances) added() int {
	n, _ := strconv.Atoi(f.seen.Tag(addedTag))
	return n
}

func observe(ctx context.Context, deps *scope.Deps, p *scope.NodeGroup) (*instances, error) {
	f := &instances{deps: deps, group: p, observed: scope.Observed{Set: p.Placement.ScaleSet(p.Spec.Name)}}
	if err := f.read(ctx); err != nil {
		return nil, err
	}
	machines, err := machine.For(deps, p).List(ctx)
	record := p.Record().NodeGroup
	known := sets.KeySet(record.Pending)
	for _, m := range machines {
		known.Insert(state.VMKey(m.Record.VMID))
	}
	hash := cmp.Or(f.hashOfNew(record, known), p.Spec.Hash())
	for i := range f.observed.Workers {
		f.observed.Workers[i].Hash = hash
	}
	return f, err
}

func (f *instances) read(ctx context.Context) (err error) {
	client, id := f.group.Azure, f.observed.Set
	if f.set, err = azure.Get[armcompute.VirtualMachineScaleSet](ctx, client, id); err != nil {
		return azure.IgnoreNotFound(err)
	}
	if f.seen = azure.ResourceOf(f.set); !client.Owns(f.seen) {
		return azure.Foreign(f.seen)
	}
	if identity := f.set.Identity; identity != nil && identity.PrincipalID != nil {
		f.observed.Principals = []string{*identity.PrincipalID}
	}
	instances, err := azure.List[armcompute.VirtualMachineScaleSetVM](ctx, client, id.Children("virtualMachines"), azure.WithInstanceView)
	if err != nil {
		return err
	}
	for _, instance := range instances {
		if p := instance.Properties; p != nil && p.OSProfile != nil && p.VMID != nil {
			f.observed.Workers = append(f.observed.Workers, workerOf(id, instance))
		}
	}
	if f.seen.Busy() && capacityOf(f.set) > len(f.observed.Workers) {
		return chain.Pending(reason.WaitingForAzure, "waiting for Azure to list all machines of %s", id.Describe())
	}
	return nil
}

func workerOf(set model.ID, instance *armcompute.VirtualMachineScaleSetVM) scope.Worker {
	p := instance.Properties
	w := scope.Worker{
		Set: set, VMID: *p.VMID, Created: ptr.Deref(p.TimeCreated, time.Time{}),
		Zone: strings.Join(azure.Strings(instance.Zones), ""), Size: ptr.Deref(ptr.Deref(instance.SKU, armcompute.SKU{}).Name, ""),
	}
	w.ID = set.Child("virtualMachines", ptr.Deref(instance.InstanceID, ""))
	w.ComputerName, w.State = strings.ToLower(ptr.Deref(p.OSProfile.ComputerName, "")), ptr.Deref(p.ProvisioningState, "")
	if p.InstanceView != nil {
		w.Power, w.Failure = vm.ReadStatuses(p.InstanceView.Statuses)
	}
	return w
}

// hashOfNew returns the hash of the instances that have no Machine yet. Nothing on an instance proves what it
// booted from, so it is the hash that the model has had since the last list. It is "" for a set that has none yet.
// known holds the keys of the VMs that are on record.
func (f *instances) hashOfNew(record state.NodeGroup, known sets.Set[string]) string {
	// A record that knows none of the instances is from an old backup, and says nothing of their model.
	stale := record.Size > 0 && !slices.ContainsFunc(f.observed.Workers, func(w scope.Worker) bool { return known.Has(state.VMKey(w.VMID)) })
	if record.Model != "" && record.Model != f.model() && !stale {
		return unknownHash
	}
	return f.model()
}

// record notes the set as it was listed.
func (f *instances) record(record *state.NodeGroup) {
	if record.Model != "" {
		record.Surplus += max(0, f.added()-record.Added)
	}
	record.Model, record.Added = f.model(), f.added()
}

func capacityOf(set *armcompute.VirtualMachineScaleSet) int {
	return int(ptr.Deref(ptr.Deref(set.SKU, armcompute.SKU{}).Capacity, 0))
}

func (f *instances) Observed() scope.Observed { return f.observed }

// Add raises the capacity, with whichever model the set has. It never lowers it: Azure would choose who goes.
func (f *instances) Add(ctx context.Context, n int) error {
	if _, err := f.group.Attachment.Get(); err != nil || f.set == nil {
		return err
	}
	if f.hasUpstreamModel() {
		return chain.Join(f.deps.AwaitNetwork(ctx, &f.group.Base), chain.Pending(reason.Adopting, "waiting for %s to get the operator's model", f.observed.Set.Describe()))
	}
	wanted := n + len(slices.DeleteFunc(slices.Clone(f.observed.Workers), scope.Worker.Deleting))
	_, err := azure.Ensure(ctx, f.group.Azure, f.observed.Set, func(set *armcompute.VirtualMachineScaleSet) error {
		capacity := capacityOf(set)
		switch {
		case set.SKU == nil || capacity != capacityOf(f.set) || azure.ResourceOf(set).Tag(vm.HashTag) != f.model():
			return chain.Pending(reason.WaitingForAzure, "%s has changed since its machines were listed", f.observed.Set.Describe())
		case capacity >= wanted:
			return nil
		case f.group.Spec.Autoscaled:
			set.Tags[addedTag] = new(strconv.Itoa(f.added() + wanted - capacity))
		}
		set.SKU.Capacity = new(int64(wanted))
		return nil
	})
	return err
}

// Delete takes one write for any number of machines. Azure lowers the capacity by itself.
func (f *instances) Delete(ctx context.Context, ids []model.ID) error {
	free, held := volumes.DetachFromInstances(ctx, f.group.Azure, f.observed.Set, ids)
	if len(free) == 0 {
		return held
	}
	var body armcompute.VirtualMachineScaleSetVMInstanceRequiredIDs
	for _, id := range free {
		body.InstanceIDs = append(body.InstanceIDs, new(id.Name()))
	}
	_, err := azure.Action[struct{}](ctx, f.group.Azure, f.observed.Set, "delete", &body)
	return chain.Join(err, held)
}
