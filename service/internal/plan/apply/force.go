package apply

import (
	"fmt"

	"github.com/giantswarm/microerror"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Force applies on the server as a controller does: it takes the fields that it sets from any other manager.
// It returns live, which is nil if there is none, with intent applied. Both are in one version of
// one of the Definitions. A dry run gives the schema's defaults, and is not validated.
func Force(intent, live *unstructured.Unstructured, manager string, dryRun bool) (*unstructured.Unstructured, error) {
	k, custom, err := kindOf(intent.GroupVersionKind())
	if err != nil {
		return nil, err
	} else if !custom {
		return nil, microerror.Mask(fmt.Errorf("the operator has no definition of %s", intent.GroupVersionKind()))
	}
	fields, err := k.fieldManager()
	if err != nil {
		return nil, err
	}
	before := live
	if before == nil {
		before = &unstructured.Unstructured{}
		before.SetGroupVersionKind(k.GroupVersionKind)
	}
	merged, err := fields.Apply(before.DeepCopy(), withoutOutputs(intent), manager, true)
	if err != nil {
		return nil, microerror.Mask(err)
	}
	result, _ := merged.(*unstructured.Unstructured)
	if dryRun {
		k.Default(result)
		return result, nil
	}
	return result, k.admit(result, live)
}
