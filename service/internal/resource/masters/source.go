package masters

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/giantswarm/microerror"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// sources finds and checks what a restore starts from.
type sources struct{ *common }

// find returns the snapshot that the user's name stands for, and the EtcdBackup of that name, if there is one.
func (s sources) find(ctx context.Context, name string) (snapshot model.ID, backup string, err error) {
	var obj v1alpha1.EtcdBackup
	switch err := s.deps.Live.Get(ctx, client.ObjectKey{Namespace: s.scope.Object.GetNamespace(), Name: strings.ToLower(name)}, &obj); {
	case apierrors.IsNotFound(err):
		snapshot, err = s.findSnapshot(ctx, name)
		return snapshot, "", err
	case err != nil:
		return "", "", microerror.Mask(err)
	case obj.Spec.ClusterName != s.scope.Placement.Cluster:
		return "", "", refuseSource(reason.BackupUnsuitable, "the EtcdBackup %s is of the cluster %s: name one of this cluster's", obj.Name, obj.Spec.ClusterName)
	}
	placement, _ := model.PlacementOf(&obj)
	if placement == nil || obj.Status.TakenAt.IsZero() {
		return "", "", waiting("waiting for the EtcdBackup %s to be Ready", obj.Name)
	}
	return placement.BackupSnapshot(), name, nil
}

// findSnapshot looks in the backup group too, for a backup whose object was lost with the management cluster.
func (s sources) findSnapshot(ctx context.Context, name string) (model.ID, error) {
	at := s.scope.Placement
	backups, _ := model.BackupsOf(s.scope.Owner) // The Cluster reports a mistake.
	if backups.Group != "" {
		id := model.Subscription(at.SubscriptionID).Group(backups.Group).Resource(model.Snapshots, name)
		if _, err := azure.Get[azure.Resource](ctx, s.scope.Azure, id); err == nil || azure.IgnoreUnreadable(err) != nil {
			return id, err
		}
	}
	return at.ID(model.Snapshots, name), nil
}

// check returns the snapshot if it can be restored. One outside the cluster's group must be a backup of this very cluster.
func (s sources) check(ctx context.Context, id model.ID) (azure.Resource, error) {
	snapshot, err := azure.Get[armcompute.Snapshot](ctx, s.scope.Azure, id)
	if azure.IsNotFound(err) {
		return azure.Resource{}, refuseSource(reason.SnapshotNotFound,
			"the group %s has no snapshot %s: name a backup that `kubectl get etcdbackups` lists, or a snapshot that `az snapshot list -g %[1]s` does", id.GroupID().Name(), id.Name())
	} else if err != nil {
		return azure.Resource{}, err
	}
	client, source := s.scope.Azure, azure.ResourceOf(snapshot)
	ours := client.InCluster(source)
	switch {
	case !azure.SnapshotComplete(snapshot):
		return source, waiting("waiting for %s to be complete", id.Describe())
	case !ours && (!id.GroupID().Equal(s.scope.Placement.Group()) || (source.Managed() && !client.HasOwnerTags(source))):
		return source, azure.Foreign(source)
	case source.OfVolume(): // The disk driver keeps those in the same group.
		return source, refuseSource(reason.SnapshotNotFound, "%s holds a PersistentVolume: name a snapshot of an etcd disk", id.Describe())
	}
	return source, s.in.checkBackup(source)
}

// checkBackup returns a stall if a backup's tags show that the masters of the spec could not serve it. Other snapshots have no such tags.
func (in *input) checkBackup(source azure.Resource) error {
	uid := source.Tag(model.ClusterUIDTag)
	version, err := model.ParseVersion(source.Tag(model.VersionTag))
	if uid == "" || err != nil {
		return nil
	}
	etcd, wanted := model.EtcdMinorOf(cmp.Or(source.Tag(model.EtcdTag), model.EtcdRelease(version, in.etcdImageTag))), in.wantedEtcd()
	switch at := in.spec.Placement; {
	case in.record.ClusterUID != "" && uid != in.record.ClusterUID:
		return refuseSource(reason.BackupUnsuitable, "the backup is of an earlier cluster of this name: name another, or delete this Cluster and make it again from the backup")
	case !source.Properties.CreationData.SourceResourceID.GroupID().Equal(at.Group()) || model.NormalLocation(source.Location) != at.Location:
		return refuseSource(reason.BackupUnsuitable, "the backup is of a cluster in the group %s in %s, whose endpoint it holds: make the cluster there again",
			source.Properties.CreationData.SourceResourceID.GroupID().Name(), source.Location)
	case version.Minor > in.spec.Version.Minor:
		return refuseSource(reason.BackupUnsuitable, "the backup is of %s, which is newer than the masters' %s: name an older one, or set that version", version, in.spec.Version)
	case etcd != 0 && wanted != 0 && (etcd > wanted || etcd+1 < wanted):
		return refuseSource(reason.BackupUnsuitable, "etcd %s cannot start from a backup of etcd %s: name another", wanted, etcd)
	}
	return nil
}

func refuseSource(why reason.Reason, format string, args ...any) error {
	return chain.Stalled(why, "metadata.annotations[%s]: %s", model.RestoreAnnotation, fmt.Sprintf(format, args...))
}
