package dependents

import (
	"context"
	"strings"

	"github.com/giantswarm/microerror"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// Backup lets an EtcdBackup's snapshot go only if the backup was deleted by name or with its Cluster, and no restore needs it.
func Backup(deps *scope.Deps) chain.Resource[*scope.Backup] {
	return chain.NewResource(name, nil, func(ctx context.Context, p *scope.Backup) error {
		if deletionApproved(p.Object) {
			return nil
		}
		if with, err := deps.DeletedWith(ctx, p.Object); err != nil {
			return err
		} else if with != "" {
			return chain.Release(reason.LeftInAzure, "it was deleted with its %s and not by name, so %s stays in Azure", with, p.Placement.BackupSnapshot().Describe())
		}
		var masters infrav1.AzureMachine
		err := deps.Live.Get(ctx, client.ObjectKey{Namespace: p.Object.GetNamespace(), Name: p.Placement.Cluster + model.MastersSuffix}, &masters)
		if err == nil && masters.DeletionTimestamp == nil && strings.TrimSpace(masters.Annotations[model.RestoreAnnotation]) == p.Object.GetName() {
			return chain.Pending(reason.InUse, "the deletion waits until the annotation %s is removed from the AzureMachine %s", model.RestoreAnnotation, masters.Name)
		}
		return microerror.Mask(client.IgnoreNotFound(err))
	})
}

// backupsOf returns the backups that go with a Cluster: all but those in a backup group.
func backupsOf(ctx context.Context, deps *scope.Deps, p *scope.Cluster) (objects []client.Object, err error) {
	backups, err := deps.Backups(ctx, client.ObjectKeyFromObject(p.Object))
	for i := range backups {
		if !model.OutlivesCluster(&backups[i]) {
			objects = append(objects, &backups[i])
		}
	}
	return objects, err
}
