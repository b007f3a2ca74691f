package dependents

import (
	"context"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// ControlPlane holds a KubeadmControlPlane that has masters while a living Cluster refers to it: none can be repaired without it.
func ControlPlane(deps *scope.Deps) chain.Resource[*scope.ControlPlane] {
	return chain.NewResource(name, nil, func(ctx context.Context, p *scope.ControlPlane) error {
		var cluster clusterv1.Cluster
		found, err := readOwner(ctx, deps, p.Object, &cluster, "")
		if err != nil || !found || p.AzureMachine == nil || cluster.DeletionTimestamp != nil || model.ControlPlaneOf(&cluster) != p.Object.Name {
			return err
		}
		return refused(&cluster, p.Object)
	})
}
