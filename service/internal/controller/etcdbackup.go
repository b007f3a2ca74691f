package controller

import (
	"cmp"
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/resource/backup"
	"github.com/azure-operator/azure-operator/service/internal/resource/dependents"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// etcdBackupReconciler reconciles EtcdBackups.
type etcdBackupReconciler struct{ *common }

func (r etcdBackupReconciler) controller() reconcile.Reconciler {
	return newController(r.common, []chain.Resource[*scope.Backup]{
		backup.Snapshot(r.deps),
		dependents.Backup(r.deps),
	}, r.begin, reportBackup)
}

func (r etcdBackupReconciler) watches(mgr manager.Manager) *builder.Builder {
	return r.watch(mgr, &v1alpha1.EtcdBackup{})
}

func (r etcdBackupReconciler) begin(ctx context.Context, obj *v1alpha1.EtcdBackup) (*scope.Backup, error) {
	p := &scope.Backup{Base: scope.Base{Object: obj}}
	if err := r.loadState(ctx, &p.Base); err != nil {
		return p, err
	}
	masters, err := find[infrav1.AzureMachine](ctx, r.deps.Client, obj.Namespace, obj.Spec.ClusterName+model.MastersSuffix)
	if err != nil {
		return p, err
	}
	var ofMasters *model.Placement
	if masters != nil {
		ofMasters, _ = model.PlacementOf(masters) // The AzureMachine reports a record that is damaged.
	}
	placement := p.Record().Placement
	switch {
	case placement == nil && obj.DeletionTimestamp != nil:
		return p, r.beginDeletion(&p.Base)
	case placement != nil && ofMasters != nil && ofMasters.SubscriptionID == placement.SubscriptionID:
		placement.Identity = ofMasters.Identity // The cluster may have been given another since.
	}
	if obj.DeletionTimestamp == nil && !p.Record().Backup.Taken {
		wanted, err := r.placeBackup(ctx, obj, ofMasters)
		if p.Unavailable = err; err == nil {
			p.Masters, placement = masters, cmp.Or(placement, &wanted)
		} else if placement == nil {
			return p, err
		}
	}
	r.place(&p.Base, *placement)
	return p, nil
}

// placeBackup returns where a new backup goes, or why none can be taken now.
func (r etcdBackupReconciler) placeBackup(ctx context.Context, obj *v1alpha1.EtcdBackup, masters *model.Placement) (model.Placement, error) {
	if err := model.CheckBackup(obj); err != nil {
		return model.Placement{}, scope.Invalid(err)
	}
	cluster, err := r.activeCluster(ctx, obj.Namespace, obj.Spec.ClusterName)
	if err != nil {
		wait := chain.OutcomeOf(err)
		wait.Watched = false // Clusters are not watched, since each change of one would wake all its backups.
		return model.Placement{}, chain.Join(wait)
	}
	if masters == nil {
		return model.Placement{}, chain.Pending(reason.WaitingForMasters, "waiting for the masters to serve the cluster's API")
	}
	backups, err := model.BackupsOf(cluster)
	if err := cmp.Or(err, backups.CheckGroup(*masters)); err != nil {
		return model.Placement{}, invalidIn(cluster, err)
	}
	return masters.ForBackup(obj, backups), nil
}

func reportBackup(obj *v1alpha1.EtcdBackup, p *scope.Backup, _ chain.Outcome) {
	if snapshot, complete := p.Snapshot.Lookup(); complete {
		obj.Status.SnapshotID, obj.Status.Version = string(p.Placement.BackupSnapshot()), snapshot.Tag(model.VersionTag)
		obj.Status.TakenAt = metav1.NewTime(model.ParseTimestamp(snapshot.Tag(model.TakenTag)))
	}
}
