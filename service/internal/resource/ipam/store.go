package ipam

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
)

// watchPatience is how long an allocation waits for the watch to show its claim, before it lists instead.
const watchPatience = 2 * time.Second

// claimStore holds all claims as the API server had them at one moment, so if it has a claim, it has every
// earlier write too. An informer's cache would not do: after a broken watch it takes in a list item by item.
// It is a reflector's store.
type claimStore struct {
	// released is called when a VNet's confirmed claim is gone, or may be.
	released func()

	mu sync.Mutex
	// byScope is nil until the first list. Its keys, and the values of scopeOf, are those of scopeLabel.
	byScope map[string]scopeClaims
	scopeOf map[string]string
	// changed is closed and replaced at each change.
	changed chan struct{}
}

func newClaimStore(released func()) *claimStore {
	return &claimStore{released: released, changed: make(chan struct{})}
}

// claims returns those of a scope, and false if the store is not filled.
func (s *claimStore) claims(scope string) (scopeClaims, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byScope[inScope(scope).value], s.byScope != nil
}

// including returns the claims of c's scope once c is among them, or false if that takes too long.
func (s *claimStore) including(ctx context.Context, c claim) (scopeClaims, bool) {
	ctx, cancel := context.WithTimeout(ctx, watchPatience)
	defer cancel()
	for {
		s.mu.Lock()
		changed := s.changed
		s.mu.Unlock()
		if all, filled := s.claims(c.Spec.Scope); !filled || all.named(c.Name).UID == c.UID {
			return all, filled
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, false
		}
	}
}

func (s *claimStore) Add(obj any) error { return s.Update(obj) }

func (s *claimStore) Update(obj any) error {
	c := claimIn(obj)
	return s.change(func() {
		s.remove(c.Name)
		scope := c.Labels[scopeLabel]
		others := s.byScope[scope]
		i, _ := others.search(c.Name)
		s.byScope[scope], s.scopeOf[c.Name] = slices.Concat(others[:i], scopeClaims{c.parsed()}, others[i:]), scope
	})
}

func (s *claimStore) Delete(obj any) error {
	c := claimIn(obj)
	if c.holdsVNet() {
		s.released()
	}
	return s.change(func() { s.remove(c.Name) })
}

func (s *claimStore) Replace(list []any, _ string) error {
	all := make(claims, len(list))
	for i, obj := range list {
		all[i] = claimIn(obj)
	}
	s.released()
	return s.change(func() {
		s.byScope, s.scopeOf = map[string]scopeClaims{}, map[string]string{}
		for _, c := range all.sorted() {
			scope := c.Labels[scopeLabel]
			s.byScope[scope], s.scopeOf[c.Name] = append(s.byScope[scope], c.parsed()), scope
		}
	})
}

func (s *claimStore) Resync() error { return nil }

func (s *claimStore) change(apply func()) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	apply()
	close(s.changed)
	s.changed = make(chan struct{})
	return nil
}

// remove makes a new slice, since allocations may be reading the old one.
func (s *claimStore) remove(name string) {
	scope := s.scopeOf[name]
	all := s.byScope[scope]
	if i, found := all.search(name); found {
		s.byScope[scope] = slices.Concat(all[:i], all[i+1:])
	}
	if delete(s.scopeOf, name); len(s.byScope[scope]) == 0 {
		delete(s.byScope, scope)
	}
}

// claimIn unwraps what a reflector hands to its store, which it has checked to be an AddressRange.
func claimIn(obj any) claim {
	stored, _ := obj.(*v1alpha1.AddressRange)
	c := claim{*stored}
	c.ManagedFields = nil
	return c
}
