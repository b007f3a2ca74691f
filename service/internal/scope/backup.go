package scope

import (
	"context"
	"slices"
	"time"

	"github.com/giantswarm/microerror"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// ConditionBackedUp says on a Cluster whether its backups succeed. It is unknown until the first.
const ConditionBackedUp = "BackedUp"

// Backup is the scope of an EtcdBackup.
type Backup struct {
	Base

	// Masters is nil if the cluster has none, or once the backup has been taken. Unavailable then says why it cannot be taken now.
	Masters     *infrav1.AzureMachine
	Unavailable error

	// Snapshot is known once it is complete.
	Snapshot chain.Value[azure.Resource]
}

// RequestBackup creates the named EtcdBackup of a cluster, unless it exists, and returns it.
func (d *Deps) RequestBackup(ctx context.Context, cluster *clusterv1.Cluster, trigger model.BackupTrigger, occasion time.Time) (*v1alpha1.EtcdBackup, error) {
	backup := &v1alpha1.EtcdBackup{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: trigger.BackupName(cluster.Name, occasion)}}
	if err := d.Live.Get(ctx, client.ObjectKeyFromObject(backup), backup); !apierrors.IsNotFound(err) {
		return backup, microerror.Mask(err)
	}
	backup.Spec.ClusterName = cluster.Name
	LabelBackup(backup, cluster)
	backup.Labels[model.BackupTriggerLabel] = string(trigger)
	model.Annotate(backup, model.RequestedAnnotation, d.Clock.Now().UTC().Format(time.RFC3339))
	return backup, client.IgnoreAlreadyExists(d.Create(ctx, backup))
}

// AwaitBackup is RequestBackup, and returns nil once the backup is Ready. It never stalls, so that the masters are still repaired.
func (d *Deps) AwaitBackup(ctx context.Context, cluster *clusterv1.Cluster, trigger model.BackupTrigger, occasion time.Time) error {
	backup, err := d.RequestBackup(ctx, cluster, trigger, occasion)
	if err != nil {
		return err
	}
	switch ready := meta.FindStatusCondition(backup.Status.Conditions, chain.ConditionReady); {
	case ready == nil:
		return chain.Pending(reason.WaitingForBackup, "waiting for the EtcdBackup %s", backup.Name).Because(DependsOn(backup))
	case ready.Status != metav1.ConditionTrue || backup.DeletionTimestamp != nil:
		return chain.Pending(reason.WaitingForBackup, "waiting for the EtcdBackup %s: %s", backup.Name, ready.Message).Because(DependsOn(backup))
	}
	return nil
}

// LabelBackup gives a backup, in memory, its cluster's name and shard.
func LabelBackup(backup *v1alpha1.EtcdBackup, cluster *clusterv1.Cluster) {
	metav1.SetMetaDataLabel(&backup.ObjectMeta, clusterv1.ClusterNameLabel, cluster.Name)
	if shard, ok := cluster.Labels[clusterv1.WatchLabel]; ok {
		backup.Labels[clusterv1.WatchLabel] = shard
	}
}

// Backups returns, afresh, the EtcdBackups of a cluster.
func (d *Deps) Backups(ctx context.Context, cluster client.ObjectKey) ([]v1alpha1.EtcdBackup, error) {
	var list v1alpha1.EtcdBackupList
	err := d.Live.List(ctx, &list, client.InNamespace(cluster.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.Name})
	return slices.DeleteFunc(list.Items, func(b v1alpha1.EtcdBackup) bool { return b.Spec.ClusterName != cluster.Name }), microerror.Mask(err)
}
