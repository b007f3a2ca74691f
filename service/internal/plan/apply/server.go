package apply

import (
	"cmp"
	"errors"

	"github.com/giantswarm/microerror"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// The names under which kubectl manages fields.
const (
	clientSideManager = "kubectl-client-side-apply"
	serverSideManager = "kubectl"
)

// topologyManager applies a Cluster's references to what its class has made, and never a user's manifest.
const topologyManager = "capi-topology"

// managerOf returns who last applied an object on the server, and whether it is to be applied there now.
func managerOf(live *unstructured.Unstructured, mode Mode) (manager string, serverSide bool) {
	var onServer, onClient *metav1.Time
	for _, entry := range live.GetManagedFields() {
		switch at := cmp.Or(entry.Time, &metav1.Time{}); {
		case entry.Subresource != "" || entry.Manager == topologyManager:
		case entry.Manager == clientSideManager:
			onClient = at
		case entry.Operation == metav1.ManagedFieldsOperationApply && (onServer == nil || onServer.Before(at)):
			manager, onServer = entry.Manager, at
		}
	}
	asBefore := onServer != nil && (onClient == nil || onClient.Before(onServer))
	return cmp.Or(manager, serverSideManager), mode == ServerSide || (mode == AsBefore && asBefore)
}

func (k kind) newFieldManager() (*managedfields.FieldManager, error) {
	types, err := managedfields.NewTypeConverter(map[string]*spec.Schema{k.Kind: k.openAPI()}, false)
	if err != nil {
		return nil, microerror.Mask(err)
	}
	fields, err := managedfields.NewDefaultCRDFieldManager(types, k, k, k, k.GroupVersionKind, k.GroupVersion(), "", nil)
	return fields, microerror.Mask(err)
}

func (k kind) mergeOnServer(manifest, live *unstructured.Unstructured, manager string) (result Result, err error) {
	fields, err := k.fieldManager()
	if err != nil {
		return result, err
	}
	merged, err := fields.Apply(live.DeepCopy(), manifest.DeepCopy(), manager, false)
	if conflict, ok := errors.AsType[*apierrors.StatusError](err); ok && apierrors.IsConflict(err) {
		for _, cause := range conflict.Status().Details.Causes {
			result.Conflicts = append(result.Conflicts, cause.Field)
		}
		merged, err = fields.Apply(live.DeepCopy(), manifest.DeepCopy(), manager, true)
	}
	result.Unstructured, _ = merged.(*unstructured.Unstructured)
	return result, microerror.Mask(err)
}

// openAPI returns the kind's schema with what the API server adds to it.
func (k kind) openAPI() *spec.Schema {
	set, owners := spec.ArrayProperty(spec.StringProperty()), spec.ArrayProperty(anyObject().SetProperty("uid", *spec.StringProperty()))
	set.AddExtension("x-kubernetes-list-type", "set")
	owners.AddExtension("x-kubernetes-list-type", "map")
	owners.AddExtension("x-kubernetes-list-map-keys", []any{"uid"})
	owners.Items.Schema.AddExtension("x-kubernetes-map-type", "atomic")
	texts := *spec.MapProperty(spec.StringProperty())

	whole := k.structure.ToKubeOpenAPI().SetProperty("metadata", *anyObject().WithProperties(map[string]spec.Schema{
		"labels": texts, "annotations": texts, "finalizers": *set, "ownerReferences": *owners,
	}))
	whole.AddExtension("x-kubernetes-group-version-kind", []any{map[string]any{"group": k.Group, "version": k.Version, "kind": k.Kind}})
	return whole
}

func anyObject() *spec.Schema {
	object := new(spec.Schema).Typed("object", "")
	object.AddExtension("x-kubernetes-preserve-unknown-fields", true)
	return object
}

// The rest makes a kind the scheme of a field manager.

func (k kind) New(schema.GroupVersionKind) (runtime.Object, error) {
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(k.GroupVersionKind)
	return obj, nil
}

func (k kind) Default(obj runtime.Object) {
	if u, ok := obj.(*unstructured.Unstructured); ok {
		defaulting.Default(u.Object, k.structure)
	}
}

// ConvertToVersion knows the kind's own version alone. The field manager passes over what is recorded in others.
func (k kind) ConvertToVersion(obj runtime.Object, target runtime.GroupVersioner) (runtime.Object, error) {
	if wanted, _ := target.KindForGroupVersionKinds([]schema.GroupVersionKind{k.GroupVersionKind}); wanted != k.GroupVersionKind {
		return nil, runtime.NewNotRegisteredErrForKind("apply", wanted)
	}
	return obj, nil
}

func (kind) Convert(_, _, _ any) error { return errors.ErrUnsupported }

func (kind) ConvertFieldLabel(schema.GroupVersionKind, string, string) (string, string, error) {
	return "", "", errors.ErrUnsupported
}
