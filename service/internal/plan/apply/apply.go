// Package apply works out what `kubectl apply` would leave of an object, and what
// the API server's schema would refuse, with the libraries of those two.
package apply

import (
	"encoding/base64"
	"encoding/json"
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/giantswarm/microerror"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
)

// Mode is a way to apply.
type Mode int

// The modes. AsBefore is the one with which the object was last applied, and ClientSide for one that never was.
const (
	AsBefore Mode = iota
	ClientSide
	ServerSide
)

// Result is an applied object.
type Result struct {
	*unstructured.Unstructured
	// Conflicts names the fields that a server-side apply takes from other managers, which it must be forced to.
	Conflicts []string
}

// Apply returns live, which is nil if there is none, with the manifest applied. Both are in one version.
func Apply(manifest, live *unstructured.Unstructured, mode Mode) (Result, error) {
	manifest = withoutOutputs(manifest)
	kind, custom, err := kindOf(manifest.GroupVersionKind())
	if err != nil {
		return Result{}, err
	}
	if custom {
		if err := kind.checkFields(manifest); err != nil {
			return Result{}, err
		}
	}

	result := Result{Unstructured: manifest}
	if live != nil {
		if manager, serverSide := managerOf(live, mode); serverSide && custom {
			result, err = kind.mergeOnServer(manifest, live, manager)
		} else {
			result.Unstructured, err = mergeOnClient(manifest, live)
		}
	}
	switch {
	case err != nil:
		return Result{}, err
	case custom:
		return result, kind.admit(result.Unstructured, live)
	case manifest.GetKind() != "Secret":
		return result, nil
	}
	return result, encodeStringData(result.Unstructured)
}

// withoutOutputs drops what `kubectl get -o yaml` adds, and applying cannot set.
func withoutOutputs(manifest *unstructured.Unstructured) *unstructured.Unstructured {
	manifest = manifest.DeepCopy()
	delete(manifest.Object, "status")
	for _, name := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "managedFields"} {
		unstructured.RemoveNestedField(manifest.Object, "metadata", name)
	}
	unstructured.RemoveNestedField(manifest.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	return manifest
}

func mergeOnClient(manifest, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	// kubectl adds its own annotation, so a manifest that has lost its last one does not take others' along.
	modified := manifest.DeepCopy()
	last := live.GetAnnotations()[corev1.LastAppliedConfigAnnotation]
	annotations := modified.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[corev1.LastAppliedConfigAnnotation] = last
	modified.SetAnnotations(annotations)

	original := &unstructured.Unstructured{Object: map[string]any{}}
	if last != "" {
		if err := json.Unmarshal([]byte(last), &original.Object); err != nil {
			return nil, microerror.Mask(fmt.Errorf("the live object's annotation %s is damaged: write it again with `kubectl apply set-last-applied -f FILE`", corev1.LastAppliedConfigAnnotation))
		}
	}
	current := encode(live)
	patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(encode(withoutOutputs(original)), encode(modified), current)
	if err != nil {
		return nil, microerror.Mask(err)
	}
	merged, err := jsonpatch.MergePatch(current, patch)
	if err != nil {
		return nil, microerror.Mask(err)
	}
	result := &unstructured.Unstructured{}
	return result, microerror.Mask(result.UnmarshalJSON(merged))
}

func encode(obj *unstructured.Unstructured) []byte {
	text, _ := json.Marshal(obj.Object) //nolint:errchkjson // What was decoded encodes.
	return text
}

// encodeStringData checks a Secret's data and moves its stringData there, as the API server does.
func encodeStringData(obj *unstructured.Unstructured) error {
	texts, _, _ := unstructured.NestedMap(obj.Object, "stringData")
	data, _, _ := unstructured.NestedMap(obj.Object, "data")
	for key, value := range data {
		text, ok := value.(string)
		if _, err := base64.StdEncoding.DecodeString(text); err != nil || (!ok && value != nil) {
			return microerror.Mask(fmt.Errorf("data.%s: must be base64: encode it, or move it to stringData", key))
		}
	}
	if len(texts) == 0 {
		return nil
	} else if data == nil {
		data = map[string]any{}
	}
	for key, value := range texts {
		text, ok := value.(string)
		if !ok {
			return microerror.Mask(fmt.Errorf("stringData.%s: must be text: put it in quotes", key))
		}
		data[key] = base64.StdEncoding.EncodeToString([]byte(text))
	}
	delete(obj.Object, "stringData")
	obj.Object["data"] = data
	return nil
}
