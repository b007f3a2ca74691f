// Package machinepool holds what only a node group of a MachinePool needs.
package machinepool

import (
	"context"
	"slices"

	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/labels/format"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// Owner makes the MachinePool the controller of the group's Machines.
func Owner() chain.Resource[*scope.NodeGroup] {
	return chain.NewResource("machineowner", func(_ context.Context, p *scope.NodeGroup) error {
		owner := scope.MachineOwner{
			Ref:    model.ControllerRef(p.Owner),
			Labels: map[string]string{clusterv1.MachinePoolNameLabel: format.MustFormatValue(p.Owner.GetName())},
		}
		p.MachineOwner.Set(func(context.Context, string) (scope.MachineOwner, error) { return owner, nil })
		return nil
	}, nil)
}

// Spec writes the fields that Cluster API asks a provider for: the provider IDs, and the size of an autoscaled pool.
func Spec(deps *scope.Deps) chain.Resource[*scope.NodeGroup] {
	return chain.NewResource("poolspec", func(ctx context.Context, p *scope.NodeGroup) error {
		status, observed := p.Status.Lookup()
		if !observed {
			return nil
		}
		workers, _ := p.Workers.Lookup()
		infra, _ := p.Object.(*expv1.AzureMachinePool)
		var providerIDs []string
		for _, w := range status.Workers {
			providerIDs = append(providerIDs, w.ID.ProviderID())
		}
		slices.Sort(providerIDs)
		err := deps.Edit(ctx, infra, func() {
			// A new pool's set and its first machines are named in one write.
			if infra.Spec.ProviderIDList = providerIDs; workers.Set != "" && (len(providerIDs) > 0 || status.Replicas == 0) {
				infra.Spec.ProviderID = workers.Set.ProviderID()
			}
		})
		if err != nil || !p.Spec.Autoscaled {
			return err
		}
		pool, _ := p.Owner.(*clusterv1.MachinePool)
		return deps.Edit(ctx, pool, func() { pool.Spec.Replicas = new(int32(status.Replicas)) })
	}, nil)
}
