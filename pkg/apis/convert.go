package apis

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kcpv1beta1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta1" //nolint:staticcheck // Users still write it.
	capiv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1"
	capi "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/conversion"

	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	azurev2 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha2"
)

// A reference names a version in v1beta1, and none in v1beta2. Every kind of Cluster API that the
// operator serves has a v1beta1.
func init() {
	version := func(kind schema.GroupKind) (string, error) {
		return kind.WithVersion(capiv1beta1.GroupVersion.Version).GroupVersion().String(), nil
	}
	capiv1beta1.SetAPIVersionGetter(version)
	kcpv1beta1.SetAPIVersionGetter(version)
}

var sharedScheme = sync.OnceValue(NewScheme)

// ToStored returns a copy of obj in the version that the API server stores. An object of that
// version, or of a kind that is not ours, is copied as it is. A field that an older version
// does not have is an error, since it would be lost.
func ToStored(obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	kind := obj.GroupVersionKind()
	typed, _ := sharedScheme().New(kind)
	if _, older := typed.(conversion.Convertible); older && strings.HasSuffix(kind.Group, capi.GroupVersion.Group) {
		return Convert(obj, capi.GroupVersion.Version)
	}
	stored := obj.DeepCopy()
	if kind.GroupVersion() == azurev2.GroupVersion {
		stored.SetAPIVersion(azurev1.GroupVersion.String()) // The two have one schema.
	}
	return stored, nil
}

// Convert returns one of Cluster API's objects in its kind's other version, v1beta1 or v1beta2.
// What is written as v1beta1 reads back as it was written.
func Convert(obj *unstructured.Unstructured, version string) (*unstructured.Unstructured, error) {
	converted, err := upstream(obj, version)
	if err == nil && version == capi.GroupVersion.Version {
		err = recordSpellings(converted, obj)
	} else if err == nil {
		converted = restoreSpellings(converted, obj)
	}
	if err != nil {
		return nil, fmt.Errorf("converting the %s %s to %s: %w", obj.GetKind(), obj.GetName(), version, err)
	}
	return converted, nil
}

// upstream converts by Cluster API's own functions.
func upstream(obj *unstructured.Unstructured, version string) (*unstructured.Unstructured, error) {
	kind := obj.GroupVersionKind().GroupKind().WithVersion(version)
	from, fromErr := sharedScheme().New(obj.GroupVersionKind())
	to, toErr := sharedScheme().New(kind)
	if err := errors.Join(fromErr, toErr); err != nil {
		return nil, err
	}

	// Metadata passes by, since a newer API server's may have fields that our types lack.
	converted := obj.DeepCopy()
	metadata, _ := converted.Object["metadata"].(map[string]any)
	delete(converted.Object, "metadata")
	converted.SetNamespace(obj.GetNamespace())
	converted.SetAnnotations(obj.GetAnnotations())
	err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(converted.Object, from, true)
	if err == nil {
		err = convertTyped(from, to)
	}
	if err == nil {
		converted.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(to)
	}
	if err != nil {
		return nil, err
	}
	keepSelector(converted, obj)
	annotations := converted.GetAnnotations()
	delete(converted.Object, "metadata")
	if metadata != nil {
		converted.Object["metadata"] = metadata
	}
	converted.SetAnnotations(annotations)
	converted.SetGroupVersionKind(kind)
	return converted, nil
}

// keepSelector restores an empty spec.selector, as Cluster API's templates write it. The Go types of
// v1beta2 leave that out, and its schema would then refuse every change of the spec, a scaling too.
func keepSelector(converted, original *unstructured.Unstructured) {
	_, written, _ := unstructured.NestedFieldNoCopy(original.Object, "spec", "selector")
	if spec, ok := converted.Object["spec"].(map[string]any); ok && written && spec["selector"] == nil {
		spec["selector"] = map[string]any{}
	}
}

func convertTyped(from, to runtime.Object) error {
	if older, ok := from.(conversion.Convertible); ok {
		if hub, ok := to.(conversion.Hub); ok {
			return older.ConvertTo(hub)
		}
	}
	if older, ok := to.(conversion.Convertible); ok {
		if hub, ok := from.(conversion.Hub); ok {
			return older.ConvertFrom(hub)
		}
	}
	return errors.New("there is no such conversion")
}
