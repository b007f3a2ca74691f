package masters

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/bootstrap/remote"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/state"
	"github.com/azure-operator/azure-operator/service/internal/workload"
)

// repairer brings back unhealthy masters.
type repairer struct{ *common }

// repairOr returns wait, unless a repair begins that may end it.
func (r repairer) repairOr(ctx context.Context, wait error) (stage, error) {
	if begun, err := r.repair(ctx); begun || err != nil {
		return reassess, err
	}
	return stay, wait
}

// repair starts masters that were switched off, and reports whether it has marked one for replacement.
func (r repairer) repair(ctx context.Context) (bool, error) {
	silent := r.in.seen.unreachableVMs()
	if err := each(ctx, silent, r.vms.startIfOff); err != nil {
		return false, err
	}
	if len(silent) != 1 {
		r.in.record.Unreachable = nil
	} else if known := r.in.record.Unreachable; known == nil || known.VMID != silent[0].vmID {
		r.in.record.Unreachable = &state.UnreachableMaster{VMID: silent[0].vmID, Since: r.in.timestamp()}
	}
	if err := r.store.save(ctx); err != nil {
		return false, err
	}
	m, why := r.in.nextToRepair()
	if why == "" {
		return false, nil
	}
	return true, r.begin(ctx, m, why)
}

func (r repairer) begin(ctx context.Context, m master, why string) error {
	if r.in.seen.unreachable != nil {
		if err := r.confirmBroken(ctx, m); err != nil {
			return err
		}
	}
	if err := successors(r).checkReplacing(ctx, m); err != nil {
		return err
	}
	// The record holds one replacement, and nothing else would uncordon the master of the last.
	if last := r.in.record.Replacement; last != nil && last.Index != m.Index {
		if err := workload.Uncordon(ctx, r.deps.Workload, r.scope.ClusterKey(), r.in.seen.masters[last.Index].name()); err != nil {
			return err
		}
	}
	r.events.emit(corev1.EventTypeWarning, reason.RepairingMaster, "%s %s: its VM is recreated around its etcd disk", m.name(), why)
	r.in.record.Replacement = &state.Replacement{Index: m.Index, VMID: m.vmID, Started: r.in.timestamp(), Cause: model.Unhealthy}
	return nil
}

// confirmBroken returns nil if the only master does not work. That we cannot reach it does not say so.
func (r repairer) confirmBroken(ctx context.Context, m master) error {
	if _, err := r.vms.runScript(ctx, m.VM, remote.Inspect()); !broken(err) {
		return chain.Join(err, waiting("%s is healthy, but the operator cannot reach the API: check the network between them", m.name()))
	}
	return nil
}
