package masters

import (
	"fmt"
	"slices"
	"strings"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

// Why a lone member cannot go back by itself.
const (
	apiServed  = "the API has served since the upgrade"
	noSnapshot = "no snapshot is known to hold the last write before the upgrade"
)

// wantedEtcd returns the minor version that masters are made with.
func (in *input) wantedEtcd() model.EtcdMinor {
	return model.EtcdMinorOf(model.EtcdRelease(in.spec.Version, in.etcdImageTag))
}

// etcdOf is zero for a master without a VM. A VM without the tag is judged by its version of Kubernetes.
func (in *input) etcdOf(m master) model.EtcdMinor {
	running, _ := in.runningVersion()
	switch {
	case !hasVM(m):
		return 0
	case m.vm.Tag(model.EtcdTag) != "":
		return model.EtcdMinorOf(m.vm.Tag(model.EtcdTag))
	case m.version() == running && in.record.Etcd.Minor != 0:
		return in.record.Etcd.Minor
	}
	return model.EtcdMinorOf(model.EtcdRelease(m.version(), in.etcdImageTag))
}

func (in *input) hasNewerEtcd(m master) bool {
	return in.record.Etcd.Minor != 0 && in.etcdOf(m) > in.record.Etcd.Minor && !in.comingOrGoing(m)
}

// interimEtcd returns the patch release that a lone member's successor must run first, or "" if it can have the spec's.
// Patching the member in place would stop the API, so such an upgrade takes two successors.
func (in *input) interimEtcd(m master) string {
	from := in.record.Etcd.Minor
	if len(in.members()) > 1 || !in.upgradingEtcd() || model.EtcdPatchOf(m.vm.Tag(model.EtcdTag)) >= from.LeastPatch() {
		return ""
	}
	// Kubernetes' registry has tags such as 3.5.26-0, and etcd's own such as v3.5.26.
	if strings.HasPrefix(in.etcdImageTag, "v") {
		return fmt.Sprintf("v%s.%d", from, from.LeastPatch())
	}
	return fmt.Sprintf("%s.%d-0", from, from.LeastPatch())
}

// hasInterimEtcd reports whether the master was made with an interimEtcd, and the next step is due.
func (in *input) hasInterimEtcd(m master) bool {
	return !in.comingOrGoing(m) && model.EtcdPatchOf(m.vm.Tag(model.EtcdTag)) > 0 && in.etcdOf(m) < in.wantedEtcd()
}

// loneMember returns the master that has the only etcd disk, or false if there are more or none.
func (in *input) loneMember() (master, bool) {
	if members := in.seen.where(hasDisk); len(members) == 1 {
		return members[0], true
	}
	return master{}, false
}

// observedEtcd returns the record of etcd's versions, with what the masters show now.
func (in *input) observedEtcd() state.Etcd {
	e, vms := in.record.Etcd, in.seen.inBothSets(hasVM)
	switch migration := in.record.Migration; {
	case in.record.ClusterUID == "" || len(vms) == 0:
		return e
	case migration != nil && migration.Restore && migration.Serving:
		return state.Etcd{Minor: in.etcdOf(vms[0])}
	case migration != nil || in.surge() != nil || in.record.Removal != nil:
		return e
	}

	var minors []model.EtcdMinor
	for _, m := range vms {
		minors = append(minors, in.etcdOf(m))
	}
	oldest := slices.Min(minors)
	unhealthy := in.seen.inBothSets(func(m master) bool { return exists(m) && !healthy(m) })
	if e.Minor == 0 || (oldest == slices.Max(minors) && len(unhealthy) == 0) {
		return state.Etcd{Minor: oldest}
	}
	return in.observedUpgrade(e)
}

// observedUpgrade is observedEtcd while masters are unhealthy, or differ in their minor version.
func (in *input) observedUpgrade(e state.Etcd) state.Etcd {
	if e.Revert != nil && e.Revert.DiskDeleted && hasVM(in.seen.masters[e.Revert.Index]) {
		e.Revert = nil
	}
	_, lone := in.loneMember()
	for _, m := range in.seen.where(in.hasNewerEtcd) {
		// A VM that Azure fails to make never opens its disk.
		if !m.vm.Busy() && !m.vm.Failed() && !slices.Contains(e.Upgraded, m.Index) {
			e.Upgraded = append(slices.Clone(e.Upgraded), m.Index)
		}
		e.Served = e.Served || (lone && in.seen.unreachable == nil)
	}
	return e
}

// upgradingEtcd reports whether the spec asks for a newer minor version than the masters have finished with.
func (in *input) upgradingEtcd() bool {
	return in.record.Etcd.Minor != 0 && in.wantedEtcd() > in.record.Etcd.Minor
}

// etcdAhead reports whether a disk has had a newer minor version than the spec asks for.
func (in *input) etcdAhead() bool {
	e, wanted := in.record.Etcd, in.wantedEtcd()
	upgraded := len(e.Upgraded) > 0 || slices.ContainsFunc(in.seen.masters, in.hasNewerEtcd)
	return wanted != 0 && (wanted < e.Minor || (wanted == e.Minor && upgraded))
}

// restoresOlderEtcd reports whether the user goes back by naming a snapshot.
func (in *input) restoresOlderEtcd() bool {
	return in.etcdAhead() && (in.wantsRestore() || (in.record.Migration != nil && in.record.Migration.Restore))
}

// reverting reports whether the master's disk is to be replaced, and has yet to go.
func (in *input) reverting(m master) bool {
	revert := in.record.Etcd.Revert
	return revert != nil && revert.Index == m.Index && !revert.DiskDeleted
}

// etcdRefusal returns a stall if the spec asks for an etcd that the masters cannot go to, or not without losing writes.
func (in *input) etcdRefusal(running model.Version) error {
	e, wanted := in.record.Etcd, in.wantedEtcd()
	migrating := in.record.Migration != nil || in.seen.other.inUse()
	switch {
	case model.CheckUpgrade(running, running, in.spec.Version) != nil:
		return nil // Kubernetes' own rule says it better.
	case in.upgradingEtcd() && wanted > e.Minor+1:
		return in.refuseEtcd("etcd %s would skip a minor version after %s: go to %s first", wanted, e.Minor, e.Minor+1)
	case in.upgradingEtcd() && migrating && in.spec.Version == running:
		return in.refuseEtcd("etcd's minor version cannot change during a migration or a restore: go back to %s, and upgrade afterwards", e.Minor)
	case !in.etcdAhead() || in.restoresOlderEtcd():
		return nil
	case migrating && wanted == e.Minor:
		return in.refuseEtcd("the masters cannot go back to etcd %s during a migration: give them their old operating system until they have", wanted)
	}
	return in.revertRefusal()
}

// revertRefusal returns a stall if the record shows that going back could lose a write.
func (in *input) revertRefusal() error {
	e := in.record.Etcd
	switch lone, isLone := in.loneMember(); {
	case in.wantedEtcd() < e.Minor || (!isLone && len(e.Upgraded) >= len(in.seen.where(hasDisk)) && e.Revert == nil):
		return in.refuseGoingBack("every member has been upgraded")
	case !isLone || e.Revert != nil:
		return nil
	case e.Served:
		return in.refuseGoingBack(apiServed)
	case e.Snapshot.IsZero():
		return in.refuseGoingBack(noSnapshot)
	case !hasVM(lone):
		return in.refuseGoingBack(lone.name() + " has no VM to tell whether the API has served since the upgrade")
	}
	return nil
}

func (in *input) refuseEtcd(format string, args ...any) error {
	field := in.field("spec.version", model.VersionAnnotation)
	if in.etcdImageTag != "" {
		field = "the KubeadmControlPlane's spec.kubeadmConfigSpec.clusterConfiguration.etcd.local.imageTag"
	}
	return chain.Stalled(reason.UnsupportedVersion, "%s: %s", field, fmt.Sprintf(format, args...))
}

func (in *input) refuseGoingBack(why string) error {
	return in.refuseEtcd("etcd %s cannot read the data of a newer one, and %s. %s", in.wantedEtcd(), why, in.waysOut())
}

// waysOut says what a user can do whose masters do not go back by themselves.
func (in *input) waysOut() string {
	snapshot := "a snapshot from before the upgrade"
	if lone, isLone := in.loneMember(); isLone && !in.record.Etcd.Snapshot.IsZero() {
		snapshot = "the snapshot " + lone.EtcdSnapshot(stamp(in.record.Etcd.Snapshot)).Name()
	}
	return fmt.Sprintf("Set the newer version again. Or name %s in the annotation %s, and confirm the restore, which loses what was written since",
		snapshot, model.RestoreAnnotation)
}
