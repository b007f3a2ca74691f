// Package memory is a management cluster for dry runs. It reads each object from
// the real one once, when it is first asked for, and keeps writes to itself.
package memory

import (
	"context"
	"strings"
	"sync"

	"github.com/giantswarm/microerror"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/plan/store"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// Cluster is a client.Client, and a client.FieldIndexer, that never writes to the real cluster.
type Cluster struct {
	client.Client
	store *store.Store
	live  client.Reader

	mu sync.Mutex
	// original holds objects as the real cluster has them, and nil for those that it lacks.
	original map[Key]client.Object
	listed   sets.Set[query]
	// partialReads counts the reads of a part of each collection.
	partialReads map[collection]int
	written      []Key
	// documents are in the stored version.
	documents map[Key]*unstructured.Unstructured
}

// Key names an object.
type Key struct {
	schema.GroupVersionKind
	client.ObjectKey
}

// New returns a Cluster that reads from live.
func New(live client.Reader, scheme *runtime.Scheme, mapper meta.RESTMapper) *Cluster {
	objects := store.New(scheme, mapper)
	return &Cluster{
		Client: objects, store: objects, live: live,
		original: map[Key]client.Object{}, listed: sets.New[query](), partialReads: map[collection]int{}, documents: map[Key]*unstructured.Unstructured{},
	}
}

// IndexField implements client.FieldIndexer.
func (c *Cluster) IndexField(ctx context.Context, obj client.Object, field string, values client.IndexerFunc) error {
	return c.store.IndexField(ctx, obj, field, values)
}

// Written returns the object of each write so far, in order.
func (c *Cluster) Written() []Key {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.written
}

// Original returns an object that has been read as the real cluster has it, or nil.
func (c *Cluster) Original(key Key) client.Object {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.original[key]
}

// Find returns an object, or nil if there is none.
func (c *Cluster) Find(ctx context.Context, key Key) (client.Object, error) {
	obj, err := empty[client.Object](c, key.GroupVersionKind)
	if err == nil {
		err = c.Get(ctx, key.ObjectKey, obj)
	}
	if err != nil {
		return nil, microerror.Mask(client.IgnoreNotFound(err))
	}
	return obj, nil
}

// All returns a namespace's objects of one kind. The caller must not change them.
func (c *Cluster) All(ctx context.Context, kind schema.GroupVersionKind, namespace string) ([]client.Object, error) {
	list, err := empty[client.ObjectList](c, kind.GroupVersion().WithKind(kind.Kind+"List"))
	if err == nil {
		err = c.List(ctx, list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy)
	}
	return scope.Items(list), microerror.Mask(err)
}

// KeyOf names an object of any kind that the scheme has.
func (c *Cluster) KeyOf(obj client.Object) Key {
	kind, _ := c.GroupVersionKindFor(obj) // The store refuses any other.
	return Key{kind, client.ObjectKeyFromObject(obj)}
}

// Get implements client.Reader.
func (c *Cluster) Get(ctx context.Context, name client.ObjectKey, obj client.Object, options ...client.GetOption) error {
	if err := c.load(ctx, Key{c.KeyOf(obj).GroupVersionKind, name}); err != nil {
		return err
	}
	return c.Client.Get(ctx, name, obj, options...)
}

// List implements client.Reader.
func (c *Cluster) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	if err := c.loadAll(ctx, list, new(client.ListOptions).ApplyOptions(options)); err != nil {
		return err
	}
	return c.Client.List(ctx, list, options...)
}

// Create implements client.Writer.
func (c *Cluster) Create(ctx context.Context, obj client.Object, options ...client.CreateOption) error {
	return c.write(ctx, obj, func() error {
		obj.SetUID(uuid.NewUUID())
		obj.SetGeneration(1)
		obj.SetCreationTimestamp(metav1.Now())
		return c.Client.Create(ctx, obj, options...)
	})
}

// Update implements client.Writer.
func (c *Cluster) Update(ctx context.Context, obj client.Object, options ...client.UpdateOption) error {
	return c.write(ctx, obj, func() error { return c.Client.Update(ctx, obj, options...) })
}

// Patch implements client.Writer.
func (c *Cluster) Patch(ctx context.Context, obj client.Object, patch client.Patch, options ...client.PatchOption) error {
	return c.write(ctx, obj, func() error { return c.Client.Patch(ctx, obj, patch, options...) })
}

// Delete implements client.Writer.
func (c *Cluster) Delete(ctx context.Context, obj client.Object, options ...client.DeleteOption) error {
	return c.write(ctx, obj, func() error { return c.Client.Delete(ctx, obj, options...) })
}

func (c *Cluster) write(ctx context.Context, obj client.Object, write func() error) error {
	key := c.KeyOf(obj)
	if err := c.load(ctx, key); err != nil {
		return err
	}
	if err := write(); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.written = append(c.written, key)
	return nil
}

func empty[T runtime.Object](c *Cluster, kind schema.GroupVersionKind) (T, error) {
	obj, err := c.Scheme().New(kind)
	typed, _ := obj.(T)
	return typed, microerror.Mask(err)
}

// String names the object for people, such as "Cluster shop/demo".
func (k Key) String() string {
	return strings.TrimSpace(k.Kind + " " + strings.Trim(k.ObjectKey.String(), "/"))
}
