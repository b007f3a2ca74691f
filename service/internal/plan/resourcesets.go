package plan

import (
	"context"
	"slices"

	"github.com/giantswarm/microerror"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

var configMapKind = corev1.SchemeGroupVersion.WithKind("ConfigMap")

// isSetsConfigMap reports whether a manifest is of a ConfigMap that a ClusterResourceSet names,
// in the request or in the management cluster. The operator reads no others.
func (p *Planner) isSetsConfigMap(ctx context.Context, m Manifest, request Request) (bool, error) {
	namespace := request.namespaceOf(m)
	if m.GroupVersionKind() != configMapKind || (request.Watched != "" && namespace != request.Watched) {
		return false, nil
	}
	if p.setsConfigMaps[client.ObjectKey{Namespace: namespace, Name: m.GetName()}] {
		return true, nil
	}
	sets, err := p.setsIn(ctx, namespace)
	return slices.ContainsFunc(sets, func(set addonsv1.ClusterResourceSet) bool {
		return slices.Contains(set.Spec.Resources, addonsv1.ResourceRef{Kind: configMapKind.Kind, Name: m.GetName()})
	}), err
}

// setsConfigMaps returns the ConfigMaps that the request's ClusterResourceSets name.
func (r Request) setsConfigMaps() map[client.ObjectKey]bool {
	named := map[client.ObjectKey]bool{}
	for _, m := range r.Manifests {
		if m.GetKind() != model.KindResourceSet {
			continue
		}
		resources, _, _ := unstructured.NestedSlice(m.Object, "spec", "resources") // Its schema reports another type.
		for _, item := range resources {
			ref, _ := item.(map[string]any)
			if name, _ := ref["name"].(string); ref["kind"] == configMapKind.Kind {
				named[client.ObjectKey{Namespace: r.namespaceOf(m), Name: name}] = true
			}
		}
	}
	return named
}

func (r Request) namespaceOf(m Manifest) string {
	if m.GetNamespace() == "" {
		return r.Namespace
	}
	return m.GetNamespace()
}

func (p *Planner) setsIn(ctx context.Context, namespace string) ([]addonsv1.ClusterResourceSet, error) {
	var sets addonsv1.ClusterResourceSetList
	err := p.memory.List(ctx, &sets, client.InNamespace(namespace))
	return sets.Items, microerror.Mask(err)
}

// affectSelectingSets adds the ClusterResourceSets that select an affected Cluster. Nothing mentions them.
func (p *Planner) affectSelectingSets(ctx context.Context) error {
	for _, key := range sorted(p.affected) {
		if key.Kind != model.KindCluster {
			continue
		}
		var cluster clusterv1.Cluster
		if err := p.memory.Get(ctx, key.ObjectKey, &cluster); client.IgnoreNotFound(err) != nil {
			return microerror.Mask(err)
		}
		sets, err := p.setsIn(ctx, key.Namespace)
		if err != nil {
			return err
		}
		for _, set := range sets {
			if model.SetSelects(&set, &cluster) {
				p.affected[p.memory.KeyOf(&set)] = true
			}
		}
	}
	return nil
}
