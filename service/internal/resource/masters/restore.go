package masters

import (
	"context"
	"fmt"
	"slices"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/bootstrap/remote"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/state"
	"github.com/azure-operator/azure-operator/service/internal/workload"
)

// restorer starts new masters from a snapshot, and verifies their data.
type restorer struct{ *common }

func (r restorer) begin(ctx context.Context, m *state.EtcdMigration) (next stage, err error) {
	if m.Source, m.Backup, err = sources(r).find(ctx, r.in.spec.RestoreFrom); err != nil {
		return stay, err
	}
	source, err := sources(r).check(ctx, m.Source)
	if err != nil {
		return stay, err
	}
	record := r.in.record
	if !r.in.seen.inUse() && !r.in.seen.other.inUse() && record.RunningVersion == "" { // The cluster is being made again.
		record.DiskDriverByDefault = source.Tag(model.DiskDriverTag) == "true"
	}
	m.Restore = true
	record.Migration, record.Replacement, record.Removal = m, nil, nil
	record.Restore = &state.RestoreRequest{Snapshot: r.in.spec.RestoreFrom, Request: r.in.spec.RestoreRequest}
	if len(r.in.legacy().where(hasVM)) > 0 {
		return WaitForBackupConfirmation, nil
	}
	return DeallocateLegacyInstance, nil
}

// backUp returns nil once the restore can be undone. Masters that do not serve get only the snapshots of their disks.
func (r restorer) backUp(ctx context.Context) error {
	if r.in.seen.unreachable != nil && !r.store.done(stepBackUp) {
		return nil
	}
	// From here on, a moment in which the API does not answer is no reason to go without.
	if err := r.store.once(ctx, stepBackUp, func() error { return nil }); err != nil {
		return err
	}
	return r.deps.AwaitBackup(ctx, r.scope.Owner, model.BeforeRestore, r.in.record.Migration.Started.Time)
}

const stepBackUp = "back up"

// forgetRequest lets a snapshot be named again once the annotation has been removed.
func (r restorer) forgetRequest(ctx context.Context) error {
	if r.in.record.Restore == nil || r.in.spec.RestoreFrom != "" || r.in.record.Migration != nil {
		return nil
	}
	r.in.record.Restore = nil
	return r.store.save(ctx)
}

// awaitFirst waits for the first new master to serve from the snapshot's data.
func (r restorer) awaitFirst(ctx context.Context) (stage, error) {
	if r.in.needsRebuild() {
		return DeploymentUninitialized, r.deleteOutdated(ctx)
	}
	first := r.in.seen.masters[0]
	if !r.store.done("serving") {
		report, err := r.vms.runScript(ctx, first.VM, remote.Inspect())
		if err != nil {
			return stay, err
		}
		if r.in.record.Finding = r.in.dataMismatch(report.ClusterID, report.RestoredRevision); r.in.record.Finding != "" {
			return ManualInterventionRequired, nil
		}
		if err := r.store.markDone(ctx, "serving"); err != nil {
			return stay, err
		}
	}
	if r.in.spec.PauseAfterRestore {
		why := fmt.Sprintf("etcd serves from the snapshot on %s, and the API is still closed", first.name())
		if err := awaitGate(ctx, r.common, WaitForRestore, why); err != nil {
			return stay, err
		}
	}
	r.in.record.Migration.Serving = true
	return WaitForMastersToBecomeReady, nil
}

// deleteOutdated deletes the new masters that are not what the user wants any more: they may never boot.
func (r restorer) deleteOutdated(ctx context.Context) error {
	outdated := r.in.seen.where(r.in.outdated)
	if len(outdated) == 0 {
		return nil
	}
	if err := r.in.refusal(); err != nil {
		return err
	}
	if err := successors(r).checkReplacing(ctx, outdated...); err != nil {
		return err
	}
	return each(ctx, outdated, r.vms.delete)
}

// verify waits for the masters while the API is closed. It asks a master, grows the
// cluster a member at a time, and lets the legacy masters go only if the data is the same.
func (r restorer) verify(ctx context.Context) (stage, error) {
	if r.in.needsRebuild() {
		return DeploymentUninitialized, r.deleteOutdated(ctx)
	}
	report, err := r.vms.runScript(ctx, r.in.seen.masters[0].VM, remote.Inspect())
	if err != nil {
		return stay, err
	}
	if r.in.record.Finding = r.in.dataMismatch(report.ClusterID, report.RestoredRevision); r.in.record.Finding != "" {
		return ManualInterventionRequired, nil
	}
	existing := r.in.seen.where(hasVM)
	for _, m := range existing {
		i := slices.IndexFunc(report.Nodes, func(n remote.Node) bool {
			return n.Name == m.name() && n.Ready && workload.Node{SystemUUID: n.SystemUUID}.RunsOn(m.vmID)
		})
		if i < 0 || !slices.Contains(report.Members, remote.Member{Name: m.name(), Healthy: true}) {
			return stay, waiting("waiting for %s to be a healthy member, with a Ready node", m.name())
		}
		if err := awaitVersion(m, report.Nodes[i].Version); err != nil {
			return stay, err
		}
	}
	if r.in.record.Migration.Joined = len(existing); len(r.in.due()) > 0 {
		return DeploymentUninitialized, nil
	}
	return DeleteLegacyVMSS, nil
}

// needsRebuild reports whether a new master has to be made, or made again.
func (in *input) needsRebuild() bool {
	return slices.ContainsFunc(in.seen.masters, in.outdated) || len(in.due()) > 0
}

// dataMismatch says why the new masters do not hold the cluster's data, and is "" if they do.
func (in *input) dataMismatch(clusterUID string, revision int64) string {
	m := in.record.Migration
	var finding string
	switch known := in.record.ClusterUID; {
	case known != "" && clusterUID != known:
		finding = fmt.Sprintf("they serve another cluster: kube-system has the UID %s, not %s", clusterUID, known)
	case revision < m.Revision:
		finding = fmt.Sprintf("they are at etcd's revision %d, and %d was seen before", revision, m.Revision)
	default:
		return ""
	}
	remedy := "give the masters their old image back, which rolls back to the legacy ones"
	if m.From == "" || m.From == m.To {
		remedy = "name another snapshot in the annotation " + model.RestoreAnnotation
	}
	return fmt.Sprintf("the new masters were made from %s, but %s. The API stays closed: %s", m.Source.Describe(), finding, remedy)
}

func (in *input) refusedRestore() error {
	if in.record.Restore == nil || !in.record.Restore.Refused {
		return nil
	}
	return chain.Stalled(reason.RestoreRefused, "metadata.annotations[%s]: the cluster was serving, and a restore would lose what was written since the snapshot: remove the annotation, and set it again to restore",
		model.RestoreAnnotation)
}
