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
	for _, other := range request.Manifests {
		if other.GetKind() != model.KindResourceSet || request.namespaceOf(other) != namespace {
			continue
		}
		resources, _, _ := unstructured.NestedSlice(other.Object, "spec", "resources") // Its schema reports another type.
		if slices.ContainsFunc(resources, func(item any) bool {
			ref, _ := item.(map[string]any)
			return ref["kind"] == configMapKind.Kind && ref["name"] == m.GetName()
		}) {
			return true, nil
		}
	}
	sets, err := p.setsIn(ctx, namespace)
	return slices.ContainsFunc(sets, func(set addonsv1.ClusterResourceSet) bool {
		return slices.Contains(set.Spec.Resources, addonsv1.ResourceRef{Kind: configMapKind.Kind, Name: m.GetName()})
	}), err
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
