package certificates

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/secret"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/authority"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// Release returns the resource that deletes a cluster's authorities after everything else. They stay
// if someone's copy of etcd's data does, which cannot be restored without them.
func Release(deps *scope.Deps) chain.Resource[*scope.Infrastructure] {
	return chain.NewResource("certificates", nil, func(ctx context.Context, p *scope.Infrastructure) error {
		copies, err := etcdCopies(ctx, deps, &p.Base)
		if err != nil {
			return err
		}
		if len(copies) == 0 {
			return release(ctx, deps, p, authority.Purposes...)
		}
		secrets := deps.Secrets(p)
		err = eachSecret(ctx, deps, p, authority.Purposes, func(ctx context.Context, s *corev1.Secret) error { return secrets.Retain(ctx, s, scope.Some(copies)) })
		if err == nil {
			deps.Events.Eventf(p.Object, nil, corev1.EventTypeWarning, string(reason.SecretsKept), "Delete",
				"the Secrets %s-ca, -etcd, -proxy and -sa are kept, since %s cannot be restored without them", p.Placement.Cluster, scope.Some(copies))
		}
		return err
	})
}

// etcdCopies names the backups that outlive the cluster, and the snapshots in the subscription and the disks in the group that were made from its etcd data.
func etcdCopies(ctx context.Context, deps *scope.Deps, p *scope.Base) (names []string, err error) {
	at, name := p.Placement, func(id model.ID) string { return id.GroupID().Name() + "/" + id.Describe() }
	backups, err := deps.Backups(ctx, p.ClusterKey())
	if err != nil {
		return nil, err
	}
	for _, backup := range backups {
		if placement, _ := model.PlacementOf(&backup); model.OutlivesCluster(&backup) {
			names = append(names, name(placement.BackupSnapshot()))
		}
	}
	// Someone whose role is on the group alone can list only that.
	for _, collection := range []model.ID{model.Subscription(at.SubscriptionID).All(model.Snapshots), at.Group().All(model.Snapshots), at.Group().All(model.Disks)} {
		all, err := azure.List[azure.Resource](ctx, p.Azure, collection)
		if azure.IgnoreUnreadable(err) != nil {
			return nil, err
		}
		for _, r := range all {
			if source := r.Properties.CreationData.SourceResourceID; at.IsEtcdDisk(source) || p.Record().Adoption.IsEtcdDisk(source) || at.EtcdSnapshotTime(source) != "" {
				names = append(names, name(r.ID))
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names))), nil
}

func release(ctx context.Context, deps *scope.Deps, p scope.Placed, purposes ...secret.Purpose) error {
	return eachSecret(ctx, deps, p, purposes, deps.Secrets(p).Release)
}

func eachSecret(ctx context.Context, deps *scope.Deps, p scope.Placed, purposes []secret.Purpose, do func(context.Context, *corev1.Secret) error) error {
	for _, purpose := range purposes {
		stored, err := deps.Secrets(p).Get(ctx, secret.Name(p.Common().Placement.Cluster, purpose))
		// A Secret of that name without the label was never this cluster's.
		if err == nil && stored != nil && stored.Labels[clusterv1.ClusterNameLabel] == p.Common().Placement.Cluster {
			err = do(ctx, stored)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
