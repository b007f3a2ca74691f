package masters

import (
	"cmp"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/azure-operator/azure-operator/service/internal/machine"
	"github.com/azure-operator/azure-operator/service/internal/workload"
)

// repairAfter is how long a master may be unreachable before its VM is recreated, unless a MachineHealthCheck selects it.
const repairAfter = 15 * time.Minute

// checkHealth gives each master the finding of the MachineHealthChecks that select it.
func (in *input) checkHealth(checks []machine.HealthCheck) {
	var masters []*master
	var targets []machine.Target
	for _, m := range in.seen.all() {
		if hasVM(*m) && m.machine != nil && !m.outlivedVM() && !m.machine.SkipsRemediation() {
			masters, targets = append(masters, m), append(targets, in.healthTarget(*m))
		}
	}
	for i, health := range machine.CheckHealth(checks, targets, in.now) {
		masters[i].health = health
	}
}

// healthTarget stands in for the node while the API does not answer, or a cluster's only master could never be found unhealthy.
func (in *input) healthTarget(m master) machine.Target {
	if in.seen.unreachable == nil {
		return machine.Target{Machine: m.machine, Node: m.node}
	}
	target, since := machine.Target{Machine: new(*m.machine)}, in.unreachableSince(m)
	target.Record.UnreadySince = since
	if name := m.machine.Status.NodeRef.Name; name != "" {
		target.Node = workload.Node{Name: name, Conditions: []workload.Condition{{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, Since: since}}}
	}
	return target
}

// unreachableSince is on record for the only master that is unreachable. Several can be repaired only
// while the API answers, and then their Machines and nodes tell. It is now if nothing does.
func (in *input) unreachableSince(m master) time.Time {
	if known := in.record.Unreachable; known != nil && known.VMID == m.vmID {
		return known.Since.Time
	}
	if in.seen.unreachable != nil || len(in.seen.unreachableVMs()) < 2 || m.machine == nil || m.outlivedVM() {
		return in.now
	}
	since := cmp.Or(m.machine.Record.UnreadySince, in.now)
	for _, c := range m.node.Conditions {
		if c.Type == corev1.NodeReady && c.Since.After(since) {
			since = c.Since
		}
	}
	return since
}

// suspect reports whether the master may need a repair, now or later.
func suspect(m master) bool { return unreachable(m) || m.health.Finding != "" }

// unreachableVMs returns the masters that have a VM, and do not report.
func (s set) unreachableVMs() []master {
	return s.where(func(m master) bool { return hasVM(m) && unreachable(m) })
}

// nextToRepair returns the master whose VM is to be recreated, and what is wrong with it, which is "" if there is none.
func (in *input) nextToRepair() (master, string) {
	silent := in.seen.unreachableVMs()
	switch {
	case in.refusal() != nil:
		return master{}, ""
	case len(silent) == 1:
		return silent[0], in.whyRepair(silent[0])
	}
	// If the rest are no quorum, the fault is more likely the network's, and a repair could end the quorum that etcd still has.
	for _, m := range in.seen.where(hasVM) {
		if why := in.whyRepair(m); why != "" && in.awaitOthers(m) == nil {
			return m, why
		}
	}
	return master{}, ""
}

func (in *input) whyRepair(m master) string {
	switch {
	case in.comingOrGoing(m) || (m.machine != nil && m.machine.SkipsRemediation()):
		return ""
	// A new VM would lack the add-on too.
	case m.health.Blocked != "" || (joined(m) && m.node.LacksAddOn()):
		return ""
	case m.health.Checked:
		return m.health.Finding
	case unreachable(m) && in.now.Sub(in.unreachableSince(m)) >= repairAfter:
		return fmt.Sprintf("has not reported for %s", repairAfter)
	}
	return ""
}

// awaitChecksPassed returns nil unless a MachineHealthCheck finds the master unhealthy.
func awaitChecksPassed(m master) error {
	switch {
	case m.health.Finding == "":
		return nil
	case m.health.Blocked != "":
		return waiting("%s %s, and is not repaired: %s", m.name(), m.health.Finding, m.health.Blocked)
	}
	return waiting("%s %s", m.name(), m.health.Finding)
}
