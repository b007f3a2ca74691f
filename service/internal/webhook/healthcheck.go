package webhook

import (
	"context"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

func (r *review) healthCheck(ctx context.Context, obj *clusterv1.MachineHealthCheck) {
	// Only its Cluster tells that a check is another provider's.
	if cluster := sibling[clusterv1.Cluster](ctx, r, obj.Namespace, obj.Spec.ClusterName); cluster.Spec.InfrastructureRef.IsDefined() && !isOurs(cluster) {
		return
	}
	_, err := model.NewHealthCheck(obj)
	r.add(err)
}
