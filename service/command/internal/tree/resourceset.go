package tree

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"
	capi "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// describeSets gives each ClusterResourceSet a line of its own, since it may serve many clusters.
// For one cluster, it gives only the sets that select it.
func describeSets(sets []addonsv1.ClusterResourceSet, clusters []capi.Cluster, only string) (nodes []Node) {
	var named []*capi.Cluster
	for i := range clusters {
		if clusters[i].Name == only {
			named = append(named, &clusters[i])
		}
	}
	for _, set := range sets {
		if only != "" && !slices.ContainsFunc(named, func(c *capi.Cluster) bool { return model.SetSelects(&set, c) }) {
			continue
		}
		node := describe(model.KindResourceSet, &set, set.Status.Conditions)
		if applied := meta.FindStatusCondition(set.Status.Conditions, addonsv1.ClusterResourceSetResourcesAppliedCondition); applied != nil {
			node.Progress = applied.Message
		}
		nodes = append(nodes, node)
	}
	slices.SortFunc(nodes, compare)
	return nodes
}
