package masters

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/bootstrap/remote"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/workload"
)

// drainTimeout is how long a disruption budget can hold up a master.
const drainTimeout = 10 * time.Minute

func checkUpgrade(_ context.Context, r *run) (state, error) {
	switch {
	case r.record.Migration != nil && !r.record.Migration.Serving:
		return WaitForRestore, nil
	case r.record.Migration == nil && r.upgrading():
		return MasterInstancesUpgrading, nil
	}
	return WaitForMastersToBecomeReady, nil
}

// upgrading reports whether a roll has yet to begin, or to end.
func (r *run) upgrading() bool {
	running, known := r.runningVersion()
	return r.record.Replacement != nil || slices.ContainsFunc(r.seen.masters, r.outdated) || (known && running != r.Spec.Version)
}

// upgrade replaces one master's VM at a time. It only takes VMs away: the
// deployment's states make each again, and lead back here.
func upgrade(ctx context.Context, r *run) (state, error) {
	// A VM is made from the spec, so none is taken away while that cannot be followed.
	if err := r.refusal(); err != nil {
		return "", err
	}
	if r.wantsMigration() || len(r.due()) > 0 {
		return CheckFlatcarMigrationNeeded, nil
	}
	if current := r.record.Replacement; current != nil {
		m := r.seen.masters[current.Index]
		if m.vmID == current.VMID {
			return CheckFlatcarMigrationNeeded, r.drainAndDelete(ctx, m, current)
		}
		if err := r.awaitAndUncordon(ctx, m); err != nil {
			return r.orRepair(ctx, err)
		}
		r.record.Replacement, r.record.Unreachable, r.record.Done = nil, nil, nil
		if err := r.save(ctx); err != nil {
			return "", err
		}
	}

	outdated := r.seen.where(r.outdated)
	if len(outdated) == 0 {
		return WaitForMastersToBecomeReady, r.finishUpgrade(ctx)
	}
	// One that is broken anyway costs no quorum, and may be broken by what has since been mended.
	m := outdated[max(0, slices.IndexFunc(outdated, func(m master) bool { return !healthy(m) }))]
	if err := chain.Join(r.awaitOthers(m), r.awaitWindow(m)); err != nil {
		return r.orRepair(ctx, err)
	}
	return "", r.beginReplacement(ctx, m)
}

// orRepair keeps a roll from waiting for ever on a master that a repair would bring back.
func (r *run) orRepair(ctx context.Context, wait error) (state, error) {
	if repairing, err := r.repair(ctx); repairing || err != nil {
		return CheckFlatcarMigrationNeeded, err
	}
	return "", wait
}

func (r *run) awaitWindow(m master) error {
	now := r.deps.Clock.Now()
	if opens := r.Cluster.Window.Opens(now); opens.After(now) && r.clusterUID() != "" {
		return chain.Pending(reason.WaitingForWindow, "%s will be replaced in the maintenance window, which opens at %s",
			m.name(), opens.Format(time.RFC3339)).After(opens.Sub(now))
	}
	return nil
}

func (r *run) beginReplacement(ctx context.Context, m master) error {
	if err := r.preflight(ctx); err != nil {
		return err
	}
	r.record.Replacement = &replacement{Index: m.Index, VMID: m.vmID, Started: r.now()}
	if err := r.save(ctx); err != nil {
		return err
	}
	why := "it is not as specified"
	if m.vm.Tag(hashTag) == r.Spec.Hash() {
		why = "its certificates are due for renewal"
	}
	r.deps.AnnounceDeletion(scope.Deletion{Machine: m.VM, Cause: model.Outdated, Why: why})
	r.event(corev1.EventTypeNormal, reason.ReplacingMaster, "the VM of %s is made anew, since %s", m.name(), why)
	return waiting("replacing %s", m.name())
}

func (r *run) others(m master) []master {
	return r.seen.where(func(other master) bool { return other.Index != m.Index && (hasVM(other) || hasDisk(other)) })
}

func (r *run) awaitOthers(m master) error {
	for _, other := range r.others(m) {
		if err := chain.Join(r.seen.unreachable, awaitHealthy(other)); err != nil {
			return waiting("%s is not replaced while another master is unhealthy: %v", m.name(), err)
		}
	}
	return nil
}

// drainAndDelete returns nil once the master's VM is gone, or need no longer go.
func (r *run) drainAndDelete(ctx context.Context, m master, current *replacement) error {
	// Until Azure has begun, the leave to go is asked for anew each time.
	if m.vm.Properties.ProvisioningState != "Deleting" {
		if !r.outdated(m) && (!current.Repair || !unreachable(m)) { // It was changed back, or has recovered.
			current.VMID = ""
			return nil
		}
		if err := r.prepareDeletion(ctx, m, current); err != nil {
			return err
		}
	}
	return r.deleteVM(ctx, m)
}

// prepareDeletion returns nil when the cluster can do without the master, as of this moment.
func (r *run) prepareDeletion(ctx context.Context, m master, current *replacement) error {
	if err := r.awaitOthers(m); err != nil {
		return err
	}
	// A snapshot says that there was a cluster, and would keep the first master from founding it.
	if r.clusterUID() != "" && r.outdated(m) {
		if err := r.snapshot(ctx, m, current.Started); err != nil {
			return err
		}
	}
	if !unreachable(m) {
		if err := r.once(ctx, "drain", func() error { return r.drain(ctx, m, current) }); err != nil {
			return err
		}
	}
	others := r.others(m)
	if len(others) == 0 {
		return nil
	}
	// A Ready node says nothing of its etcd member.
	report, err := r.runScript(ctx, others[0].VM, remote.Inspect())
	if err != nil {
		return err
	}
	for _, member := range report.Members {
		if member.Name != m.name() && !member.Healthy {
			return waiting("%s is not replaced while etcd or the API server of %s is unhealthy", m.name(), member.Name)
		}
	}
	return nil
}

func (r *run) drain(ctx context.Context, m master, current *replacement) error {
	err := workload.Drain(ctx, r.deps.Workload, r.ClusterKey(), m.name())
	if err != nil && r.deps.Clock.Since(current.Started.Time) > drainTimeout {
		r.event(corev1.EventTypeWarning, reason.DrainTimedOut, "going on after %s: %v", drainTimeout, err)
		return nil
	}
	return err
}

// awaitAndUncordon returns nil once the master's new VM is Ready, or has to go again.
func (r *run) awaitAndUncordon(ctx context.Context, m master) error {
	if !hasVM(m) || (r.outdated(m) && !healthy(m)) {
		return nil
	}
	if r.clusterUID() == "" {
		return nil // There is no cluster to keep whole yet.
	}
	if err := chain.Join(r.seen.unreachable, awaitHealthy(m)); err != nil {
		return err
	}
	return workload.Uncordon(ctx, r.deps.Workload, r.ClusterKey(), m.name())
}

func (r *run) finishUpgrade(ctx context.Context) error {
	if running, known := r.runningVersion(); !known || running == r.Spec.Version {
		return nil
	}
	if err := chain.Join(r.seen.unreachable, each(ctx, r.seen.where(hasVM), func(_ context.Context, m master) error { return awaitHealthy(m) })); err != nil {
		return err
	}
	if err := r.upgradeKubeadmObjects(ctx); err != nil {
		return err
	}
	return r.deps.Edit(ctx, r.Object, func() { model.Annotate(r.Object, model.RunningVersionAnnotation, r.Spec.Version.String()) })
}
