package controller

import (
	"cmp"
	"context"
	"strings"

	"github.com/giantswarm/microerror"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// roomForPool stalls the youngest pools of a cluster that has too many. One that has begun is never stopped.
func (r *common) roomForPool(ctx context.Context, pool *clusterv1.MachinePool, infra *expv1.AzureMachinePool) error {
	if placement, _ := model.PlacementOf(infra); placement != nil {
		return nil
	}
	var pools clusterv1.MachinePoolList
	if err := r.deps.Client.List(ctx, &pools, client.InNamespace(pool.Namespace), client.MatchingFields{byCluster.name: pool.Spec.ClusterName}); err != nil {
		return microerror.Mask(err)
	}
	older := 0
	for _, other := range pools.Items {
		if isOurPool(&other) && cmp.Or(other.CreationTimestamp.Compare(pool.CreationTimestamp.Time), strings.Compare(other.Name, pool.Name)) < 0 {
			older++
		}
	}
	return invalidIn(pool, model.CheckRoomForPool(pool.Spec.ClusterName, older))
}
