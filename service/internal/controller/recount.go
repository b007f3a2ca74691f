package controller

import (
	"cmp"
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/machine"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/workload"
)

// recount gives a reconcile that ended before it saw its machines those of its Machines, with their nodes as they
// are now. Otherwise an invalid spec or an expired credential would keep them Ready in the status for as long as it lasts.
// It returns no error but a conflict, for which the reconcile is repeated at once.
func (r *common) recount(ctx context.Context, p scope.Scope, outcome chain.Outcome) error {
	// A dry run has no status to show, and a deletion must not wait for the workload API.
	if r.detectors == nil || outcome.State == chain.StatePaused || beingDeleted(p.Subject(), outcome) {
		return nil
	}
	var err error
	switch p := p.(type) {
	case *scope.Masters:
		if _, seen := p.Machines.Lookup(); !seen {
			err = r.recountMasters(ctx, p)
		} else if p.SpecError != nil { // The masters were seen, but their Machines are written only with a spec.
			_, err = r.knownMachines(ctx, p)
		}
	case *scope.NodeGroup:
		workers, _ := p.Workers.Lookup()
		if _, seen := p.Status.Lookup(); !seen {
			err = errors.Join(r.recountWorkers(ctx, p), r.recountSets(ctx, p))
		} else if workers.Unreachable != nil { // The rollout has ended the reconcile before the MachineSets' turn.
			err = r.recountSets(ctx, p)
		}
	}
	if apierrors.IsConflict(err) {
		return err
	}
	if err != nil { // The status must still say why the reconcile ended, and the next one counts again.
		r.deps.Log.Debugf(ctx, "counting the nodes of %s: %v", p.Subject().GetName(), err)
	}
	return nil
}

// beingDeleted is false for a deletion that is refused.
func beingDeleted(obj client.Object, outcome chain.Outcome) bool {
	return obj.GetDeletionTimestamp() != nil && outcome.State != chain.StateStalled
}

func (r *common) recountMasters(ctx context.Context, p *scope.Masters) error {
	known, err := r.knownMachines(ctx, p)
	var masters []scope.Machine
	for _, w := range known {
		w.Index = w.Record.Master.Index
		masters = append(masters, w.Machine)
	}
	if len(masters) > 0 {
		p.Machines.Set(masters)
	}
	return err
}

func (r *common) recountWorkers(ctx context.Context, p *scope.NodeGroup) error {
	known, err := r.knownMachines(ctx, p)
	if len(known) > 0 {
		p.Status.Set(scope.GroupStatus{Workers: known})
	}
	return err
}

func (r *common) recountSets(ctx context.Context, p *scope.NodeGroup) error {
	status, known := p.Status.Lookup()
	if _, hasSets := p.Object.(*clusterv1.MachineDeployment); !hasSets || !known {
		return nil
	}
	var sets clusterv1.MachineSetList
	errs := []error{machine.Reader(r.deps).List(ctx, &sets, client.InNamespace(p.Object.GetNamespace()), machine.ManagedBy(p.Object))}
	for _, set := range sets.Items {
		ready := status.Count(func(w scope.Worker) bool { return w.Object.Labels[clusterv1.MachineSetNameLabel] == set.Name }).Ready
		errs = append(errs, r.deps.EditStatus(ctx, &set, func() { set.Status.ReadyReplicas, set.Status.AvailableReplicas = &ready, &ready }))
	}
	return errors.Join(errs...)
}

// knownMachines returns the VMs that have a Machine, and writes to each Machine what its node says.
func (r *common) knownMachines(ctx context.Context, p scope.Placed) (known []scope.Worker, err error) {
	objects, obj := machine.For(r.deps, p), p.Common().Object
	machines, err := objects.List(ctx)
	machines = slices.DeleteFunc(machines, func(m *machine.Machine) bool { return m.Spec.ProviderID == "" })
	if len(machines) == 0 {
		return nil, err
	}
	nodes, unreachable := workload.ListNodes(ctx, r.deps.Workload, client.ObjectKey{Namespace: obj.GetNamespace(), Name: machines[0].Spec.ClusterName})
	var errs []error
	for _, m := range machines {
		w := scope.Worker{Object: m.Machine, Record: m.Record, Machine: scope.Machine{
			ID: model.MachineOf(m.Spec.ProviderID), ComputerName: cmp.Or(m.Status.NodeRef.Name, m.Name),
			State: lastState(obj, m.Spec.ProviderID), UpToDate: meta.IsStatusConditionTrue(m.Status.Conditions, clusterv1.MachineUpToDateCondition),
		}}
		if node, _ := nodes.Of(w.ComputerName); node.RunsOn(m.Record.VMID) {
			w.Node = node
		}
		known, errs = append(known, w), append(errs, objects.ReportNode(ctx, m, w.Node, unreachable != nil))
	}
	return known, errors.Join(errs...)
}

// lastState returns the provisioning state that the status of a VM's managing object has for it.
func lastState(manager client.Object, providerID string) string {
	var state *infrav1.ProvisioningState
	switch o := manager.(type) {
	case *infrav1.AzureMachine:
		state = o.Status.VMState
	case *expv1.AzureMachinePool:
		for _, instance := range o.Status.Instances {
			if instance.ProviderID == providerID {
				state = instance.ProvisioningState
			}
		}
	}
	return string(ptr.Deref(state, "Unknown"))
}
