package masters

import (
	"context"
	"fmt"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// wantsMigration reports whether a migration or a restore has yet to be begun.
func (r *run) wantsMigration() bool {
	return r.record.Migration == nil && (r.seen.other.inUse() || r.wantsRestore())
}

func (r *run) wantsRestore() bool {
	return r.Spec.RestoreFrom != "" && (r.record.Restore == nil || r.record.Restore.Snapshot != r.Spec.RestoreFrom)
}

// checkMigration decides whether etcd's data has to move to other masters.
func checkMigration(ctx context.Context, r *run) (state, error) {
	wanted, other := r.seen.set, r.seen.other
	if wanted.inUse() && other.inUse() {
		r.record.Finding = fmt.Sprintf("both %s and %s have masters or etcd disks, and no migration is on record. Find out which has the newer data, "+
			"snapshot the other's disks, and delete its VMs and disks", wanted.ID().Describe(), other.ID().Describe())
		return ManualInterventionRequired, nil
	}
	if !r.wantsMigration() {
		// The rules of a move whose record was lost would keep the API closed for ever.
		return DeploymentUninitialized, r.removeRules(ctx)
	}
	if err := r.refusal(); err != nil {
		return "", err
	}
	if err := r.preflight(ctx); err != nil {
		return "", err
	}

	m := &etcdMigration{Started: r.now(), To: wanted.OS}
	for _, s := range []set{wanted, other} {
		if s.inUse() {
			m.From = s.OS
		}
	}
	if r.wantsRestore() {
		return r.beginRestore(ctx, m)
	}
	r.record.Migration, r.record.Replacement = m, nil
	return WaitForBackupConfirmation, nil
}

func (r *run) beginRestore(ctx context.Context, m *etcdMigration) (state, error) {
	request := &restoreRequest{Snapshot: r.Spec.RestoreFrom, Refused: r.seen.unreachable == nil}
	if request.Refused {
		// Were it left standing, the next hiccup of the API would turn the cluster back in time.
		r.record.Restore = request
		return DeploymentUninitialized, nil
	}
	m.Restore, m.Source = true, r.Placement.ID(model.Snapshots, request.Snapshot)
	if err := r.checkSource(ctx, m.Source); err != nil {
		return "", err
	}
	r.record.Migration, r.record.Restore, r.record.Replacement = m, request, nil
	if len(r.legacy().where(hasVM)) > 0 {
		return WaitForBackupConfirmation, nil
	}
	return DeallocateLegacyInstance, nil
}

// checkSource returns nil if the snapshot that the user named can be restored.
func (r *run) checkSource(ctx context.Context, id model.ID) error {
	source, err := azure.Get[armcompute.Snapshot](ctx, r.Azure, id)
	switch {
	case azure.IsNotFound(err):
		return chain.Stalled(reason.SnapshotNotFound, "metadata.annotations[%s]: the group %s has no snapshot %s: name one that `az snapshot list -g %[2]s` lists",
			model.RestoreAnnotation, r.Placement.ResourceGroup, id.Name())
	case err != nil:
		return err
	case !complete(source):
		return waiting("waiting for %s to be complete", id.Describe())
	}
	if tags := azure.ResourceOf(source); tags.Tag(model.TagPrefix+"installation") != "" && !r.Azure.Owns(tags) {
		return azure.Foreign(tags)
	}
	return nil
}

// forgetRestore lets a snapshot be named again once the annotation has been removed.
func (r *run) forgetRestore(ctx context.Context) error {
	if r.record.Restore == nil || r.Spec.RestoreFrom != "" || r.record.Migration != nil {
		return nil
	}
	r.record.Restore = nil
	return r.save(ctx)
}

func (r *run) refusedRestore() error {
	if r.record.Restore == nil || !r.record.Restore.Refused {
		return nil
	}
	return chain.Stalled(reason.RestoreRefused, "metadata.annotations[%s]: the cluster was serving, and a restore would lose what was written since the snapshot: remove the annotation",
		model.RestoreAnnotation)
}

// legacy returns the masters that a move leaves behind.
func (r *run) legacy() set {
	if r.record.Migration.From == r.record.Migration.To {
		return r.seen.set
	}
	return r.seen.other
}

// blocked reports whether a move has got far enough to close the API, and has yet to open it.
func (r *run) blocked() bool {
	s := annotations{}.Load(r)
	return r.record.Migration != nil && s != WaitForBackupConfirmation && s != RestartKubeletOnWorkers
}

func awaitConfirmation(ctx context.Context, r *run) (state, error) {
	m := r.record.Migration
	if r.Spec.Image.OS() != m.To || (m.Restore && r.Spec.RestoreFrom != m.Source.Name()) {
		r.record.Migration = nil
		if m.Restore {
			r.record.Restore = nil
		}
		return CheckFlatcarMigrationNeeded, nil
	}
	why := fmt.Sprintf("the masters are to move from %s to %s, and the API will be down meanwhile; back up what you must", m.From, m.To)
	if m.Restore {
		why = fmt.Sprintf("the masters still have VMs, and what they hold beyond the snapshot %s will be lost", m.Source.Name())
	}
	if err := r.refusal(); err != nil {
		return "", err
	}
	return DeallocateLegacyInstance, r.awaitGate(ctx, WaitForBackupConfirmation, why)
}

// awaitIntervention touches nothing, and leaves when what it found no longer holds.
func awaitIntervention(_ context.Context, r *run) (state, error) {
	if r.record.Migration == nil && (!r.seen.inUse() || !r.seen.other.inUse()) {
		r.record.Finding = ""
		return CheckFlatcarMigrationNeeded, nil
	}
	return "", chain.Stalled(string(ManualInterventionRequired), "%s", r.record.Finding)
}
