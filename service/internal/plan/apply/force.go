package apply

import (
	"fmt"
	"sync"

	"github.com/giantswarm/microerror"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
)

// Forcer applies on the server as a controller does: it takes the fields that it sets from any other
// manager. It keeps each kind's schema, since a controller applies often. The zero value is ready.
type Forcer struct {
	mu    sync.Mutex
	kinds map[schema.GroupVersionKind]managedKind
}

type managedKind struct {
	kind
	fields *managedfields.FieldManager
}

// Apply returns live, which is nil if there is none, with intent applied. Both are in one version of
// one of the Definitions. A dry run gives the schema's defaults, and is not validated.
func (f *Forcer) Apply(intent, live *unstructured.Unstructured, manager string, dryRun bool) (*unstructured.Unstructured, error) {
	k, err := f.kindOf(intent.GroupVersionKind())
	if err != nil {
		return nil, err
	}
	before := live
	if before == nil {
		before = &unstructured.Unstructured{}
		before.SetGroupVersionKind(k.GroupVersionKind)
	}
	merged, err := k.fields.Apply(before.DeepCopy(), withoutOutputs(intent), manager, true)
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

func (f *Forcer) kindOf(gvk schema.GroupVersionKind) (k managedKind, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if k, known := f.kinds[gvk]; known {
		return k, nil
	}
	var custom bool
	if k.kind, custom, err = kindOf(gvk); err != nil {
		return k, err
	} else if !custom {
		return k, microerror.Mask(fmt.Errorf("the operator has no definition of %s", gvk))
	}
	if k.fields, err = k.fieldManager(); err != nil {
		return k, err
	}
	if f.kinds == nil {
		f.kinds = map[schema.GroupVersionKind]managedKind{}
	}
	f.kinds[gvk] = k
	return k, nil
}
