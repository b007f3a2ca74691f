package workers

import (
	"context"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/machine"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
	"github.com/azure-operator/azure-operator/service/internal/workload"
)

// nodesPatience is for how long after a group's drain the removal of its Nodes is tried. It includes the deletion of the VMs.
const nodesPatience = 30 * time.Minute

// Nodes removes a deleted group's Nodes. It is listed before the VMs, and so runs once they are
// gone. It waits for the cluster's API only if that answered when the group's drain ended.
func Nodes(deps *scope.Deps) chain.Resource[*scope.NodeGroup] {
	return chain.NewResource("nodes", nil, func(ctx context.Context, p *scope.NodeGroup) error {
		machines, err := machine.For(deps, p).Live(ctx)
		ours := sets.KeySet(p.Record().NodeGroup.Pending)
		for _, m := range machines {
			ours.Insert(state.VMKey(m.Record.VMID))
		}
		if ours.Delete(""); err != nil || ours.Len() == 0 {
			return err
		}
		nodes, err := workload.ListNodes(ctx, deps.Workload, p.ClusterKey())
		for _, node := range nodes {
			if ours.Has(state.VMKey(node.SystemUUID)) && err == nil {
				err = workload.DeleteNode(ctx, deps.Workload, p.ClusterKey(), node)
			}
		}
		switch drain := p.Record().NodeGroup.Drain; {
		case err == nil || drain.Ended.IsZero():
			return nil
		case !drain.Unanswered && deps.Clock.Since(drain.Ended) < nodesPatience:
			return chain.Pending(reason.WaitingForAPI, "the VMs are gone, and deleting their Nodes is tried until %s: %v",
				drain.Ended.Add(nodesPatience).Format(time.RFC3339), err).Because(err)
		}
		deps.Events.Eventf(p.Object, nil, corev1.EventTypeWarning, string(reason.NodesLeft), "delete Nodes",
			"the group's Nodes could not be deleted (%v), and are left to the cloud provider", err)
		return nil
	})
}

// removeGone deletes the nodes of VMs that are gone, and then their Machines. It returns the
// keys of the VMs whose nodes have to stay for now.
func (s *syncer) removeGone(ctx context.Context, machines []*machine.Machine, workers []scope.Worker) (lingering sets.Set[string], err error) {
	gone := map[string]state.Machine{}
	for _, m := range machines {
		gone[state.VMKey(m.Record.VMID)] = m.Record
	}
	maps.Copy(gone, s.pending)
	for _, w := range workers { // A restore can give a VM a second Machine.
		delete(gone, state.VMKey(w.VMID))
	}
	if delete(gone, ""); s.unreachable != nil {
		return sets.KeySet(gone), nil
	}
	lingering = sets.New[string]()
	for _, node := range s.nodes {
		key := state.VMKey(node.SystemUUID)
		switch record, isGone := gone[key]; {
		case !isGone:
		case node.Ready && !record.Deletion.Final:
			// A list can miss a VM, and a kubelet does not register twice. One that is really gone soon stops reporting.
			lingering.Insert(key)
		default:
			if err := workload.DeleteNode(ctx, s.deps.Workload, s.group.ClusterKey(), node); err != nil {
				return nil, err
			}
		}
	}
	for _, m := range machines {
		if !lingering.Has(state.VMKey(m.Record.VMID)) {
			if err := s.machines.Remove(ctx, m); err != nil {
				return nil, err
			}
		}
	}
	return lingering, nil
}

// replaceReregistered deletes the Machine of a worker whose Node was registered again with another range for its pods,
// as after a restore from a backup that did not know it. Its pod network keeps the former range, so no new pod would work.
func (s *syncer) replaceReregistered(ctx context.Context, workers []scope.Worker) error {
	for _, w := range workers {
		if w.Node.PodRanges == "" || w.Node.PodRanges == w.Record.PodRanges || w.SkipRepair || !w.Staying() || w.Object.DeletionTimestamp != nil {
			continue
		}
		if err := s.deps.Delete(ctx, w.Object); err != nil {
			return err
		}
		s.deps.Events.Eventf(s.group.Object, nil, corev1.EventTypeWarning, string(reason.PodRangeChanged), "delete "+w.ComputerName,
			"%s is replaced, since its Node was registered again with the pod range %s in place of %s", w.ComputerName, w.Node.PodRanges, w.Record.PodRanges)
		return scope.Changed(w.Object)
	}
	return nil
}
