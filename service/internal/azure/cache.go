package azure

import (
	"context"
	"maps"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// cachedRead is what Azure has said of a resource. Its body is never changed.
type cachedRead struct {
	body []byte
	// missing is Azure's not-found, if there is no such resource.
	missing error
	at      time.Time
	// reconcile is the number of the reconcile that read it, or zero.
	reconcile uint64
}

// cachedReads are those of a top-level resource and its children.
type cachedReads struct {
	mu   sync.Mutex
	byID map[string]cachedRead
}

func (r *cachedReads) put(id model.ID, read cachedRead) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.byID[id.Key()] = read
}

// cacheFor is called before a read is sent. If a write ends meanwhile, what is put there is never used.
func (c *Client) cacheFor(id model.ID) *cachedReads {
	key := id.Root().Key()
	reads, ok := c.driver.reads.get(key)
	if !ok {
		reads = &cachedReads{byID: map[string]cachedRead{}}
		c.driver.reads.Set(key, reads, c.driver.readTTL)
	}
	return reads
}

// dropCachedReads forgets what a write to a resource can change: all but its siblings. The caller holds the lock.
func (c *Client) dropCachedReads(id model.ID) {
	root := id.Root().Key()
	reads, ok := c.driver.reads.get(root)
	if !ok {
		return
	}
	reads.mu.Lock()
	defer reads.mu.Unlock()
	kept, written := maps.Clone(reads.byID), id.Key()
	maps.DeleteFunc(kept, func(key string, read cachedRead) bool {
		return strings.HasPrefix(key, written) || strings.HasPrefix(written, key) || time.Since(read.at) >= c.driver.readTTL
	})
	if c.driver.reads.Delete(root); len(kept) > 0 {
		c.driver.reads.Set(root, &cachedReads{byID: kept}, c.driver.readTTL)
	}
}

// newRead returns a read that has just been made.
func (c *Client) newRead(body []byte) cachedRead {
	return cachedRead{body: body, at: time.Now(), reconcile: c.number}
}

// fetch reads a resource, and caches the answer. Its error is any but a not-found.
func (c *Client) fetch(ctx context.Context, id model.ID) (cachedRead, error) {
	reads, read := c.cacheFor(id), c.newRead(nil)
	switch resp, err := c.send(ctx, "read", get(id, nil)); {
	case err == nil:
		read.body = resp.Body
	case IsNotFound(err):
		read.missing = err
	default:
		return cachedRead{}, err
	}
	reads.put(id, read)
	return read, nil
}

// recentRead returns a read that no write has followed, and that is recent enough for the client's reconcile.
func (c *Client) recentRead(id model.ID) (cachedRead, bool) {
	reads, ok := c.driver.reads.get(id.Root().Key())
	if !ok || !c.usable() {
		return cachedRead{}, false
	}
	reads.mu.Lock()
	defer reads.mu.Unlock()
	read, ok := reads.byID[id.Key()]
	return read, ok && !read.at.Before(c.reconcile.Since) && time.Since(read.at) < c.driver.readTTL
}

// madeNow reports whether a read was made in the client's own reconcile, so that a write can be based on it.
func (c *Client) madeNow(read cachedRead) bool { return c.number != 0 && read.reconcile == c.number }

// fetchOnce is fetch, unless the client's reconcile has read the resource already.
func (c *Client) fetchOnce(ctx context.Context, id model.ID) (cachedRead, error) {
	if read, ok := c.recentRead(id); ok && c.madeNow(read) {
		return read, nil
	}
	return c.fetch(ctx, id)
}

// usable keeps a client without credentials from reading what others have read.
func (c *Client) usable() bool {
	_, unusable := c.backend.(Unusable)
	return !unusable
}

// expiring is a typed map whose entries time out.
type expiring[V any] struct{ *cache.Expiring }

func newExpiring[V any]() expiring[V] { return expiring[V]{cache.NewExpiring()} }

func (e expiring[V]) get(key string) (V, bool) {
	entry, _ := e.Get(key)
	value, ok := entry.(V)
	return value, ok
}
