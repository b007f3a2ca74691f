package masters

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/bootstrap/remote"
	"github.com/azure-operator/azure-operator/service/internal/machine"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
	"github.com/azure-operator/azure-operator/service/internal/workload"
)

// replacer replaces or removes one master at a time. It only takes VMs away: the
// deployment's states make each again, or its successor, and lead back here.
type replacer struct{ *common }

func (r replacer) roll(ctx context.Context) (stage, error) {
	refusal := r.in.refusal()
	switch {
	case refusal == nil && (r.in.wantsMigration() || len(r.in.due()) > 0):
		return reassess, nil
	case r.in.record.Removal != nil && !r.in.wantsMigration():
		return reassess, remover(r).remove(ctx)
	case r.in.record.Replacement != nil && r.in.record.Replacement.Cancelled:
	case refusal != nil: // A VM is made from the spec, so none is taken away while that cannot be followed.
		return stay, refusal
	}
	if r.in.record.Replacement != nil {
		m := r.in.replaced()
		if phase := r.in.replacementPhase(); phase != phaseFinish {
			return r.takeAwayOrRepair(ctx, m, phase)
		}
		if err := r.awaitAndUncordon(ctx, m); err != nil {
			return repairer(r).repairOr(ctx, err)
		}
		r.in.record.Replacement, r.in.record.Unreachable, r.in.record.Done = nil, nil, nil
		if err := cmp.Or(r.store.save(ctx), refusal); err != nil {
			return stay, err
		}
	}
	return r.next(ctx)
}

// next begins the next removal or replacement, or ends the roll.
func (r replacer) next(ctx context.Context) (stage, error) {
	if r.in.shrinking() {
		return stay, r.beginScaleIn(ctx, r.in.nextToRemove())
	}
	m, found := r.in.nextToReplace()
	if !found {
		if err := r.finishRoll(ctx); err != nil {
			return repairer(r).repairOr(ctx, err)
		}
		r.in.record.FailedSurge = nil
		return WaitForMastersToBecomeReady, nil
	}
	if err := r.in.mayReplace(m); err != nil {
		return repairer(r).repairOr(ctx, err)
	}
	surge, err := surger(r).choose(ctx, m)
	if err != nil {
		return repairer(r).repairOr(ctx, err)
	}
	return stay, r.begin(ctx, m, surge)
}

func (r replacer) begin(ctx context.Context, m master, surge *state.Surge) error {
	if err := successors(r).checkSysext(ctx); err != nil {
		return err
	}
	deletion := scope.Deletion{Machine: m.VM, Cause: model.Outdated, Why: r.in.whyOutdated(m)}
	if m.deleted {
		deletion.Cause, deletion.Why = model.Deleted, "its Machine was deleted"
	}
	r.in.record.Replacement = &state.Replacement{Index: m.Index, VMID: m.vmID, Started: r.in.timestamp(), Cause: deletion.Cause, Surge: surge}
	if err := r.store.save(ctx); err != nil {
		return err
	}
	how := "the VM of " + m.name() + " is recreated"
	if surge != nil {
		successor := r.in.seen.masters[surge.Index]
		deletion.LeavesEtcd, deletion.Successor, how = true, successor.VM, m.name()+" is replaced by "+successor.name()
	}
	r.deps.AnnounceDeletion(deletion)
	r.events.emit(corev1.EventTypeNormal, reason.ReplacingMaster, "%s, since %s", how, deletion.Why)
	return waiting("replacing %s", m.name())
}

// beginScaleIn needs no maintenance window, like the scaling of workers.
func (r replacer) beginScaleIn(ctx context.Context, m master) error {
	const why = "the cluster has more masters than replicas"
	if !exists(m) {
		r.in.record.Removal = &state.Removal{Index: m.Index, Since: r.in.timestamp()}
		return chain.Join(r.store.save(ctx), waiting("removing the etcd members of masters that were lost"))
	}
	r.in.record.Replacement = &state.Replacement{Index: m.Index, VMID: m.vmID, Started: r.in.timestamp(), Cause: model.ScaledIn}
	if err := r.store.save(ctx); err != nil {
		return err
	}
	r.deps.AnnounceDeletion(scope.Deletion{Machine: m.VM, Cause: model.ScaledIn, Why: why, LeavesEtcd: true})
	r.events.emit(corev1.EventTypeNormal, reason.RemovingMaster, "%s is removed, since %s", m.name(), why)
	return waiting("removing %s", m.name())
}

// takeAwayOrRepair lets the repair of another master come first, if that one has gone down since the replacement began.
func (r replacer) takeAwayOrRepair(ctx context.Context, m master, p phase) (stage, error) {
	err := r.takeAway(ctx, m, p)
	if err != nil && p == phasePrepare && healthy(m) && r.in.awaitOthers(m) != nil {
		return repairer(r).repairOr(ctx, err)
	}
	return reassess, err
}

