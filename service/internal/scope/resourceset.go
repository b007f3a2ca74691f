package scope

import (
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// ResourceSet is the scope of a ClusterResourceSet.
type ResourceSet struct {
	Object *addonsv1.ClusterResourceSet
	Spec   model.ResourceSet
	// Resources are those of the ConfigMaps and Secrets that it names which exist.
	Resources map[addonsv1.ResourceRef]client.Object
	// Clusters are those that it selects, by name.
	Clusters []SelectedCluster
	// Lacking names the selected clusters that do not have all of it yet.
	Lacking chain.Value[[]string]
}

// Subject returns the ClusterResourceSet.
func (p *ResourceSet) Subject() client.Object { return p.Object }

// SelectedCluster is a Cluster in the cache, and must not be changed.
type SelectedCluster struct {
	*clusterv1.Cluster
	// SystemUID is that of the namespace kube-system. It is empty until the cluster's API has answered.
	SystemUID string
	// Suspended says that the cluster is paused or hibernates, and is to be left alone.
	Suspended bool
}
