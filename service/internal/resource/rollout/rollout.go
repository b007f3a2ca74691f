// Package rollout brings a node group's machines to its spec: it scales, replaces and
// repairs them. Decide says what must happen, and the resource does it.
package rollout

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/machine"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
	"github.com/azure-operator/azure-operator/service/internal/waves"
	"github.com/azure-operator/azure-operator/service/internal/workload"
)

// New returns the resource. The VMs of a deleted group go with their scale set or VMO, after Drain.
func New(deps *scope.Deps) chain.Resource[*scope.NodeGroup] {
	return chain.NewResource("rollout", func(ctx context.Context, p *scope.NodeGroup) error {
		workers, err := p.Workers.Get()
		if err != nil {
			return err
		}
		r := run{deps: deps, group: p, machines: machine.For(deps, p), lingering: workers.Lingering, Input: Input{
			Spec: p.Spec, Window: p.Cluster.Window, Observed: workers.Observed, Record: p.Record().NodeGroup, Now: deps.Clock.Now().UTC().Truncate(time.Second),
		}}
		r.vms, _ = p.VMs.Lookup()
		_, attached := p.Attachment.Lookup()
		r.Partial, r.HasModel = p.SpecError != nil, p.Uniform && attached
		r.Stopped, r.machines.IgnoreBudgets = p.WorkersOff(), p.WorkersOff()
		if err := r.askPolicy(ctx, workers.Unreachable == nil && !p.APIOff()); err != nil {
			return err
		}
		if workers.Unreachable != nil {
			return chain.Join(r.report(ctx, p.Spec.Replicas, true), withoutAPI(workers.Unreachable))
		}
		plan, refused := r.decide(ctx)
		return chain.Join(refused, r.carryOut(ctx, plan), r.report(ctx, plan.Replicas, false))
	}, nil)
}

// withoutAPI makes the wait a stop, so that it is reported in place of the earlier resources' waits for the same API.
func withoutAPI(err error) error {
	if wait := chain.OutcomeOf(err); wait.State == chain.StatePending {
		wait.Message += ": until then no machine is added, replaced or repaired"
		return chain.Halt(wait)
	}
	return err
}

// run is one reconcile's work.
type run struct {
	Input

	deps      *scope.Deps
	group     *scope.NodeGroup
	vms       scope.VMs
	machines  machine.Client
	lingering int
	hold      waves.Hold
}

func (r *run) carryOut(ctx context.Context, plan Plan) error {
	if err := r.record(ctx, plan); err != nil {
		return err
	}
	// Deletion comes first, since it frees quota and a Uniform set takes one write at a time.
	deletions := r.drainAndDelete(ctx)
	var additions error
	if plan.Add > 0 {
		additions = r.vms.Add(ctx, plan.Add)
	}
	return chain.Join(deletions, plan.RepairBlocked, additions, r.progress(plan), r.nextDeadline())
}

// record stores the plan before any of it begins, so that a restart goes on with the same machines.
// The group's record takes it in one write, and the Machines follow.
func (r *run) record(ctx context.Context, plan Plan) error {
	if len(plan.Remove)+len(plan.CancelDeletion) > 0 {
		all := make([]*machine.Machine, len(r.Workers))
		for i, w := range r.Workers {
			all[i] = machineOf(w)
		}
		if err := r.machines.Confirm(ctx, all); err != nil {
			return err
		}
	}
	for _, w := range plan.CancelDeletion {
		if err := r.uncordon(ctx, w); err != nil {
			return err
		}
	}
	next := plan.Apply(r.Input)
	if err := r.deps.SaveGroup(ctx, r.group, func(record *state.NodeGroup) { *record = next }); err != nil {
		return err
	}
	for _, removal := range plan.Remove {
		r.announce(removal)
	}
	return r.writePending(ctx, next.Pending)
}

func (r *run) writePending(ctx context.Context, pending map[string]state.Machine) error {
	for i, w := range r.Workers {
		if change, isPending := pending[state.VMKey(w.VMID)]; isPending {
			if err := r.setDeletion(ctx, &r.Workers[i], change.Deletion); err != nil {
				return chain.Stop(reason.Changed, "the Machine %s could not be written: %v", w.Object.Name, err).Because(err)
			}
			delete(pending, state.VMKey(w.VMID))
		}
	}
	return r.deps.SaveGroup(ctx, r.group, func(record *state.NodeGroup) { record.Pending = pending })
}

func (r *run) setDeletion(ctx context.Context, w *scope.Worker, deletion state.Deletion) error {
	m := machineOf(*w)
	err := r.machines.Save(ctx, m, func(record *state.Machine) { record.Deletion = deletion })
	if apierrors.IsConflict(err) { // A retry of this step alone would decide on a Machine that it has not looked at.
		return chain.Stop(reason.Changed, "the Machine %s changed during the reconcile", m.Name).Because(err)
	}
	w.Record = m.Record
	return err
}

func machineOf(w scope.Worker) *machine.Machine {
	return &machine.Machine{Machine: w.Object, Record: w.Record}
}

func (r *run) uncordon(ctx context.Context, w scope.Worker) error {
	if !joined(w) {
		return nil
	}
	return workload.Uncordon(ctx, r.deps.Workload, r.group.ClusterKey(), w.Node.Name)
}

func (r *run) announce(removal Removal) {
	r.deps.AnnounceDeletion(scope.Deletion{Machine: removal.ID, Cause: removal.Cause, Why: removal.Why})
	severity := corev1.EventTypeNormal
	if removal.Cause == model.Unhealthy || removal.Cause == model.Evicted {
		severity = corev1.EventTypeWarning
	}
	// Events that differ in their note alone are merged, so the action names the machine too.
	r.deps.Events.Eventf(r.group.Object, nil, severity, "Machine"+string(removal.Cause), "delete "+removal.ComputerName,
		"%s is deleted because %s", removal.ComputerName, removal.Why)
}