// takeAway returns nil once the master's VM is gone, need no longer go, or is left to a removal, or once its successor is due.
func (r replacer) takeAway(ctx context.Context, m master, p phase) error {
	current := r.in.record.Replacement
	switch {
	case p == phaseCancel:
		current.Cancelled, current.Surge = true, nil
		return nil
	case p == phaseDeleting:
		return r.vms.delete(ctx, m)
	case current.Surge != nil && current.Surge.Since.IsZero():
		return surger(r).start(ctx, m)
	case current.Surge != nil:
		if err := surger(r).awaitSuccessor(ctx); err != nil {
			return err
		}
	case current.Cause != model.ScaledIn:
		return r.deleteVM(ctx, m)
	}
	if err := r.prepareDeletion(ctx, m); err != nil {
		return err
	}
	r.in.record.Replacement, r.in.record.FailedSurge = nil, nil
	r.in.record.Removal = &state.Removal{Index: m.Index, Since: r.in.timestamp()}
	return nil
}

// deleteVM is for a master that keeps its disk. Until Azure has begun, every reconcile checks again that
// the spec, which may have changed, can be followed, and that the cluster can do without the master.
func (r replacer) deleteVM(ctx context.Context, m master) error {
	if err := successors(r).checkReplacing(ctx, m); err != nil {
		return err
	}
	// A patch that was killed leaves its master's kubelet stopped until it runs again, so it must not wait for
	// the nodes. It checks etcd's members itself.
	if err := etcdUpgrader(r).patchMembers(ctx); err != nil {
		return err
	}
	if err := r.prepareDeletion(ctx, m); err != nil {
		return err
	}
	if err := etcdReverter(r).decide(ctx, m); err != nil {
		return err
	}
	return r.vms.delete(ctx, m)
}

// prepareDeletion returns nil when the cluster can do without the master, as of this moment.
func (r replacer) prepareDeletion(ctx context.Context, m master) error {
	current := r.in.record.Replacement
	if err := r.in.awaitOthers(m); err != nil {
		return err
	}
	// A snapshot says that there was a cluster, and would keep the first master from running kubeadm init.
	if r.in.record.ClusterUID != "" && (r.in.mustGo(m) || current.Cause == model.ScaledIn) {
		if err := r.snapshots.take(ctx, m, current.Started); err != nil {
			return err
		}
	}
	if err := r.drain(ctx, m, r.in.drainingSince()); err != nil {
		return err
	}
	if others := slices.DeleteFunc(r.in.seen.others(m), func(other master) bool { return !healthy(other) }); len(others) > 0 {
		report, err := r.vms.runScript(ctx, others[0].VM, remote.Inspect())
		if err != nil {
			return err
		}
		if err := r.in.awaitOtherMembers(m, report.Members); err != nil {
			return err
		}
	}
	if m.deleted {
		return r.machines.Confirm(ctx, []*machine.Machine{m.machine})
	}
	return nil
}

func (r replacer) drain(ctx context.Context, m master, since metav1.Time) error {
	if m.machine == nil {
		return waiting("waiting for the Machine %s", m.name())
	}
	drain := func(node string) error {
		return r.machines.Drain(ctx, m.machine, node, since.Time, r.in.spec.Template.DrainTimeout())
	}
	if unreachable(m) {
		return drain("") // Only the Machine's hooks are waited for.
	}
	return r.store.once(ctx, "drain "+m.name(), func() error { return drain(m.name()) })
}

// awaitAndUncordon returns nil once the master's new VM is Ready, or has to go again.
func (r replacer) awaitAndUncordon(ctx context.Context, m master) error {
	if !hasVM(m) || ((r.in.mustGo(m) || r.in.shrinking()) && !healthy(m)) {
		return nil
	}
	if r.in.record.ClusterUID == "" {
		return nil // There is no cluster to keep whole yet.
	}
	if err := chain.Join(r.in.seen.unreachable, awaitHealthy(m)); err != nil {
		return err
	}
	return workload.Uncordon(ctx, r.deps.Workload, r.scope.ClusterKey(), m.name())
}

// finishRoll updates kubeadm's objects in the cluster. A new version counts as running once all masters are healthy with it.
func (r replacer) finishRoll(ctx context.Context) error {
	running, known := r.in.runningVersion()
	switch {
	case !known:
		return nil
	case running == r.in.spec.Version:
		return kubeadmObjects(r).update(ctx)
	}
	unhealthy := each(ctx, r.in.seen.where(hasVM), func(_ context.Context, m master) error { return awaitHealthy(m) })
	if err := chain.Join(r.in.seen.unreachable, unhealthy); err != nil {
		return err
	}
	if err := kubeadmObjects(r).upgrade(ctx, r.in.spec.Version); err != nil {
		return err
	}
	r.in.record.RunningVersion = r.in.spec.Version.String()
	return r.store.save(ctx)
}
