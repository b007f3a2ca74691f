package rollout

import (
	"cmp"
	"context"
	"time"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/workload"
)

// brokenDrainTimeout bounds the drain of a broken node, which may never end its pods, in a pool that has no timeout.
const brokenDrainTimeout = 10 * time.Minute

// drainAndDelete drains the machines that are leaving, and deletes those that are drained.
func (r *run) drainAndDelete(ctx context.Context) error {
	var drained []model.ID
	var blocked, waits []error
	for _, w := range r.Workers {
		known := r.Record.Machines[w.Key()]
		if known.Deletion.Cause == "" || w.Deleting() {
			continue
		}
		switch err := r.drain(ctx, w, known.Deletion); {
		case err == nil:
			known.Deletion.Final = true
			r.Record.Machines[w.Key()], drained = known, append(drained, w.ID)
		case reason.Of(err) == reason.DrainBlocked:
			blocked = append(blocked, err)
		default:
			waits = append(waits, err)
		}
	}
	if len(drained) > 0 {
		if err := r.deps.SavePool(ctx, r.pool, r.Record); err != nil {
			return err
		}
		waits = append(waits, r.vms.Delete(ctx, drained))
	}
	return chain.Join(append(blocked, waits...)...)
}

// drain returns nil once nothing holds the machine.
func (r *run) drain(ctx context.Context, w scope.Worker, deletion model.Deletion) error {
	if deletion.Final || deletion.Cause == model.Evicted || !joined(w) {
		return nil
	}
	timeout := r.Spec.DrainTimeout
	since := r.Record.Machines[w.Key()].Unready
	if broken := !since.IsZero() && r.Now.Sub(since) >= r.Spec.Repair.NotReadyTimeout; unready(w) && (broken || deletion.Cause == model.Unhealthy) {
		timeout = cmp.Or(timeout, brokenDrainTimeout)
	}
	err := workload.Drain(ctx, r.deps.Workload, r.pool.ClusterKey(), w.Node.Name)
	if err == nil || timeout == 0 || r.Now.Sub(deletion.Since) < timeout {
		return err
	}
	r.event(true, "DrainTimedOut", w, "goes with its pods after %s (%v)", timeout, err)
	return nil
}
