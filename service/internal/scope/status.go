package scope

import (
	"context"
	"reflect"

	"github.com/giantswarm/microerror"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/mergepatch"
)

// EditStatus is Edit for the status of an object that was read from the cache.
//
// An object that lacks the last such write is a conflict even if change alters nothing. Otherwise a status
// that goes back to what the cache still has would not be written, and no watch passes a change of status.
func (d *Deps) EditStatus(ctx context.Context, obj client.Object, change func()) error {
	before := obj.DeepCopyObject().(client.Object) //nolint:forcetypeassert // A copy has its original's type.
	if change(); reflect.DeepEqual(before, obj) || equality.Semantic.DeepEqual(before, obj) {
		if d.StatusWrites.missingIn(obj) {
			return microerror.Mask(outdated(obj))
		}
		return nil
	}
	err := d.Client.Status().Patch(ctx, obj, mergepatch.WithLock(before))
	if err == nil {
		d.StatusWrites.add(obj.GetUID(), obj.GetResourceVersion())
	}
	return microerror.Mask(client.IgnoreNotFound(err))
}
