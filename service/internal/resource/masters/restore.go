package masters

import (
	"context"
	"fmt"
	"slices"

	"github.com/azure-operator/azure-operator/service/internal/bootstrap/remote"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/workload"
)

// awaitRestore waits for the first new master to serve from the snapshot's data.
func awaitRestore(ctx context.Context, r *run) (state, error) {
	if next, err := r.rebuild(ctx); next != "" || err != nil {
		return next, err
	}
	var mismatch bool
	err := r.once(ctx, "serving", func() error {
		report, err := r.runScript(ctx, r.seen.masters[0].VM, remote.Inspect())
		if mismatch = err == nil && r.dataMismatch(report.ClusterID, report.RestoredRevision); mismatch {
			return waiting("the proof failed")
		}
		return err
	})
	if mismatch {
		return ManualInterventionRequired, nil
	}
	if err == nil && r.Spec.PauseAfterRestore {
		err = r.awaitGate(ctx, WaitForRestore, fmt.Sprintf("etcd serves from the snapshot on %s, and the API is still closed", r.seen.masters[0].name()))
	}
	r.record.Migration.Serving = true
	return WaitForMastersToBecomeReady, err
}

// rebuild returns DeploymentUninitialized if a new master has lost its VM, and
// first takes away one that is not what the user wants any more: it may never boot.
func (r *run) rebuild(ctx context.Context) (state, error) {
	if outdated := r.seen.where(r.outdated); len(outdated) > 0 {
		if err := r.refusal(); err != nil {
			return "", err
		}
		return DeploymentUninitialized, each(ctx, outdated, r.deleteVM)
	}
	if len(r.due()) > 0 {
		return DeploymentUninitialized, nil
	}
	return "", nil
}

// verifyRestore is awaitMasters while the API is closed. It asks a master, grows the
// cluster a member at a time, and lets the legacy masters go only if the data is the same.
func verifyRestore(ctx context.Context, r *run) (state, error) {
	if next, err := r.rebuild(ctx); next != "" || err != nil {
		return next, err
	}
	report, err := r.runScript(ctx, r.seen.masters[0].VM, remote.Inspect())
	if err != nil {
		return "", err
	}
	if r.dataMismatch(report.ClusterID, report.Revision) {
		return ManualInterventionRequired, nil
	}
	existing := r.seen.where(hasVM)
	for _, m := range existing {
		i := slices.IndexFunc(report.Nodes, func(n remote.Node) bool {
			return n.Name == m.name() && n.Ready && workload.Node{SystemUUID: n.SystemUUID}.RunsOn(m.vmID)
		})
		if i < 0 || !slices.Contains(report.Members, remote.Member{Name: m.name(), Healthy: true}) {
			return "", waiting("waiting for %s to be a healthy member, with a Ready node", m.name())
		}
		if err := awaitVersion(m, report.Nodes[i].Version); err != nil {
			return "", err
		}
	}
	if r.record.Migration.Joined = len(existing); len(r.due()) > 0 {
		return DeploymentUninitialized, nil
	}
	return DeleteLegacyVMSS, nil
}

// dataMismatch reports whether the new masters do not hold the cluster's data, and notes why.
func (r *run) dataMismatch(identity string, revision int64) bool {
	m := r.record.Migration
	var finding string
	switch {
	case r.clusterUID() != "" && identity != r.clusterUID():
		finding = fmt.Sprintf("they serve another cluster: kube-system has the UID %s, not %s", identity, r.clusterUID())
	case revision < m.Revision:
		finding = fmt.Sprintf("they are at etcd's revision %d, and %d was seen before", revision, m.Revision)
	default:
		return false
	}
	wayOut := "give the masters their old image back, which rolls back to the legacy ones"
	if m.From == "" || m.From == m.To {
		wayOut = "name another snapshot in the annotation " + model.RestoreAnnotation
	}
	r.record.Finding = fmt.Sprintf("the new masters were made from %s, but %s. The API stays closed: %s", m.Source.Describe(), finding, wayOut)
	return true
}
