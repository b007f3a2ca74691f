package memory

import (
	"context"
	"encoding/json"
	"errors"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/giantswarm/microerror"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/apis"
)

// Remember keeps an object as it was written, in any version. The store has Go values, which cannot tell an
// empty field from a missing one, and no managed fields. A class's patches and a server-side apply depend on both.
func (c *Cluster) Remember(written *unstructured.Unstructured) error {
	stored, err := apis.ToStored(written)
	if err != nil {
		return microerror.Mask(err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.documents[c.KeyOf(stored)] = stored
	return nil
}

// document returns obj as it was last written or read from the real cluster, with what the controllers have changed since.
func (c *Cluster) document(ctx context.Context, obj client.Object) (*unstructured.Unstructured, error) {
	key := c.KeyOf(obj)
	written, err := c.lastWritten(ctx, key)
	if err != nil {
		return nil, err
	}
	was, err := empty[client.Object](c, key.GroupVersionKind)
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(written.Object, was)
	}
	if err != nil {
		return nil, microerror.Mask(err)
	}
	was.SetManagedFields(nil)
	obj.GetObjectKind().SetGroupVersionKind(key.GroupVersionKind)
	changes, patchErr := client.MergeFrom(was).Data(obj)
	text, err := json.Marshal(written)
	if err = errors.Join(patchErr, err); err == nil {
		text, err = jsonpatch.MergePatch(text, changes)
	}
	if err != nil {
		return nil, microerror.Mask(err)
	}
	current := &unstructured.Unstructured{}
	return current, microerror.Mask(current.UnmarshalJSON(text))
}

// lastWritten is blank for an object that only the controllers have written.
func (c *Cluster) lastWritten(ctx context.Context, key Key) (*unstructured.Unstructured, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.documents[key] == nil {
		live := &unstructured.Unstructured{}
		live.SetGroupVersionKind(key.GroupVersionKind)
		if err := c.live.Get(ctx, key.ObjectKey, live); client.IgnoreNotFound(err) != nil {
			return nil, microerror.Mask(err)
		}
		c.documents[key] = live
	}
	return c.documents[key], nil
}
