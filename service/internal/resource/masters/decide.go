package masters

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
	"github.com/azure-operator/azure-operator/service/internal/vm"
	"github.com/azure-operator/azure-operator/service/internal/waves"
)

// kubeadm's certificates last a year, and a new VM makes new ones.
const renewalAge = 9 * 30 * 24 * time.Hour

// input is all that the decisions depend on.
type input struct {
	spec    model.Masters
	cluster model.Cluster
	record  *state.Masters
	seen    observation
	now     time.Time
	// revisions are those of the spec and of the VMs, as far as they are known.
	revisions model.Revisions
	// etcdImageTag is the user's choice, if any.
	etcdImageTag string
	// upstreamMasters names those that were adopted, whether or not they still exist.
	upstreamMasters []string
	// hold is zero unless a RolloutPolicy holds changes of the spec.
	hold waves.Hold
}

// timestamp is now, as exact as a record keeps it.
func (in *input) timestamp() metav1.Time { return metav1.NewTime(in.now.Truncate(time.Second)) }

// isNew reports whether the cluster has yet to get its first master.
func (in *input) isNew() bool {
	return in.record.ClusterUID == "" && !in.seen.inUse() && !in.seen.other.inUse()
}

// wanted returns the masters that should exist: the members, as many more as the spec asks for, and a successor.
func (in *input) wanted() []master {
	if in.record.Migration != nil {
		return in.seen.where(func(m master) bool { return m.Index < in.spec.Replicas || exists(m) })
	}
	unused := in.seen.where(func(m master) bool { return !exists(m) && !in.comingOrGoing(m) })
	// One that was lost still has its Machine and its NIC, and gets its name again.
	unused = slices.Concat(slices.DeleteFunc(slices.Clone(unused), lacksMachine), slices.DeleteFunc(unused, hasMachine))
	members := in.members()
	wanted := slices.Concat(members, unused[:min(len(unused), max(0, in.spec.Replicas-len(members)))], in.seen.where(in.isSuccessor))
	return slices.SortedFunc(slices.Values(wanted), func(a, b master) int { return a.Index - b.Index })
}

// due returns the masters that have no VM and may get one now.
func (in *input) due() []master {
	missing := slices.DeleteFunc(in.wanted(), hasVM)
	// Members that only lack their VMs come back together: there may be no quorum until they do.
	if members := append(slices.DeleteFunc(slices.Clone(missing), func(m master) bool { return !hasDisk(m) }), in.seen.where(in.neededForQuorum)...); len(members) > 0 {
		return members
	}
	existing, migration := in.seen.where(hasVM), in.record.Migration
	switch {
	case len(missing) == 0 || in.record.Removal != nil:
		return nil
	case migration != nil && migration.Joined < len(existing):
		return nil
	// etcd adds no member while another is down, and a new VM that cannot join would hold up that one's repair.
	case migration == nil && slices.ContainsFunc(existing, unreachable):
		return nil
	case in.surge() != nil:
		return slices.DeleteFunc(missing, func(m master) bool { return !in.isSuccessor(m) })
	case migration == nil && in.rollsBeforeGrowing(missing):
		return nil
	}
	// etcd takes new members one at a time.
	return missing[:1]
}

// whyOutdated completes the sentence "its VM is recreated, since", and is "" for a master that is up to date.
func (in *input) whyOutdated(m master) string {
	if !hasVM(m) {
		return ""
	}
	after := in.spec.Template.RolloutAfter
	created, known := m.created()
	switch why := in.revisions.WhyOutdated(m.vm.Tag(vm.HashTag), in.spec.Machine); {
	case why != "":
		return why
	case in.hasInterimEtcd(m):
		return "its etcd changes from " + m.vm.Tag(model.EtcdTag) + " to " + in.wantedEtcd().String()
	case in.dueForRenewal(m):
		return renewalIsDue
	case known && created.Before(after) && !after.After(in.now):
		return "it is older than the KubeadmControlPlane's spec.rollout.after"
	}
	return ""
}

