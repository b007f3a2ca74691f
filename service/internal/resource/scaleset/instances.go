package scaleset

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"k8s.io/utils/ptr"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/machines"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// unknownHash is that of a machine which may be of either of two models. It is replaced.
const unknownHash = "unknown"

// instances implements scope.Fleet.
type instances struct {
	pool *scope.NodeGroup
	// set is nil if there is none yet.
	set      *armcompute.VirtualMachineScaleSet
	seen     azure.Resource
	observed scope.Observed
}

func (f *instances) model() string { return f.seen.Tag(machines.HashTag) }

func (f *instances) added() int {
	n, _ := strconv.Atoi(f.seen.Tag(addedTag))
	return n
}

func (r resource) observe(ctx context.Context, p *scope.NodeGroup) (*instances, error) {
	record, err := p.Record()
	if err != nil {
		return nil, err
	}
	f := &instances{pool: p, observed: scope.Observed{Set: p.Placement.ScaleSet(p.Spec.Name)}}
	if err := f.read(ctx); err != nil {
		return nil, err
	}
	f.note(&record, p.Spec.Hash())
	return f, r.deps.SavePool(ctx, p, record)
}

func (f *instances) read(ctx context.Context) (err error) {
	client, id := f.pool.Azure, f.observed.Set
	if f.set, err = azure.Get[armcompute.VirtualMachineScaleSet](ctx, client, id); err != nil {
		return azure.IgnoreNotFound(err)
	}
	if f.seen = azure.ResourceOf(f.set); !client.Owns(f.seen) {
		return azure.Foreign(f.seen)
	}
	instances, err := azure.List[armcompute.VirtualMachineScaleSetVM](ctx, client, id.Children("virtualMachines"), azure.WithInstanceView)
	if err != nil {
		return err
	}
	for _, vm := range instances {
		if vm.Properties != nil && vm.Properties.OSProfile != nil && vm.Properties.VMID != nil {
			f.observed.Workers = append(f.observed.Workers, workerOf(id, vm))
		}
	}
	if f.seen.Busy() && capacityOf(f.set) > len(f.observed.Workers) {
		return chain.Pending(reason.WaitingForAzure, "waiting for Azure to list all machines of %s", id.Describe())
	}
	return nil
}

func workerOf(set model.ID, vm *armcompute.VirtualMachineScaleSetVM) scope.Worker {
	w := scope.Worker{Set: set, VMID: *vm.Properties.VMID, Created: ptr.Deref(vm.Properties.TimeCreated, time.Time{})}
	w.ID = set.Child("virtualMachines", ptr.Deref(vm.InstanceID, ""))
	w.ComputerName = strings.ToLower(ptr.Deref(vm.Properties.OSProfile.ComputerName, ""))
	w.State = ptr.Deref(vm.Properties.ProvisioningState, "")
	if view := vm.Properties.InstanceView; view != nil {
		w.Power, w.Failure = machines.ReadStatuses(view.Statuses)
	}
	return w
}

// note gives each machine its hash. Nothing on an instance proves what it booted
// from, so one that is new to the record has the hash that the model has had
// since the last list. A set that has no hash yet is taken to be as wanted.
func (f *instances) note(record *model.PoolRecord, wanted string) {
	hash := f.model()
	if record.Model != "" {
		record.Surplus += max(0, f.added()-record.Added)
		// A record that knows none of the machines is from an old backup, and says nothing of their model.
		stale := len(record.Machines) > 0 &&
			!slices.ContainsFunc(f.observed.Workers, func(w scope.Worker) bool { return record.Machines[w.Key()].Hash != "" })
		if hash != record.Model && !stale {
			hash = unknownHash
		}
	}
	for i, w := range f.observed.Workers {
		known := record.Machines[w.Key()]
		known.Hash = cmp.Or(known.Hash, hash)
		record.Machines[w.Key()], f.observed.Workers[i].Hash = known, cmp.Or(known.Hash, wanted)
	}
	record.Model, record.Added = f.model(), f.added()
}

func capacityOf(set *armcompute.VirtualMachineScaleSet) int {
	return int(ptr.Deref(ptr.Deref(set.SKU, armcompute.SKU{}).Capacity, 0))
}

func (f *instances) Observed() scope.Observed { return f.observed }

// Add raises the capacity, with whichever model the set has. It never lowers it: Azure would choose who goes.
func (f *instances) Add(ctx context.Context, n int) error {
	if _, err := f.pool.Attachment.Get(); err != nil || f.set == nil {
		return err
	}
	wanted := n + len(slices.DeleteFunc(slices.Clone(f.observed.Workers), scope.Worker.Deleting))
	_, err := azure.Ensure(ctx, f.pool.Azure, f.observed.Set, func(set *armcompute.VirtualMachineScaleSet) error {
		capacity := capacityOf(set)
		switch {
		case set.SKU == nil || capacity != capacityOf(f.set) || azure.ResourceOf(set).Tag(machines.HashTag) != f.model():
			return chain.Pending(reason.WaitingForAzure, "%s has changed since its machines were listed", f.observed.Set.Describe())
		case capacity >= wanted:
			return nil
		case f.pool.Spec.Autoscaled:
			set.Tags[addedTag] = new(strconv.Itoa(f.added() + wanted - capacity))
		}
		set.SKU.Capacity = new(int64(wanted))
		return nil
	})
	return err
}

// Delete takes one write for any number of machines. Azure lowers the capacity by itself.
func (f *instances) Delete(ctx context.Context, ids []model.ID) error {
	var body armcompute.VirtualMachineScaleSetVMInstanceRequiredIDs
	for _, id := range ids {
		body.InstanceIDs = append(body.InstanceIDs, new(id.Name()))
	}
	_, err := azure.Action[struct{}](ctx, f.pool.Azure, f.observed.Set, "delete", &body)
	return err
}
