package masters

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/azure-operator/azure-operator/service/internal/bootstrap/remote"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// stepPatchEtcd is recorded with a master's name, and stepPullEtcd with an image's.
const stepPatchEtcd, stepPullEtcd = "patch etcd ", "pull "

// etcdUpgrader does what a roll needs besides, when it takes etcd to its next minor version.
type etcdUpgrader struct{ *common }

// note records which etcd has had each disk, before a state can delete the VM that shows it.
func (u etcdUpgrader) note(ctx context.Context) error {
	observed := u.in.observedEtcd()
	if reflect.DeepEqual(observed, u.in.record.Etcd) {
		return nil
	}
	u.in.record.Etcd = observed
	return u.store.save(ctx)
}

// patchMembers returns nil once all members run the patch release that etcd asks for. They get it in place
// and one at a time, as from `kubeadm upgrade`, since no release of Kubernetes may bring it.
func (u etcdUpgrader) patchMembers(ctx context.Context) error {
	if err := u.checkImage(ctx); err != nil {
		return err
	}
	from := u.in.record.Etcd.Minor
	if !u.in.upgradingEtcd() || from.LeastPatch() == 0 || slices.ContainsFunc(u.in.seen.masters, u.in.hasNewerEtcd) {
		return nil
	}
	pending := u.in.seen.where(func(m master) bool {
		return hasVM(m) && !u.in.hasInterimEtcd(m) && !u.store.done(stepPatchEtcd+m.name())
	})
	if len(pending) == 0 {
		return nil
	}
	m, least := pending[0], fmt.Sprintf("%s.%d", from, from.LeastPatch())
	if _, err := u.vms.runScript(ctx, m.VM, remote.PatchEtcd(from)); broken(err) {
		return waiting("every etcd member must be healthy on %s or later before one runs %s, but %v. To have a master repaired first, set the old version again",
			least, from+1, err)
	} else if err != nil {
		return err
	}
	if err := u.store.markDone(ctx, stepPatchEtcd+m.name()); err != nil {
		return err
	}
	u.events.emit(corev1.EventTypeNormal, reason.PatchingEtcd, "etcd on %s is restarted as %s if it is older, which etcd asks for before %s", m.name(), least, from+1)
	// What this reconcile has seen of the API may be from while etcd was down.
	return waiting("etcd on %s runs %s or later", m.name(), least)
}

// checkImage has a healthy master pull the image of a tag that the user has chosen and that none runs yet, so
// that a misspelt one stops no member. A VM image of the user's own may hold what no registry has.
func (u etcdUpgrader) checkImage(ctx context.Context) error {
	tag, witnesses := u.in.etcdImageTag, u.in.seen.where(healthy)
	running := slices.ContainsFunc(witnesses, func(m master) bool { return m.vm.Tag(model.EtcdTag) == tag })
	if tag == "" || running || len(witnesses) == 0 || !u.in.spec.Image.ServesAnyVersion() {
		return nil
	}
	cluster := u.scope.Kubeadm.Spec.ClusterConfiguration
	image := cmp.Or(cluster.Etcd.Local.ImageRepository, imageRepository(cluster)) + "/etcd:" + tag
	return u.store.once(ctx, stepPullEtcd+image, func() error {
		_, err := u.vms.runScript(ctx, witnesses[0].VM, remote.PullImage(image))
		if broken(err) {
			return waiting("no master is replaced until one can pull etcd's new image, but %v. Correct clusterConfiguration.etcd.local.imageTag, or copy the image there", err)
		}
		return err
	})
}

// snapshotLoneMember comes before a VM is made. A lone member migrates its data as soon as it starts, and
// only now, between its two VMs, does a snapshot hold every write.
func (u etcdUpgrader) snapshotLoneMember(ctx context.Context) error {
	e := &u.in.record.Etcd
	m, lone := u.in.loneMember()
	switch {
	case !u.in.upgradingEtcd():
		e.Snapshot = metav1.Time{} // The older etcd will take writes again.
		return nil
	case !lone || hasVM(m) || len(e.Upgraded) > 0:
		return nil
	case e.Snapshot.IsZero():
		e.Snapshot = u.in.timestamp()
		// The snapshot from before the drain must not pass for this one.
		if r := u.in.record.Replacement; r != nil && !e.Snapshot.After(r.Started.Time) {
			e.Snapshot = metav1.NewTime(r.Started.Add(time.Second))
		}
		if err := u.store.save(ctx); err != nil {
			return err
		}
	}
	return u.snapshots.take(ctx, m, e.Snapshot)
}

// etcdUpgradeName is what a lone member's boot script and the operator's scripts call the upgrade, or "" if there is none.
func (in *input) etcdUpgradeName() string {
	if in.record.Etcd.Snapshot.IsZero() {
		return ""
	}
	return stamp(in.record.Etcd.Snapshot)
}
