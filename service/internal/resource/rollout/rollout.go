// Package rollout brings a pool's machines to its spec: it scales, rolls and
// repairs them. Decide says what must happen, and the resource does it.
package rollout

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/workload"
)

// New returns the resource. The machines are deleted with their scale set or VMO.
func New(deps *scope.Deps) chain.Resource[*scope.NodeGroup] {
	return chain.NewResource("rollout", func(ctx context.Context, p *scope.NodeGroup) error {
		vms, err := p.VMs.Get()
		if err != nil {
			return err
		}
		r := run{deps: deps, pool: p, vms: vms, Input: Input{
			Spec: p.Spec, Window: p.Cluster.Window, Observed: vms.Observed(), Now: deps.Clock.Now().UTC().Truncate(time.Second),
		}}
		if r.Record, err = p.Record(); err != nil {
			return err
		}
		if err := r.observe(ctx); err != nil {
			return err
		}
		return r.step(ctx)
	}, nil)
}

// run is one reconcile's work.
type run struct {
	deps *scope.Deps
	pool *scope.NodeGroup
	vms  scope.VMs
	Input
}

func (r *run) step(ctx context.Context) error {
	plan := Decide(r.Input)
	for _, w := range plan.CancelDeletion {
		if err := r.uncordon(ctx, w); err != nil {
			return err
		}
	}
	// A departure is on record before it begins, so a restart goes on with the same machines.
	r.Record = plan.Apply(r.Input)
	if err := r.deps.SavePool(ctx, r.pool, r.Record); err != nil {
		return err
	}
	for _, removal := range plan.Remove {
		r.deps.AnnounceDeletion(scope.Deletion{Machine: removal.ID, Cause: removal.Cause, Why: removal.Why})
		r.event(removal.Cause != model.Outdated && removal.Cause != model.ScaledIn, "Machine"+string(removal.Cause), removal.Worker,
			"goes because %s", removal.Why)
	}

	// Deletion comes first, since it frees quota and a Uniform set takes one write at a time.
	deletions := r.drainAndDelete(ctx)
	var additions error
	if plan.Add > 0 {
		additions = r.vms.Add(ctx, plan.Add)
	}
	return chain.Join(deletions, plan.RepairBlocked, additions, r.progress(plan), r.follow(ctx, plan))
}

// progress says what the pool still waits for.
func (r *run) progress(plan Plan) error {
	staying := slices.DeleteFunc(slices.Clone(r.Workers), func(w scope.Worker) bool { return w.Deleting() || r.deletionOf(w).Cause != "" })
	var example string
	if i := slices.IndexFunc(staying, unready); i >= 0 {
		example = "; " + describe(staying[i])
	}
	ready, opens := len(staying)-count(staying, unready), r.Window.Opens(r.Now)
	switch {
	case len(plan.Outdated) > 0 && !opens.After(r.Now):
		return chain.Pending(reason.Rolling, "%d of %d machines are yet to be replaced%s", len(plan.Outdated), plan.Replicas, example)
	case ready < plan.Replicas:
		return chain.Pending(reason.WaitingForNodes, "%d of %d nodes are Ready%s", ready, plan.Replicas, example)
	case len(plan.Outdated) > 0:
		return chain.Pending(reason.WaitingForWindow, "%d of %d machines are yet to be replaced, in the maintenance window that opens at %s",
			len(plan.Outdated), plan.Replicas, opens.Format(time.RFC3339)).After(opens.Sub(r.Now))
	case len(r.Record.Machines) > plan.Replicas:
		return chain.Pending(reason.WaitingForAzure, "waiting for %d machines and their nodes to go", len(r.Record.Machines)-plan.Replicas)
	}
	return nil
}

// follow shows an autoscaled pool's size in its MachinePool, as Cluster API asks.
func (r *run) follow(ctx context.Context, plan Plan) error {
	if !r.Spec.Autoscaled {
		return nil
	}
	pool := r.pool.MachinePool
	return r.deps.Edit(ctx, pool, func() { pool.Spec.Replicas = new(int32(plan.Replicas)) })
}

func (r *run) uncordon(ctx context.Context, w scope.Worker) error {
	if !joined(w) {
		return nil
	}
	return workload.Uncordon(ctx, r.deps.Workload, r.pool.ClusterKey(), w.Node.Name)
}

func (r *run) event(warning bool, reason string, w scope.Worker, format string, args ...any) {
	kind := corev1.EventTypeNormal
	if warning {
		kind = corev1.EventTypeWarning
	}
	// Events that differ in their note alone are merged, so the action names the machine too.
	r.deps.Events.Eventf(r.pool.Object, nil, kind, reason, "delete "+w.ComputerName, "%s %s", w.ComputerName, fmt.Sprintf(format, args...))
}
