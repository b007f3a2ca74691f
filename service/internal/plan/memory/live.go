package memory

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// maxPartialReads is how often a part of a collection is read before all of it is. A small plan thus
// reads little of a large fleet, and a large plan does not have the API server filter it for each cluster.
const maxPartialReads = 100

// collection is the objects of one kind in a namespace, or in all.
type collection struct {
	kind      schema.GroupVersionKind
	namespace string
}

// query is a list of a collection. Without labels, it has all of it.
type query struct {
	collection
	labels string
}

// load reads an object from the real cluster, unless an earlier read has settled what it is.
func (c *Cluster) load(ctx context.Context, key Key) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, known := c.original[key]; known {
		return nil
	}
	whole, err := c.loadWholeIfDue(ctx, collection{key.GroupVersionKind, key.Namespace})
	if err == nil && !whole {
		err = c.get(ctx, key)
	}
	if _, known := c.original[key]; err == nil && !known {
		c.original[key] = nil
	}
	return err
}

// loadAll reads by namespace and labels. Fields are the store's to select by, since its indexes are unknown to the server.
func (c *Cluster) loadAll(ctx context.Context, like client.ObjectList, options *client.ListOptions) error {
	kind, err := c.store.ItemKind(like)
	if err != nil {
		return err
	}
	from, selector := collection{kind, options.Namespace}, options.LabelSelector
	if selector == nil {
		selector = labels.Everything()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.listed.Has(query{from, selector.String()}) {
		return nil
	}
	if whole, err := c.loadWholeIfDue(ctx, from); whole || err != nil {
		return err
	}
	return c.list(ctx, from, selector)
}

// loadWholeIfDue counts a read, and reports whether the whole collection is in the store.
func (c *Cluster) loadWholeIfDue(ctx context.Context, from collection) (whole bool, err error) {
	if c.listed.HasAny(query{collection: from}, query{collection: collection{from.kind, metav1.NamespaceAll}}) {
		return true, nil
	}
	// Most Secrets, ConfigMaps and Namespaces are not the operator's, and a plan need not have the right to list them.
	if c.partialReads[from]++; c.partialReads[from] <= maxPartialReads || from.kind.Group == corev1.GroupName {
		return false, nil
	}
	return true, c.list(ctx, from, labels.Everything())
}

func (c *Cluster) get(ctx context.Context, key Key) error {
	obj, err := empty[client.Object](c, key.GroupVersionKind)
	if err == nil {
		err = c.live.Get(ctx, key.ObjectKey, obj)
	}
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	return c.admit(obj)
}

func (c *Cluster) list(ctx context.Context, from collection, selector labels.Selector) error {
	list, err := empty[client.ObjectList](c, from.kind.GroupVersion().WithKind(from.kind.Kind+"List"))
	if err == nil {
		err = c.live.List(ctx, list, &client.ListOptions{Namespace: from.namespace, LabelSelector: selector})
	}
	if err != nil {
		return err
	}
	c.listed.Insert(query{from, selector.String()})
	for _, obj := range scope.Items(list) {
		if err := c.admit(obj); err != nil {
			return err
		}
	}
	return nil
}

// admit adds what was read, unless an earlier read has settled what the object is.
func (c *Cluster) admit(obj client.Object) error {
	key := c.KeyOf(obj)
	if _, known := c.original[key]; known {
		return nil
	}
	c.original[key] = obj
	return c.store.Add(obj)
}
