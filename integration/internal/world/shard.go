package world

import (
	"k8s.io/apimachinery/pkg/labels"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// AsShard has the operator work on one shard alone.
func AsShard(shard string) func(*World) {
	return func(w *World) { w.Flags.Service.Kubernetes.WatchFilter = shard }
}

// CreateIn creates objects with the label of a shard.
func (w *World) CreateIn(shard string, objects ...client.Object) {
	w.T.Helper()
	for _, obj := range objects {
		obj.SetLabels(labels.Merge(obj.GetLabels(), labels.Set{clusterv1.WatchLabel: shard}))
	}
	w.Create(objects...)
}
