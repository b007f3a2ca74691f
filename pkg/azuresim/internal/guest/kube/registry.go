package kube

import (
	"context"
	"sync"
)

// Registry is how the programs of different machines know of each other, where
// leases would expire too soon at high speed or on a busy computer.
type Registry struct {
	mu      sync.Mutex
	holders map[Role]int
	// vacated holds, for the roles that somebody waits for, a channel that closes when nobody fills the role.
	vacated map[Role]chan struct{}
}

// Role is something that a program does, and for which cluster or node.
type Role struct{ Job, Subject string }

// KubeletOf is the role of the kubelet that is in touch for a node, by the node's UID.
func KubeletOf(uid string) Role { return Role{"kubelet", uid} }

// Take notes that the caller fills roles, until it calls release.
func (r *Registry) Take(roles ...Role) (release func()) {
	addAll := func(n int) {
		for _, role := range roles {
			r.add(role, n)
		}
	}
	addAll(1)
	return func() { addAll(-1) }
}

// Lead waits until the caller alone fills a role. It reports false if ctx ends first.
func (r *Registry) Lead(ctx context.Context, role Role) (release func(), elected bool) {
	for {
		vacated := r.claim(role)
		if vacated == nil {
			return func() { r.add(role, -1) }, true
		}
		select {
		case <-ctx.Done():
			return nil, false
		case <-vacated:
		}
	}
}

// claim takes a role that nobody fills, or else returns what to wait for.
func (r *Registry) claim(role Role) <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.holders[role] == 0 {
		r.count(role, 1)
		return nil
	}
	if r.vacated[role] == nil {
		r.vacated[role] = make(chan struct{})
	}
	return r.vacated[role]
}

// Filled reports whether anybody fills a role.
func (r *Registry) Filled(role Role) bool { return r.add(role, 0) > 0 }

func (r *Registry) add(role Role, n int) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.count(role, n)
}

func (r *Registry) count(role Role, n int) int {
	if r.holders == nil {
		r.holders, r.vacated = map[Role]int{}, map[Role]chan struct{}{}
	}
	if r.holders[role] += n; r.holders[role] == 0 {
		delete(r.holders, role)
		if vacated := r.vacated[role]; vacated != nil {
			close(vacated)
			delete(r.vacated, role)
		}
	}
	return r.holders[role]
}
