package masters

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/state"

	"github.com/azure-operator/azure-operator/pkg/chain"
)

// migrator begins and ends a migration, and holds it while a person must act.
type migrator struct{ *common }

// legacy returns the masters that a migration leaves behind.
func (in *input) legacy() set {
	if in.record.Migration.From == in.record.Migration.To {
		return in.seen.set
	}
	return in.seen.other
}

// wantsRollback reports whether the spec has the old image back, or names another snapshot.
func (in *input) wantsRollback() bool {
	m := in.record.Migration
	if m == nil {
		return false
	}
	renamed := m.Restore && in.spec.RestoreFrom != "" && in.spec.RestoreFrom != m.Named()
	return renamed || (m.From != m.To && in.spec.Image.OS() == m.From)
}

// recoverLostRecord starts from the first state if the record was rebuilt from its mirrors in mid-migration,
// which do not describe the migration. From there no data is deleted without a confirmation.
func (g migrator) recoverLostRecord(ctx context.Context) error {
	r := g.in.record
	if r.Migration != nil || !slices.Contains(migrating, stage(r.Stage)) {
		return nil
	}
	g.events.emit(corev1.EventTypeWarning, reason.UnknownState, "the masters were in %s, but the Secret %s has no migration on record: starting from %s",
		r.Stage, state.SecretName(g.scope.Object), Empty)
	return g.store.Swap(ctx, g.common, stage(r.Stage), Empty)
}

// check decides whether etcd's data has to move to other masters.
func (g migrator) check(ctx context.Context) (stage, error) {
	wanted, other := g.in.seen.set, g.in.seen.other
	if wanted.inUse() && other.inUse() {
		g.in.record.Finding = fmt.Sprintf("both %s and %s have masters or etcd disks, and no migration is on record. Find out which has the newer data, "+
			"snapshot the other's disks, and delete its VMs and disks", wanted.ID().Describe(), other.ID().Describe())
		return ManualInterventionRequired, nil
	}
	if !g.in.wantsMigration() {
		// The rules of a migration whose record was lost would keep the API closed for ever.
		return DeploymentUninitialized, apiBlock(g).removeRules(ctx)
	}
	if err := g.in.refusal(); err != nil {
		return stay, err
	}
	if err := successors(g).checkNewSet(ctx, g.in.spec.Replicas); err != nil {
		return stay, err
	}
	if err := successors(g).checkSysext(ctx); err != nil {
		return stay, err
	}

	m := &state.EtcdMigration{Started: g.in.timestamp(), To: wanted.OS}
	for _, s := range []set{wanted, other} {
		if s.inUse() {
			m.From = s.OS
		}
	}
	if g.in.wantsRestore() {
		return restorer(g).begin(ctx, m)
	}
	g.in.record.Migration, g.in.record.Replacement, g.in.record.Removal = m, nil, nil
	return WaitForBackupConfirmation, nil
}

func (g migrator) awaitConfirmation(ctx context.Context) (stage, error) {
	m := g.in.record.Migration
	if g.in.spec.Image.OS() != m.To || (m.Restore && (g.in.spec.RestoreFrom != m.Named() || g.in.wantsRestore())) {
		g.in.record.Migration = nil
		if m.Restore {
			g.in.record.Restore = nil
		}
		return reassess, nil
	}
	why := fmt.Sprintf("the masters are to move from %s to %s, and the API will be down meanwhile; back up what you must", m.From, m.To)
	if m.Restore {
		why = fmt.Sprintf("the masters still have VMs: their API will be down, and what they hold beyond %s will be lost", m.Named())
	}
	if err := g.in.refusal(); err != nil {
		return stay, err
	}
	if err := awaitGate(ctx, g.common, WaitForBackupConfirmation, why); err != nil {
		return stay, err
	}
	// The spec and the quotas have had any time to change at the gate.
	if err := successors(g).checkNewSet(ctx, g.in.spec.Replicas); err != nil || !m.Restore {
		return DeallocateLegacyInstance, err
	}
	if _, err := sources(g).check(ctx, m.Source); err != nil {
		return stay, err
	}
	return DeallocateLegacyInstance, restorer(g).backUp(ctx)
}

// awaitIntervention touches nothing, and leaves when what it found no longer holds.
func (g migrator) awaitIntervention(_ context.Context) (stage, error) {
	if g.in.record.Migration == nil && (!g.in.seen.inUse() || !g.in.seen.other.inUse()) {
		g.in.record.Finding = ""
		return reassess, nil
	}
	return stay, chain.Stalled(string(ManualInterventionRequired), "%s", g.in.record.Finding)
}

// finish ends a migration, once the API is open again.
func (g migrator) finish(ctx context.Context) (stage, error) {
	if err := workers(g).restartKubelets(ctx); err != nil {
		return stay, err
	}
	if first := g.in.seen.masters[0]; hasVM(first) && !g.in.record.Migration.RolledBack {
		// A snapshot can be from before the last upgrade or rotation.
		if err := chain.Join(kubeadmObjects(g).upgrade(ctx, first.version()), g.deps.PublishAuthorities(ctx, g.scope), g.snapshots.prune(ctx)); err != nil {
			return stay, err
		}
	}
	if m := g.in.record.Migration; m.Restore && !m.RolledBack {
		if err := workers(g).deleteNodesWithoutVM(ctx); err != nil {
			return stay, err
		}
	}
	g.in.record.Migration, g.in.record.Finding = nil, ""
	return DeploymentCompleted, nil
}
