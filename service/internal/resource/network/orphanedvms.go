package network

import (
	"context"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/volumes"
)

// OrphanedVMs deletes the cluster's VMs that were left behind when their objects were deleted,
// as by the garbage collector. They would block the network's deletion for ever.
func OrphanedVMs() chain.Resource[*scope.Infrastructure] {
	return chain.NewResource("orphanedvms", nil, func(ctx context.Context, p *scope.Infrastructure) error {
		if err := volumes.DetachFromSets(ctx, p.Azure, p.Placement.Group(), p.Azure.InCluster); err != nil {
			return err
		}
		for _, t := range []model.Type{model.VirtualMachines, model.ScaleSets, model.NetworkInterfaces, model.Disks, model.Snapshots, model.Identities} {
			if err := azure.DeleteAll(ctx, p.Azure, t, p.Azure.InCluster); err != nil {
				return err
			}
		}
		return deleteAvailabilitySets(ctx, p)
	})
}
