package tree

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// Backups and policies only add to what is shown of the clusters. So a user who may not list
// them, and a management cluster that lacks their CRDs, still get a status.

func unavailable(err error) bool {
	_, unwatched := errors.AsType[*cache.ErrResourceNotCached](err)
	return unwatched || apierrors.IsForbidden(err) || meta.IsNoMatchError(err)
}

// listOptional leaves the list empty if its kind is unavailable.
func listOptional(ctx context.Context, reader client.Reader, list client.ObjectList, options ...client.ListOption) error {
	if err := reader.List(ctx, list, options...); !unavailable(err) {
		return err
	}
	return nil
}

// availableKinds returns the optional kinds that can be watched.
func availableKinds(ctx context.Context, live client.Reader, namespace string) (kinds []client.Object, err error) {
	for kind, list := range map[client.Object]client.ObjectList{
		&v1alpha1.EtcdBackup{}: &v1alpha1.EtcdBackupList{}, &v1alpha1.RolloutPolicy{}: &v1alpha1.RolloutPolicyList{},
	} {
		if err := live.List(ctx, list, client.InNamespace(namespace), client.Limit(1)); err == nil {
			kinds = append(kinds, kind)
		} else if !unavailable(err) {
			return nil, err
		}
	}
	return kinds, nil
}

// addBackups says of each Cluster among the roots when it was last backed up.
func addBackups(roots []Node, backups []v1alpha1.EtcdBackup) {
	newest := model.NewestBackups(backups)
	for i, root := range roots {
		if backup := newest[client.ObjectKey{Namespace: root.Namespace, Name: root.Name}]; backup != nil && root.Kind == kindCluster {
			roots[i].Progress = join(root.Progress, "backed up "+backup.Status.TakenAt.UTC().Format(time.RFC3339))
		}
	}
}
