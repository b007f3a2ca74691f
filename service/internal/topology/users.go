package topology

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/giantswarm/microerror"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// SharedWith reports whether the Clusters of a namespace may use a class. They get copies of its templates, with any secret in them.
func SharedWith(class *clusterv1.ClusterClass, namespace string) bool {
	shared := strings.FieldsFunc(class.Annotations[azure.SharedWithAnnotation], func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	return namespace == class.Namespace || slices.Contains(shared, namespace) || slices.Contains(shared, "*")
}

// ClustersOf returns the Clusters that name a class, and may use it. It looks beyond the class's namespace only if that is shared.
func ClustersOf(ctx context.Context, reader client.Reader, key client.ObjectKey) ([]clusterv1.Cluster, error) {
	var class clusterv1.ClusterClass
	if err := reader.Get(ctx, key, &class); client.IgnoreNotFound(err) != nil {
		return nil, microerror.Mask(err)
	}
	var within client.InNamespace
	if class.Namespace = key.Namespace; class.Annotations[azure.SharedWithAnnotation] == "" {
		within = client.InNamespace(key.Namespace)
	}
	var clusters clusterv1.ClusterList
	err := reader.List(ctx, &clusters, within)
	return slices.DeleteFunc(clusters.Items, func(c clusterv1.Cluster) bool {
		return !c.Spec.Topology.IsDefined() || c.GetClassKey() != key || !SharedWith(&class, c.Namespace)
	}), microerror.Mask(err)
}

// ClassesWith returns the classes that an object is, or is a template of.
func ClassesWith(ctx context.Context, reader client.Reader, kind string, key client.ObjectKey) (classes []client.ObjectKey, err error) {
	if kind == model.KindClusterClass {
		return []client.ObjectKey{key}, nil
	} else if !strings.HasSuffix(kind, clusterv1.TemplateSuffix) {
		return nil, nil
	}
	var list clusterv1.ClusterClassList
	err = reader.List(ctx, &list, client.InNamespace(key.Namespace))
	for i := range list.Items {
		if class := &list.Items[i]; model.UsesTemplate(class, kind, key.Name) {
			classes = append(classes, client.ObjectKeyFromObject(class))
		}
	}
	return classes, microerror.Mask(err)
}

// ClustersWith returns the Clusters that are made from a class, or from a template of one.
func ClustersWith(ctx context.Context, reader client.Reader, kind string, key client.ObjectKey) (keys []client.ObjectKey, err error) {
	classes, err := ClassesWith(ctx, reader, kind, key)
	for _, class := range classes {
		clusters, err := ClustersOf(ctx, reader, class)
		if err != nil {
			return nil, err
		}
		for i := range clusters {
			keys = append(keys, client.ObjectKeyFromObject(&clusters[i]))
		}
	}
	return keys, err
}
