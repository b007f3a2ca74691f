// Package lightetcd stands in for etcd. The running members of a cluster share its
// Kubernetes objects in memory, and each writes them to its data folder when it stops.
package lightetcd

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// Object is a typed object that knows its kind. Once stored, it is never changed.
type Object interface {
	runtime.Object
	metav1.Object
}

// Change is a write. Old is nil for a creation, and New for a deletion.
type Change struct {
	Resource string
	Revision int64
	Old, New Object
}

// keyspace holds objects by resource, such as "pods".
type keyspace struct {
	mu       sync.Mutex
	revision int64
	objects  map[string]map[types.NamespacedName]Object
	// written holds the revision of each resource's latest change.
	written   map[string]int64
	opened    int64
	listeners map[*func(Change)]bool
}

// Store is the objects as one member serves them, until that stops or loses its quorum.
// Its methods other than Done and Nudge must be called within Do.
type Store struct {
	*keyspace
	done chan struct{}
}

// ErrUnavailable is the error of a member that takes no requests.
var ErrUnavailable = errors.New("etcdserver: the member has stopped, is a learner or has no quorum")

// Do runs a transaction.
func (s *Store) Do(transaction func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	select {
	case <-s.done:
		return ErrUnavailable
	default:
		return transaction()
	}
}

// Done is closed once all further transactions fail.
func (s *Store) Done() <-chan struct{} { return s.done }

// Nudge gives the listeners an empty change. It works after Done too, since other members may still have listeners.
func (s *Store) Nudge() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.announce(Change{})
}

// Revision counts the writes.
func (s *Store) Revision() int64 { return s.revision }

// ChangedSince reports whether an object of the resource may have been written after a revision.
func (s *Store) ChangedSince(resource string, revision int64) bool {
	return revision < max(s.written[resource], s.opened) || revision > s.revision
}

// Get returns an object, or nil.
func (s *Store) Get(resource, namespace, name string) Object {
	return s.objects[resource][types.NamespacedName{Namespace: namespace, Name: name}]
}

// List returns the objects of a resource that match, sorted by namespace and name.
func (s *Store) List(resource string, matches func(Object) bool) (found []Object) {
	for object := range maps.Values(s.objects[resource]) {
		if matches(object) {
			found = append(found, object)
		}
	}
	slices.SortFunc(found, func(a, b Object) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	return found
}

// Put gives an object its resourceVersion, and stores it.
func (s *Store) Put(resource string, object Object) {
	old := s.objects[resource][keyOf(object)]
	object.SetResourceVersion(strconv.FormatInt(s.revision+1, 10))
	s.hold(resource, object)
	s.commit(Change{Resource: resource, Old: old, New: object})
}

// Delete removes a stored object.
func (s *Store) Delete(resource string, object Object) {
	delete(s.objects[resource], keyOf(object))
	s.commit(Change{Resource: resource, Old: object})
}

func (s *keyspace) hold(resource string, object Object) {
	if s.objects[resource] == nil {
		s.objects[resource] = map[types.NamespacedName]Object{}
	}
	s.objects[resource][keyOf(object)] = object
}

func (s *Store) commit(change Change) {
	s.revision++
	change.Revision, s.written[change.Resource] = s.revision, s.revision
	s.announce(change)
}

func (s *Store) announce(change Change) {
	for listener := range s.listeners {
		(*listener)(change)
	}
}

// Listen calls listener, which must not block, within each transaction that writes. Call stop outside Do.
func (s *Store) Listen(listener func(Change)) (stop func()) {
	s.listeners[&listener] = true
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.listeners, &listener)
	}
}

func keyOf(object Object) types.NamespacedName {
	return types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}
}
