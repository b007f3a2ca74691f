package scope

import (
	"context"
	"reflect"
	"time"

	"github.com/giantswarm/microerror"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/resourceversion"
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
		return d.StatusWrites.check(obj)
	}
	err := d.Client.Status().Patch(ctx, obj, mergepatch.WithLock(before))
	if err == nil {
		d.StatusWrites.add(obj)
	}
	return microerror.Mask(client.IgnoreNotFound(err))
}

// maxCacheLag is for how long a write is remembered.
const maxCacheLag = 10 * time.Minute

// StatusWrites holds, by UID, the resource versions that recent writes of a status gave their objects.
type StatusWrites struct{ versions *cache.Expiring }

// NewStatusWrites returns an empty one.
func NewStatusWrites() *StatusWrites { return &StatusWrites{cache.NewExpiring()} }

func (w *StatusWrites) add(obj client.Object) {
	if w != nil {
		w.versions.Set(obj.GetUID(), obj.GetResourceVersion(), maxCacheLag)
	}
}

// check returns a conflict if obj is older than its last write.
func (w *StatusWrites) check(obj client.Object) error {
	if w == nil {
		return nil
	}
	entry, _ := w.versions.Get(obj.GetUID())
	written, known := entry.(string)
	if !known {
		return nil
	}
	order, err := resourceversion.CompareResourceVersion(obj.GetResourceVersion(), written)
	if order < 0 {
		err = outdated(obj)
	}
	return microerror.Mask(err)
}
