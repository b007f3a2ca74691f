package masters

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

const (
	// keptSnapshots is enough for two upgrades of three masters.
	keptSnapshots = 6
	takenTag      = model.TagPrefix + "taken"
)

func (r *run) snapshotID(m master, occasion metav1.Time) model.ID {
	return r.Placement.ID(model.Snapshots, m.name()+"-etcd-"+stamp(occasion))
}

// snapshot returns nil once the master's etcd disk has a complete snapshot for the occasion.
func (r *run) snapshot(ctx context.Context, m master, occasion metav1.Time) error {
	id, tags := r.snapshotID(m, occasion), model.Tags{takenTag: stamp(occasion)}
	maps.Copy(tags, r.Spec.Tags)
	snapshot, err := azure.Own(ctx, r.Azure, model.Ref{ID: id}, tags, azure.With(armcompute.Snapshot{
		Properties: &armcompute.SnapshotProperties{
			CreationData: &armcompute.CreationData{CreateOption: new(armcompute.DiskCreateOptionCopy), SourceResourceID: m.EtcdDisk.Ptr()},
			Incremental:  new(true),
		},
	}))
	if err == nil && !complete(snapshot) {
		return waiting("waiting for %s to be complete", id.Describe())
	}
	return err
}

// snapshotAll is snapshot for every disk of a set.
func (r *run) snapshotAll(ctx context.Context, s set, occasion metav1.Time) error {
	return each(ctx, s.where(hasDisk), func(ctx context.Context, m master) error { return r.snapshot(ctx, m, occasion) })
}

func complete(s *armcompute.Snapshot) bool {
	return ptr.Deref(s.Properties.ProvisioningState, "") == "Succeeded" && ptr.Deref(s.Properties.CompletionPercent, 100) >= 100
}

// pruneSnapshots deletes all but the newest of our snapshots. It runs only after
// masters have come up healthy, so that failures cannot push the good ones out.
func (r *run) pruneSnapshots(ctx context.Context) error {
	all, err := azure.List[azure.Resource](ctx, r.Azure, r.Placement.Group().All(model.Snapshots))
	if err != nil {
		return err
	}
	all = slices.DeleteFunc(all, func(s *azure.Resource) bool { return !r.Azure.Owns(*s) || s.Tag(takenTag) == "" })
	slices.SortFunc(all, func(a, b *azure.Resource) int { return strings.Compare(b.Tag(takenTag), a.Tag(takenTag)) })
	var errs []error
	for _, s := range all[min(keptSnapshots, len(all)):] {
		errs = append(errs, azure.DeleteOwned(ctx, r.Azure, s.ID))
	}
	// One that someone has locked must not hold the masters up.
	if err = chain.Join(errs...); chain.OutcomeOf(err).State == chain.StateStalled {
		r.event(corev1.EventTypeWarning, reason.SnapshotNotPruned, "%v", err)
		return nil
	}
	return err
}
