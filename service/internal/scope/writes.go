package scope

import (
	"context"
	"reflect"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// maxCacheLag is for how long a write is remembered.
const maxCacheLag = 10 * time.Minute

// Writes holds, by UID, the resource versions that recent writes gave their objects. Nil holds none.
type Writes struct {
	mu       sync.Mutex
	versions *cache.Expiring
}

// NewWrites returns an empty one.
func NewWrites() *Writes { return &Writes{versions: cache.NewExpiring()} }

// unknownVersion is what a write that failed leaves: it may have been made all the same.
const unknownVersion = ""

// add keeps the later version, since the reconciles of two objects may write to one.
func (w *Writes) add(uid types.UID, version string) {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	written, _ := w.last(uid)
	if order, err := resourceversion.CompareResourceVersion(version, written); err != nil || order > 0 {
		w.versions.Set(uid, version, maxCacheLag)
	}
}

func (w *Writes) last(uid types.UID) (version string, known bool) {
	entry, _ := w.versions.Get(uid)
	version, known = entry.(string)
	return version, known
}

// missingIn reports whether obj may be older than its last write.
func (w *Writes) missingIn(obj client.Object) bool {
	if w == nil {
		return false
	}
	written, known := w.last(obj.GetUID())
	if !known {
		return false
	}
	order, err := resourceversion.CompareResourceVersion(obj.GetResourceVersion(), written)
	return err != nil || order < 0
}

// Noting returns a client whose patches and deletions are added to w.
func (w *Writes) Noting(c client.Client) client.Client { return notingClient{c, w} }

// Reader returns one whose Get never shows an object as it was before one of the writes. It asks
// live only while the cache is behind, and for an object that is being deleted.
func (w *Writes) Reader(cached, live client.Reader) client.Reader {
	return currentReader{live, cached, w}
}

type currentReader struct {
	client.Reader
	cached client.Reader
	writes *Writes
}

func (r currentReader) Get(ctx context.Context, key client.ObjectKey, obj client.Object, options ...client.GetOption) error {
	// A deletion goes by annotations that a user may just have set to stop it.
	if err := r.cached.Get(ctx, key, obj, options...); err != nil || (obj.GetDeletionTimestamp() == nil && !r.writes.missingIn(obj)) {
		return err
	}
	reflect.ValueOf(obj).Elem().SetZero() // Decoding keeps what the reply lacks.
	err := r.Reader.Get(ctx, key, obj, options...)
	if err == nil {
		r.writes.add(obj.GetUID(), obj.GetResourceVersion())
	}
	return err
}

type notingClient struct {
	client.Client
	writes *Writes
}

func (c notingClient) Patch(ctx context.Context, obj client.Object, patch client.Patch, options ...client.PatchOption) error {
	return c.writes.note(obj, c.Client.Patch(ctx, obj, patch, options...))
}

func (c notingClient) Delete(ctx context.Context, obj client.Object, options ...client.DeleteOption) error {
	defer c.writes.add(obj.GetUID(), unknownVersion)
	return c.Client.Delete(ctx, obj, options...)
}

func (c notingClient) Status() client.SubResourceWriter {
	return notingStatus{c.Client.Status(), c.writes}
}

type notingStatus struct {
	client.SubResourceWriter
	writes *Writes
}

func (s notingStatus) Patch(ctx context.Context, obj client.Object, patch client.Patch, options ...client.SubResourcePatchOption) error {
	return s.writes.note(obj, s.SubResourceWriter.Patch(ctx, obj, patch, options...))
}

// note passes the error of a write on.
func (w *Writes) note(obj client.Object, err error) error {
	if err != nil {
		w.add(obj.GetUID(), unknownVersion)
	} else {
		w.add(obj.GetUID(), obj.GetResourceVersion())
	}
	return err
}
