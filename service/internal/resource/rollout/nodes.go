package rollout

import (
	"context"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/workload"
)

// Nodes removes a deleted pool's Nodes. It is listed before the machines, and so
// runs once they are gone. It tries once: deletion never waits for the workload API.
func Nodes(deps *scope.Deps) chain.Resource[*scope.NodeGroup] {
	return chain.NewResource("nodes", nil, func(ctx context.Context, p *scope.NodeGroup) error {
		record, _ := p.Record()
		if len(record.Machines) == 0 {
			return nil
		}
		nodes, err := workload.ListNodes(ctx, deps.Workload, p.ClusterKey())
		for _, node := range nodes {
			if _, ours := record.Machines[scope.WorkerKey(node.SystemUUID)]; ours && err == nil {
				err = workload.DeleteNode(ctx, deps.Workload, p.ClusterKey(), node)
			}
		}
		if err != nil {
			deps.Log.Debugf(ctx, "leaving the nodes of %s to the cloud provider: %v", p.Placement.Object, err)
		}
		return nil
	})
}