const renewalIsDue = "its certificates are due for renewal"

func (in *input) dueForRenewal(m master) bool {
	created, known := m.created()
	if madeByUpstream(m) {
		return known && in.now.Sub(created) > upstreamRenewalAge
	}
	return known && in.now.Sub(created) > renewalAge
}

func (in *input) outdated(m master) bool { return in.whyOutdated(m) != "" }

// mustGo reports whether the master's VM is to be replaced, whether or not it is healthy.
func (in *input) mustGo(m master) bool {
	return m.deleted || in.outdated(m) || (hasVM(m) && in.reverting(m))
}

// nextCheck asks for a reconcile when a rollout or the timeout of a health check is due, if any is.
func (in *input) nextCheck() error {
	delays := []time.Duration{in.spec.Template.RolloutAfter.Sub(in.now)}
	for _, m := range in.seen.masters {
		delays = append(delays, m.health.Recheck)
	}
	if delays = slices.DeleteFunc(delays, func(d time.Duration) bool { return d <= 0 }); len(delays) == 0 {
		return nil
	}
	return chain.WakeAfter(slices.Min(delays))
}

// rolling reports whether a roll or a scale-in has yet to begin, or to end.
func (in *input) rolling() bool {
	running, known := in.runningVersion()
	return in.record.Replacement != nil || in.record.Removal != nil || in.shrinking() ||
		slices.ContainsFunc(in.seen.masters, in.mustGo) || (known && running != in.spec.Version)
}

// wantsMigration reports whether a migration or a restore has yet to be begun.
func (in *input) wantsMigration() bool {
	return in.record.Migration == nil && (in.seen.other.inUse() || in.wantsRestore())
}

func (in *input) wantsRestore() bool {
	last := in.record.Restore
	return in.spec.RestoreFrom != "" && (last == nil || last.Snapshot != in.spec.RestoreFrom || last.Request != in.spec.RestoreRequest)
}

// hasWork reports whether there is something to make, replace or migrate, which the spec allows. A removal needs no spec.
func (in *input) hasWork() bool {
	return in.record.Removal != nil || in.refusal() == nil && (in.wantsMigration() || len(in.due()) > 0 || in.rolling())
}

// afterDeployment chooses between restoring, rolling and waiting.
func (in *input) afterDeployment() stage {
	switch migration := in.record.Migration; {
	case migration != nil && !migration.Serving:
		return WaitForRestore
	case migration == nil && in.rolling():
		return MasterInstancesUpgrading
	}
	return WaitForMastersToBecomeReady
}

// ready returns nil if all wanted masters are Ready, and else says what is awaited.
func (in *input) ready() error {
	if in.seen.unreachable != nil {
		return in.seen.unreachable
	}
	for _, m := range in.wanted() {
		if in.cluster.ControlPlane != "" && in.cluster.AddOns.LeftToUser() && joined(m) && m.node.LacksAddOn() {
			return waiting("%s %s: with a KubeadmControlPlane the add-ons are yours to install, through the Secret %s-kubeconfig",
				m.name(), m.node.Problem, in.spec.Placement.Cluster)
		}
		if err := chain.Join(awaitHealthy(m), awaitChecksPassed(m)); err != nil {
			return err
		}
	}
	return nil
}

// machines returns the masters for the status. During a migration, a new one hides the legacy one of its index.
func (in *input) machines() (machines []scope.Machine) {
	for _, m := range in.seen.inBothSets(hasVM) {
		if !slices.ContainsFunc(machines, func(seen scope.Machine) bool { return seen.Index == m.Index }) {
			machines = append(machines, scope.Machine{
				ID: m.VM, Index: m.Index, ComputerName: m.name(), State: m.vm.Properties.ProvisioningState, UpToDate: !in.outdated(m), Node: m.node,
			})
		}
	}
	return machines
}
