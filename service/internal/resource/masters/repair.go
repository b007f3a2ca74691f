package masters

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/bootstrap/remote"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// repairAfter is how long a master may stay silent before its VM is recreated.
const repairAfter = 15 * time.Minute

// repair starts masters that were switched off, and reports whether it has
// marked for replacement one that runs and has been silent for too long.
func (r *run) repair(ctx context.Context) (bool, error) {
	suspects := r.seen.where(func(m master) bool { return hasVM(m) && unreachable(m) })
	for _, m := range suspects {
		if power, err := r.power(ctx, m.VM); err != nil {
			return false, err
		} else if power == stopped || power == deallocated {
			return false, r.start(ctx, m)
		}
	}
	// With several silent, the fault is more likely the network's, and a repair would cost quorum.
	if len(suspects) != 1 {
		r.record.Unreachable = nil
		return false, r.save(ctx)
	}
	m := suspects[0]
	if r.record.Unreachable == nil || r.record.Unreachable.VMID != m.vmID {
		r.record.Unreachable = &unreachableVM{VMID: m.vmID, Since: r.now()}
		return false, r.save(ctx)
	}
	if r.deps.Clock.Since(r.record.Unreachable.Since.Time) < repairAfter || r.refusal() != nil {
		return false, nil
	}
	if r.seen.unreachable != nil {
		// That we cannot reach the only master does not make it broken. Ask it.
		if _, err := r.runScript(ctx, m.VM, remote.Inspect()); !broken(err) {
			return false, chain.Join(err, waiting("%s is healthy, but the operator cannot reach the API: check the way there", m.name()))
		}
	}
	if err := r.preflight(ctx); err != nil {
		return false, err
	}
	r.event(corev1.EventTypeWarning, reason.RepairingMaster, "%s has been silent for %s: its VM is made anew around its etcd disk", m.name(), repairAfter)
	r.record.Replacement = &replacement{Index: m.Index, VMID: m.vmID, Started: r.now(), Repair: true}
	return true, nil
}
