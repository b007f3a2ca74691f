// Package chain builds Kubernetes controllers from ordered lists of small
// resources. A reconcile runs down the list while the object lives, and up it once
// the object is deleted.
package chain

import "context"

// Resource reconciles one part of what an object specifies. T is the scope of one reconcile.
//
// Both methods are called again and again, so they must be idempotent, and they
// must not sleep. They return nil when there is nothing left to do, an
// [Outcome] to say what they wait for, or an error.
type Resource[T any] interface {
	Name() string
	EnsureCreated(ctx context.Context, obj T) error
	EnsureDeleted(ctx context.Context, obj T) error
}

// Step is one half of a resource: its EnsureCreated or its EnsureDeleted.
type Step[T any] func(ctx context.Context, obj T) error

// NewResource makes a resource of two steps. A nil step has nothing to do.
func NewResource[T any](name string, created, deleted Step[T]) Resource[T] {
	return steps[T]{name: name, created: created, deleted: deleted}
}

type steps[T any] struct {
	name             string
	created, deleted Step[T]
}

func (s steps[T]) Name() string { return s.name }

func (s steps[T]) EnsureCreated(ctx context.Context, obj T) error { return s.created.run(ctx, obj) }
func (s steps[T]) EnsureDeleted(ctx context.Context, obj T) error { return s.deleted.run(ctx, obj) }

// run has a frame of its own, since Go's CPU profiler panics on a generated wrapper that seems to call itself.
//
//go:noinline
func (s Step[T]) run(ctx context.Context, obj T) error {
	if s == nil {
		return nil
	}
	return s(ctx, obj)
}

// NothingToDelete is embedded by resources that leave nothing behind.
type NothingToDelete[T any] struct{}

// EnsureDeleted does nothing.
func (NothingToDelete[T]) EnsureDeleted(context.Context, T) error { return nil }
