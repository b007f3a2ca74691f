package masters

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// phase is what a replacement on record has to do next.
type phase int

const (
	// phasePrepare takes the snapshot, drains the node, checks etcd, and deletes the VM or begins its removal.
	phasePrepare phase = iota
	// phaseDeleting waits for a deletion that Azure has begun, which cannot be cancelled.
	phaseDeleting
	// phaseCancel keeps a VM whose spec was changed back, or that has recovered.
	phaseCancel
	// phaseFinish waits for the master to be healthy, and uncordons its node.
	phaseFinish
)

// replaced returns the master of the replacement on record.
func (in *input) replaced() master { return in.seen.masters[in.record.Replacement.Index] }

func (in *input) replacementPhase() phase {
	current, m := in.record.Replacement, in.replaced()
	switch {
	case current.Cancelled || !hasVM(m) || m.vmID != current.VMID:
		return phaseFinish
	case m.vm.Properties.ProvisioningState == "Deleting":
		return phaseDeleting
	case current.Cause == model.ScaledIn && len(in.members()) <= in.spec.Replicas:
		return phaseCancel
	case current.Cause == model.ScaledIn || in.mustGo(m) || (current.Cause == model.Unhealthy && suspect(m)):
		return phasePrepare
	}
	return phaseCancel
}

// drainingSince returns when the timeout of the replaced master's drain began.
func (in *input) drainingSince() metav1.Time {
	if s := in.surge(); s != nil {
		return s.Healthy
	}
	return in.record.Replacement.Started
}

// nextToReplace returns the master whose turn it is, or false if none must go.
// Of those that no RolloutPolicy holds, one that is unhealthy comes first: it costs no quorum, and the new spec may repair it.
// Then comes one whose Machine was deleted, which need not wait for the maintenance window.
func (in *input) nextToReplace() (master, bool) {
	candidates := in.seen.where(in.mustGo)
	if len(candidates) == 0 {
		return master{}, false
	}
	if free := slices.DeleteFunc(slices.Clone(candidates), in.held); len(free) > 0 {
		candidates = free
	}
	i := slices.IndexFunc(candidates, func(m master) bool { return !healthy(m) })
	if i < 0 {
		i = max(0, slices.IndexFunc(candidates, func(m master) bool { return m.deleted }))
	}
	return candidates[i], true
}

// mayReplace returns nil if the master's replacement may begin now.
func (in *input) mayReplace(m master) error {
	if in.record.Hibernation.Phase != "" {
		return waiting("%s will be replaced once the cluster has started again", m.name())
	}
	others := in.awaitOthers(m)
	if others != nil && in.etcdAhead() {
		others = waiting("%v. If that lasts, the masters cannot go back to etcd %s by themselves. %s", others, in.wantedEtcd(), in.waysOut())
	}
	if in.held(m) {
		return chain.Join(others, in.awaitAdmission())
	}
	if opens := in.cluster.Window.Opens(in.now); opens.After(in.now) && in.record.ClusterUID != "" && !m.deleted {
		return chain.Join(others, chain.Pending(reason.WaitingForWindow, "%s will be replaced in the maintenance window, which opens at %s",
			m.name(), opens.Format(time.RFC3339)).After(opens.Sub(in.now)))
	}
	return others
}
