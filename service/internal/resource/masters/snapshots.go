package masters

import (
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// keptSnapshots is enough for two upgrades of the masters, and of three at least.
func keptSnapshots(replicas int) int { return 2 * max(3, replicas) }

// snapshots takes and prunes the snapshots of etcd's disks.
type snapshots struct {
	azure     *azure.Client
	placement model.Placement
	tags      model.Tags
	events    events
	// kept is how many of the newest are not pruned.
	kept int
}

func stamp(t metav1.Time) string { return model.Timestamp(t.Time) }

func (s snapshots) id(m master, occasion metav1.Time) model.ID {
	return m.EtcdSnapshot(stamp(occasion))
}

// take returns nil once the master's etcd disk has a complete snapshot for the occasion.
func (s snapshots) take(ctx context.Context, m master, occasion metav1.Time) error {
	id, tags := s.id(m, occasion), model.Tags{model.TakenTag: stamp(occasion)}
	maps.Copy(tags, s.tags)
	snapshot, err := azure.Own(ctx, s.azure, model.Ref{ID: id}, tags, azure.With(azure.IncrementalSnapshot(m.EtcdDisk, m.encryption)))
	if err == nil && !azure.SnapshotComplete(snapshot) {
		return waiting("waiting for %s to be complete", id.Describe())
	}
	return err
}

// takeAll is take for every disk of a set.
func (s snapshots) takeAll(ctx context.Context, masters set, occasion metav1.Time) error {
	return each(ctx, masters.where(hasDisk), func(ctx context.Context, m master) error { return s.take(ctx, m, occasion) })
}

// prune deletes all but the newest of our snapshots. It runs only after
// masters have come up healthy, so that failures cannot push the good ones out.
func (s snapshots) prune(ctx context.Context) error {
	all, err := azure.List[azure.Resource](ctx, s.azure, s.placement.Group().All(model.Snapshots))
	if err != nil {
		return err
	}
	all = slices.DeleteFunc(all, func(a *azure.Resource) bool { return !s.azure.Owns(*a) })
	slices.SortFunc(all, func(a, b *azure.Resource) int { return strings.Compare(b.Tag(model.TakenTag), a.Tag(model.TakenTag)) })
	var errs []error
	for _, old := range all[min(s.kept, len(all)):] {
		errs = append(errs, azure.DeleteOwned(ctx, s.azure, old.ID))
	}
	// One that someone has locked must not hold the masters up.
	if err = chain.Join(errs...); chain.OutcomeOf(err).State == chain.StateStalled {
		s.events.emit(corev1.EventTypeWarning, reason.SnapshotNotPruned, "%v", err)
		return nil
	}
	return err
}
