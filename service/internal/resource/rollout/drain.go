package rollout

import (
	"cmp"
	"context"
	"time"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// brokenDrainTimeout bounds the drain of a broken node, which may never end its pods, in a group that has no timeout.
const brokenDrainTimeout = 10 * time.Minute

// stopDrainTimeout is how long pods have to end, and their volumes to be detached, when the cluster hibernates.
const stopDrainTimeout = 5 * time.Minute

// drainAndDelete drains the machines whose deletion has begun, and deletes the VMs of those that are drained.
func (r *run) drainAndDelete(ctx context.Context) error {
	var drained []model.ID
	var blocked, waits []error
	for i, w := range r.Workers {
		if w.Record.Deletion.Cause == "" || w.Deleting() {
			continue
		}
		err := r.drain(ctx, w)
		if err == nil {
			err = r.finalize(ctx, &r.Workers[i])
		}
		switch {
		case err == nil:
			drained = append(drained, w.ID)
		case reason.Of(err) == reason.DrainBlocked:
			blocked = append(blocked, err)
		default:
			waits = append(waits, err)
		}
	}
	if len(drained) > 0 {
		waits = append(waits, r.vms.Delete(ctx, drained))
	}
	return chain.Join(append(blocked, waits...)...)
}

// drain returns nil once nothing holds the machine.
func (r *run) drain(ctx context.Context, w scope.Worker) error {
	deletion := w.Record.Deletion
	if deletion.Final || deletion.Cause == model.Evicted {
		return nil
	}
	timeout, since := r.Spec.DrainTimeout, w.Record.UnreadySince
	if broken := !since.IsZero() && r.Now.Sub(since) >= r.Spec.Repair.NotReadyTimeout; unready(w) && (broken || deletion.Cause == model.Unhealthy) {
		timeout = cmp.Or(timeout, brokenDrainTimeout)
	}
	if r.Stopped {
		timeout = min(cmp.Or(timeout, stopDrainTimeout), stopDrainTimeout)
	}
	return r.machines.Drain(ctx, machineOf(w), w.Node.Name, deletion.Since, timeout)
}

// finalize rules out cancelling a deletion, before Azure is asked for it.
func (r *run) finalize(ctx context.Context, w *scope.Worker) error {
	deletion := w.Record.Deletion
	deletion.Final = true
	return r.setDeletion(ctx, w, deletion)
}
