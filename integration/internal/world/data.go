package world

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// WriteData stores a ConfigMap of that name in the cluster, once its API answers.
func (w *World) WriteData(cluster, name string) {
	w.T.Helper()
	item := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}}
	w.Await(func() error { return client.IgnoreAlreadyExists(w.Workload(cluster).Create(w.T.Context(), item)) })
}

// Data returns the names of the ConfigMaps in the namespace of WriteData, once the cluster's API answers.
func (w *World) Data(cluster string) (names []string) {
	w.T.Helper()
	var list corev1.ConfigMapList
	w.Await(func() error { return w.Workload(cluster).List(w.T.Context(), &list, client.InNamespace("default")) })
	for _, item := range list.Items {
		names = append(names, item.Name)
	}
	return names
}
