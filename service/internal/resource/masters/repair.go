package masters

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/bootstrap/remote"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

// repairAfter is how long a master may be unreachable before its VM is recreated.
const repairAfter = 15 * time.Minute

// repairer brings back masters that do not report.
type repairer struct{ *common }

// repairOr returns wait, unless a repair begins that may end it.
func (r repairer) repairOr(ctx context.Context, wait error) (stage, error) {
	if begun, err := r.repair(ctx); begun || err != nil {
		return reassess, err
	}
	return stay, wait
}

// repair starts masters that were switched off, and reports whether it has
// marked for replacement one that runs and has been unreachable for too long.
func (r repairer) repair(ctx context.Context) (bool, error) {
	suspects := r.in.seen.where(func(m master) bool { return hasVM(m) && unreachable(m) })
	for _, m := range suspects {
		if power, err := r.vms.power(ctx, m.VM); err != nil {
			return false, err
		} else if power == stopped || power == deallocated {
			return false, r.vms.start(ctx, m)
		}
	}
	// With several unreachable, the fault is more likely the network's, and a repair would cost quorum.
	if len(suspects) != 1 {
		r.in.record.Unreachable = nil
		return false, r.store.save(ctx)
	}
	m, known := suspects[0], r.in.record.Unreachable
	if known == nil || known.VMID != m.vmID {
		r.in.record.Unreachable = &state.UnreachableMaster{VMID: m.vmID, Since: r.in.timestamp()}
		return false, r.store.save(ctx)
	}
	if r.in.now.Sub(known.Since.Time) < repairAfter || r.in.refusal() != nil {
		return false, nil
	}
	return true, r.begin(ctx, m)
}

func (r repairer) begin(ctx context.Context, m master) error {
	if r.in.seen.unreachable != nil {
		// That we cannot reach the only master does not make it broken. Ask it.
		if _, err := r.vms.runScript(ctx, m.VM, remote.Inspect()); !broken(err) {
			return chain.Join(err, waiting("%s is healthy, but the operator cannot reach the API: check the network between them", m.name()))
		}
	}
	if err := (preflight{r.common}).check(ctx); err != nil {
		return err
	}
	r.events.emit(corev1.EventTypeWarning, reason.RepairingMaster, "%s has not reported for %s: its VM is recreated around its etcd disk", m.name(), repairAfter)
	r.in.record.Replacement = &state.Replacement{Index: m.Index, VMID: m.vmID, Started: r.in.timestamp(), Cause: model.Unhealthy}
	return nil
}
