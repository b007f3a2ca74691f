package model

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"
)

// KindResourceSet is the kind of Cluster API's sets of add-ons.
const KindResourceSet = "ClusterResourceSet"

// ResourceSet is what a ClusterResourceSet asks for.
type ResourceSet struct {
	selector labels.Selector
	// Reconcile says that a resource is applied again when it changes, and then replaces the objects that exist.
	Reconcile bool
}

// NewResourceSet reads a ClusterResourceSet. An invalid one selects no cluster.
func NewResourceSet(obj *addonsv1.ClusterResourceSet) (ResourceSet, error) {
	var p validator
	selector, err := metav1.LabelSelectorAsSelector(&obj.Spec.ClusterSelector)
	if err != nil {
		p.add(specPath.Child("clusterSelector"), "%v", err)
	}
	if err != nil || selector.Empty() {
		selector = labels.Nothing()
	}
	return ResourceSet{selector: selector, Reconcile: obj.Spec.Strategy == string(addonsv1.ClusterResourceSetStrategyReconcile)}, p.err()
}

// Selects reports whether a Cluster of the set's namespace has the labels that it asks for.
func (s ResourceSet) Selects(cluster metav1.Object) bool {
	return s.selector.Matches(labels.Set(cluster.GetLabels()))
}

// SetSelects is Selects for a set that has not been read.
func SetSelects(set *addonsv1.ClusterResourceSet, cluster metav1.Object) bool {
	s, _ := NewResourceSet(set) // The set's own reconcile reports what is wrong with it.
	return set.Namespace == cluster.GetNamespace() && s.Selects(cluster)
}
