package rollout

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/workload"
)

// observe gives the machines their nodes, and reports them. Without the nodes nothing can be decided.
func (r *run) observe(ctx context.Context) error {
	nodes, unreachable := r.deps.API(r.pool).Nodes(ctx, &r.pool.ReadSet, r.Spec.Name)
	r.Workers = slices.Clone(r.Workers)
	for i, w := range r.Workers {
		// A Uniform set may use a name again while its earlier node is still there.
		if node, _ := nodes.Of(w.ComputerName); node.RunsOn(w.VMID) {
			r.Workers[i].Node = node
		}
		known := r.Record.Machines[w.Key()]
		switch {
		case r.Workers[i].Node.Ready || unreachable != nil: // After an outage, each node has its full time to come back.
			known.Unready = time.Time{}
		case known.Unready.IsZero():
			known.Unready = r.Now
		}
		r.Record.Machines[w.Key()] = known
	}
	if err := r.report(ctx); err != nil {
		return err
	}
	if unreachable == nil {
		return r.forgetDeleted(ctx, nodes)
	}
	if wait := chain.OutcomeOf(unreachable); wait.State == chain.StatePending {
		// As a stop, it is told in place of the earlier resources' waits for the same API.
		wait.Message += ": until then no machine is added, replaced or repaired"
		unreachable = chain.Halt(wait)
	}
	return chain.Join(r.deps.SavePool(ctx, r.pool, r.Record), unreachable)
}

func (r *run) report(ctx context.Context) error {
	d := decision{Input: r.Input, hash: r.Spec.Hash()}
	var found []scope.Machine
	var providerIDs []string
	for _, w := range r.Workers {
		w.UpToDate = !d.isOutdated(w)
		found, providerIDs = append(found, w.Machine), append(providerIDs, w.ID.ProviderID())
	}
	r.pool.Machines.Set(found)

	slices.Sort(providerIDs)
	spec := &r.pool.AzureMachinePool.Spec
	return r.deps.Edit(ctx, r.pool.Object, func() {
		if spec.ProviderIDList = providerIDs; r.Set != "" {
			spec.ProviderID = r.Set.ProviderID()
		}
	})
}

// forgetDeleted removes the nodes of machines that are gone, and then their records.
func (r *run) forgetDeleted(ctx context.Context, nodes workload.Nodes) error {
	gone := maps.Clone(r.Record.Machines)
	for _, w := range r.Workers {
		delete(gone, w.Key())
	}
	for _, node := range nodes {
		key := scope.WorkerKey(node.SystemUUID)
		switch known, isGone := gone[key]; {
		case !isGone:
		case node.Ready && !known.Deletion.Final:
			// A list can miss a machine, and a kubelet does not register twice. One that is really gone soon falls silent.
			delete(gone, key)
		default:
			if err := workload.DeleteNode(ctx, r.deps.Workload, r.pool.ClusterKey(), node); err != nil {
				return err
			}
		}
	}
	for key := range gone {
		delete(r.Record.Machines, key)
	}
	return nil
}
