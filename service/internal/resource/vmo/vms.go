package vmo

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"k8s.io/utils/ptr"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/vm"
)

const (
	// batch is the most VMs that one reconcile creates or retags, out of a subscription's 200 writes.
	batch = 25
	// A VM's name ends in its serial number, as a Uniform instance's does.
	serialBase = 36
)

// vmSet implements scope.VMs.
type vmSet struct {
	deps     *scope.Deps
	group    *scope.NodeGroup
	spec     vm.Spec
	observed scope.Observed

	sets, vms []azure.Resource
	// live holds the VM of each observed worker.
	live []*armcompute.VirtualMachine
	// occupied are the sets that hold a VM, whoever's it is.
	occupied []model.ID
	// serial is the highest that a VM has had. Names are never used twice, since nodes outlive their VMs.
	serial int64
	// adding names the VMs that this reconcile has asked for.
	adding []string
	// growing says that a scale-out is under way, and has further batches to come.
	growing bool
}

func (f *vmSet) read(ctx context.Context) error {
	client := f.group.Azure
	for _, set := range f.sets {
		members := azure.Parameter{Name: "$filter", Value: "'virtualMachineScaleSet/id' eq '" + string(set.ID) + "'"}
		vms, err := azure.List[armcompute.VirtualMachine](ctx, client, set.ID.GroupID().All(model.VirtualMachines), members, azure.WithInstanceView)
		if err != nil {
			return err
		}
		if len(vms) > 0 {
			f.occupied = append(f.occupied, set.ID)
		}
		for _, vm := range vms {
			if r := azure.ResourceOf(vm); client.Owns(r) && vm.Properties != nil {
				f.vms, f.observed.Workers = append(f.vms, r), append(f.observed.Workers, workerOf(set.ID, r, vm))
				if f.live = append(f.live, vm); vm.Identity != nil && vm.Identity.PrincipalID != nil {
					f.observed.Principals = append(f.observed.Principals, *vm.Identity.PrincipalID)
				}
				serial, _ := strconv.ParseInt(strings.TrimPrefix(strings.ToLower(r.ID.Name()), f.group.Spec.Name+"-"), serialBase, 64)
				f.serial = max(f.serial, serial)
			}
		}
	}
	return f.readAdopted(ctx)
}

func workerOf(set model.ID, r azure.Resource, live *armcompute.VirtualMachine) scope.Worker {
	p := live.Properties
	w := scope.Worker{
		Machine: scope.Machine{ID: r.ID, ComputerName: strings.ToLower(r.ID.Name()), State: r.Properties.ProvisioningState},
		VMID:    ptr.Deref(p.VMID, ""), Hash: r.Tag(vm.HashTag), Created: ptr.Deref(p.TimeCreated, time.Time{}),
		Set: set, Zone: strings.Join(azure.Strings(live.Zones), ""), Size: string(ptr.Deref(ptr.Deref(p.HardwareProfile, armcompute.HardwareProfile{}).VMSize, "")),
	}
	if p.InstanceView != nil {
		w.Power, w.Failure = vm.ReadStatuses(p.InstanceView.Statuses)
	}
	return w
}

func (f *vmSet) Observed() scope.Observed { return f.observed }

// Add makes the next n VMs, in order, so that a repeated call asks for the same ones.
func (f *vmSet) Add(ctx context.Context, n int) error {
	err := f.add(ctx, n)
	f.growing = n > batch && chain.OutcomeOf(err).State == chain.StatePending
	return err
}

func (f *vmSet) add(ctx context.Context, n int) error {
	if !f.observed.Current {
		return nil // The first phase has said why.
	}
	if err := f.deps.AwaitNetwork(ctx, &f.group.Base); err != nil {
		return err
	}
	var errs []error
	f.adding = nil
	for i := range int64(min(n, batch)) {
		name := fmt.Sprintf("%s-%06s", f.group.Spec.Name, strconv.FormatInt(f.serial+1+i, serialBase))
		f.adding, errs = append(f.adding, name), append(errs, f.ensureNICs(ctx, name))
	}
	// A NIC that Azure refuses, as when the subnet is full, must not hold back the VMs before it.
	ready := f.adding
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil }); i >= 0 {
		if chain.OutcomeOf(errs[i]).State == chain.StatePending {
			return chain.Join(errs...)
		}
		ready = ready[:i]
	}
	population := f.population()
	for _, name := range ready {
		var zone string
		if zones := f.group.Spec.Zones; len(zones) > 0 {
			zone = slices.MinFunc(zones, func(a, b string) int { return population[a] - population[b] })
			population[zone]++
		}
		err := f.createVM(ctx, name, zone)
		if errs = append(errs, err); err != nil && chain.OutcomeOf(err).State != chain.StatePending {
			break // Azure would refuse the others too.
		}
	}
	return chain.Join(errs...)
}

// population counts, by zone, the machines that will outlast a roll.
func (f *vmSet) population() map[string]int {
	counts, hash := map[string]int{}, f.group.Spec.Hash()
	for _, w := range f.observed.Workers {
		if w.Hash == hash && w.Set.Equal(f.observed.Set) && !w.Deleting() {
			counts[w.Zone]++
		}
	}
	return counts
}

func (f *vmSet) Delete(ctx context.Context, ids []model.ID) error {
	errs := make([]error, len(ids))
	for i, id := range ids {
		errs[i] = azure.DeleteOwned(ctx, f.group.Azure, id)
	}
	return chain.Join(errs...)
}
