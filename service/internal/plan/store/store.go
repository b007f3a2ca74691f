// Package store keeps Kubernetes objects in memory, behind a client.Client. It has the API server's
// optimistic locks, finalizers and status subresources, and a cache's indexes. Controller-runtime's
// fake client would do, but each of its lists encodes and decodes all objects of the kind.
package store

import (
	"context"
	"reflect"
	"strconv"
	"strings"
	"sync"

	"github.com/giantswarm/microerror"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// Store is a client.Client and a client.FieldIndexer. It neither defaults, validates nor converts, and keeps no managed fields.
type Store struct {
	scheme *runtime.Scheme
	mapper meta.RESTMapper

	mu     sync.Mutex
	tables map[schema.GroupVersionKind]*table
	// version is the highest resource version so far.
	version uint64
}

// New returns an empty store for the kinds of a scheme.
func New(scheme *runtime.Scheme, mapper meta.RESTMapper) *Store {
	return &Store{scheme: scheme, mapper: mapper, tables: map[schema.GroupVersionKind]*table{}}
}

// Add stores an object of the scheme's Go type that exists elsewhere, with its resource version. The caller must not change it afterwards.
func (s *Store) Add(obj client.Object) error {
	return s.with(obj, func(t *table) error {
		version, _ := strconv.ParseUint(obj.GetResourceVersion(), 10, 64)
		s.version = max(s.version, version)
		t.put(obj)
		return nil
	})
}

// IndexField implements client.FieldIndexer.
func (s *Store) IndexField(_ context.Context, obj client.Object, field string, values client.IndexerFunc) error {
	return s.with(obj, func(t *table) error {
		t.indexField(field, values)
		return nil
	})
}

// Get implements client.Reader.
func (s *Store) Get(_ context.Context, name client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	return s.with(obj, func(t *table) error {
		stored, err := t.get(name)
		if err != nil {
			return err
		}
		return t.copyInto(obj, stored)
	})
}

// List implements client.Reader. The list has one page.
func (s *Store) List(_ context.Context, list client.ObjectList, options ...client.ListOption) error {
	asked := new(client.ListOptions).ApplyOptions(options)
	return s.with(list, func(t *table) error {
		found, err := t.find(asked)
		if err != nil {
			return err
		}
		items := make([]runtime.Object, len(found))
		for i, stored := range found {
			if items[i], err = t.itemOf(list, stored, asked); err != nil {
				return err
			}
		}
		list.SetResourceVersion(strconv.FormatUint(s.version, 10))
		return microerror.Mask(meta.SetList(list, items))
	})
}

// with calls do, under the lock, with the table of an object's kind or of a list's items.
func (s *Store) with(obj runtime.Object, do func(*table) error) error {
	kind, err := s.ItemKind(obj)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tables[kind] == nil {
		blank, err := s.scheme.New(kind)
		if err != nil {
			return microerror.Mask(err)
		}
		s.tables[kind] = newTable(kind, reflect.TypeOf(blank).Elem())
	}
	return do(s.tables[kind])
}

// ItemKind returns the kind of an object, or of a list's items.
func (s *Store) ItemKind(obj runtime.Object) (schema.GroupVersionKind, error) {
	kind, err := s.GroupVersionKindFor(obj)
	if _, isList := obj.(client.ObjectList); isList && meta.IsListType(obj) {
		kind.Kind = strings.TrimSuffix(kind.Kind, "List")
	}
	return kind, microerror.Mask(err)
}

// itemOf returns a stored object in the form that a list holds.
func (t *table) itemOf(list client.ObjectList, stored client.Object, asked *client.ListOptions) (runtime.Object, error) {
	var item client.Object
	switch list.(type) {
	case *metav1.PartialObjectMetadataList:
		item = &metav1.PartialObjectMetadata{}
	case *unstructured.UnstructuredList:
		item = &unstructured.Unstructured{}
	default:
		if asked.UnsafeDisableDeepCopy != nil && *asked.UnsafeDisableDeepCopy {
			return stored, nil
		}
		return stored.DeepCopyObject(), nil
	}
	return item, t.copyInto(item, stored)
}

// copyInto overwrites obj, which may be unstructured or metadata alone.
func (t *table) copyInto(obj, stored client.Object) (err error) {
	switch o := obj.(type) {
	case *metav1.PartialObjectMetadata:
		meta.AsPartialObjectMetadata(stored).DeepCopyInto(o)
	case *unstructured.Unstructured:
		o.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(stored)
	default:
		reflect.ValueOf(obj).Elem().Set(reflect.ValueOf(stored.DeepCopyObject()).Elem())
		return nil
	}
	obj.GetObjectKind().SetGroupVersionKind(t.kind)
	return microerror.Mask(err)
}

// Scheme implements client.Client.
func (s *Store) Scheme() *runtime.Scheme { return s.scheme }

// RESTMapper implements client.Client.
func (s *Store) RESTMapper() meta.RESTMapper { return s.mapper }

// GroupVersionKindFor implements client.Client.
func (s *Store) GroupVersionKindFor(obj runtime.Object) (schema.GroupVersionKind, error) {
	return apiutil.GVKForObject(obj, s.scheme)
}

// IsObjectNamespaced implements client.Client.
func (s *Store) IsObjectNamespaced(obj runtime.Object) (bool, error) {
	return apiutil.IsObjectNamespaced(obj, s.scheme, s.mapper)
}

func unsupported(action string) error {
	return apierrors.NewMethodNotSupported(schema.GroupResource{Resource: "objects in memory"}, action)
}
