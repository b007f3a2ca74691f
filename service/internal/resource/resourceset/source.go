package resourceset

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// source is a ConfigMap or a Secret that a set names.
type source struct {
	addonsv1.ResourceRef
	// hash is empty if there is no such source.
	hash string
	// manifests parses it when first called, which a reconcile at rest never needs.
	manifests func() ([]manifest, error)
}

// manifest is one object of a source.
type manifest struct {
	*unstructured.Unstructured
	// description names it in messages, and tells nothing of what a Secret holds.
	description string
	secret      bool
}

func (s source) String() string { return "the " + s.Kind + " " + s.Name }

// sourcesOf returns the set's sources, in its order. As in Cluster API, a Secret of another type stops the whole set.
func sourcesOf(p *scope.ResourceSet) (sources []source, err error) {
	for _, ref := range p.Object.Spec.Resources {
		switch obj := p.Resources[ref].(type) {
		case *corev1.Secret:
			if obj.Type != addonsv1.ClusterResourceSetSecretType {
				return nil, chain.Stalled(reason.WrongSecretType, "spec.resources: the Secret %s is not of the type %s: create it again with that type",
					ref.Name, addonsv1.ClusterResourceSetSecretType)
			}
			sources = append(sources, newSource(ref, obj.Data))
		case *corev1.ConfigMap:
			if len(obj.BinaryData) > 0 && len(obj.Data) == 0 {
				return nil, chain.Stalled(reason.InvalidManifest, "spec.resources: the ConfigMap %s has only binaryData: put its manifests into data", ref.Name)
			}
			data := map[string][]byte{}
			for key, value := range obj.Data {
				data[key] = []byte(value)
			}
			sources = append(sources, newSource(ref, data))
		default:
			missing := scope.WaitingFor(ref.Kind, ref.Name, "").UntilWoken()
			sources = append(sources, source{ResourceRef: ref, manifests: func() ([]manifest, error) { return nil, missing }})
		}
	}
	return sources, nil
}

// newSource hashes the values in the order of their keys. That is Cluster API's hash, so the bindings that it wrote stay valid.
func newSource(ref addonsv1.ResourceRef, data map[string][]byte) source {
	keys, digest := slices.Sorted(maps.Keys(data)), sha256.New()
	for _, key := range keys {
		digest.Write(data[key])
	}
	s := source{ResourceRef: ref, hash: fmt.Sprintf("sha256:%x", digest.Sum(nil))}
	s.manifests = sync.OnceValues(func() (all []manifest, _ error) {
		for _, key := range keys {
			objects, err := parse(data[key])
			if err != nil {
				return nil, chain.Stalled(reason.InvalidManifest, "the key %s of %s: %v: correct it", key, s, err)
			}
			for i := range objects {
				m := manifest{Unstructured: &objects[i], secret: ref.Kind == string(addonsv1.SecretClusterResourceSetResourceKind)}
				if m.description = fmt.Sprintf("the %s %s of %s", m.GetKind(), m.GetName(), s); m.secret {
					m.description = fmt.Sprintf("an object in the key %s of %s", key, s)
				}
				all = append(all, m)
			}
		}
		return all, nil
	})
	return s
}
