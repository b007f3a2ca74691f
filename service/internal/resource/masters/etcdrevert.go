package masters

import (
	"context"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/bootstrap/remote"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

// etcdReverter gives a master another disk when it goes back to an older etcd, if that loses no write.
type etcdReverter struct{ *common }

// decide is the last step before the master's VM is deleted, when the other members have just been found healthy.
func (r etcdReverter) decide(ctx context.Context, m master) error {
	if !r.in.etcdAhead() || !r.in.hasNewerEtcd(m) || r.in.reverting(m) {
		return nil
	}
	revert, how := &state.EtcdRevert{Index: m.Index}, "joins the other members with an empty disk"
	switch len(r.in.seen.others(m)) {
	case 0:
		revert.Source = r.snapshots.id(m, r.in.record.Etcd.Snapshot)
		how = "its disk is made again from the snapshot " + revert.Source.Name() + ", since which its API has not served"
		if err := r.checkSnapshot(ctx, revert.Source); err != nil {
			return err
		}
		if err := r.stopUnserved(ctx, m); err != nil {
			return err
		}
	case 1:
		return nil // One of two is no quorum to join. While it runs the older etcd, no data is migrated.
	}
	r.in.record.Etcd.Revert = revert
	if err := r.store.save(ctx); err != nil {
		return err
	}
	r.events.emit(corev1.EventTypeNormal, reason.RevertingEtcd, "%s goes back to etcd %s, and %s", m.name(), r.in.wantedEtcd(), how)
	return nil
}

func (r etcdReverter) checkSnapshot(ctx context.Context, id model.ID) error {
	snapshot, err := find[armcompute.Snapshot](ctx, r.scope.Azure, id)
	if err == nil && (snapshot == nil || !azure.SnapshotComplete(snapshot)) {
		r.in.record.Etcd.Snapshot = metav1.Time{}
		return chain.Join(r.store.save(ctx), r.in.refuseGoingBack(noSnapshot))
	}
	return err
}

// stopUnserved returns nil if the lone member's API has written nothing since the snapshot, and now never will.
// That the operator has not seen it answer says too little.
func (r etcdReverter) stopUnserved(ctx context.Context, m master) error {
	report, err := r.vms.runScript(ctx, m.VM, remote.StopUnserved(r.in.etcdUpgradeName()))
	switch {
	case broken(err):
		return r.in.refuseGoingBack("it is not known whether the API has served since the upgrade, as " + err.Error())
	case err != nil || !report.Served:
		return err
	}
	r.in.record.Etcd.Served = true
	return chain.Join(r.store.save(ctx), r.in.refuseGoingBack(apiServed))
}

// deleteDisk comes before a VM is made, and returns nil unless a disk has yet to go.
func (r etcdReverter) deleteDisk(ctx context.Context) error {
	leaving := r.in.seen.where(func(m master) bool { return r.in.reverting(m) && !hasVM(m) })
	if len(leaving) == 0 {
		return nil
	}
	m, e := leaving[0], &r.in.record.Etcd
	if err := azure.DeleteOwned(ctx, r.scope.Azure, m.EtcdDisk); err != nil {
		return err
	}
	e.Revert = &state.EtcdRevert{Index: m.Index, Source: e.Revert.Source, DiskDeleted: true}
	e.Upgraded = slices.DeleteFunc(slices.Clone(e.Upgraded), func(i int) bool { return i == m.Index })
	return chain.Join(r.store.save(ctx), waiting("%s gets another etcd disk", m.name()))
}

// revertSource returns the snapshot that the master's missing disk is made from, or "" if there is none.
func (in *input) revertSource(m master) model.ID {
	if revert := in.record.Etcd.Revert; revert != nil && revert.Index == m.Index {
		return revert.Source
	}
	return ""
}
