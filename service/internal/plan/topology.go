package plan

import (
	"context"
	"slices"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/plan/memory"
	"github.com/azure-operator/azure-operator/service/internal/topology"
)

// withClassUsers adds to touched the Clusters whose class, or one of its templates, the request changes.
func (p *Planner) withClassUsers(ctx context.Context, touched []memory.Key) ([]memory.Key, error) {
	touched = slices.Clone(touched)
	for _, a := range p.applied {
		if a.key.Kind == model.KindClusterClass {
			if err := p.liftHolds(ctx, a.key); err != nil {
				return nil, err
			}
		}
		clusters, err := topology.ClustersWith(ctx, p.memory, a.key.Kind, a.key.ObjectKey)
		if err != nil {
			return nil, err
		}
		for _, cluster := range clusters {
			touched = append(touched, memory.Key{GroupVersionKind: clusterv1.GroupVersion.WithKind(model.KindCluster), ObjectKey: cluster})
		}
	}
	return touched, nil
}

// defaultVersion does what the mutating webhook would to a topology's version. The reconciler defaults the variables by itself.
func defaultVersion(obj client.Object) {
	if cluster, ok := obj.(*clusterv1.Cluster); ok && cluster.Spec.Topology.IsDefined() {
		cluster.Spec.Topology.Version = "v" + strings.TrimPrefix(cluster.Spec.Topology.Version, "v")
	}
}
