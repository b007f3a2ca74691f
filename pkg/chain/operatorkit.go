package chain

import "context"

// OperatorkitResource is the untyped contract of Giant Swarm's operatorkit.
type OperatorkitResource interface {
	Name() string
	EnsureCreated(ctx context.Context, obj any) error
	EnsureDeleted(ctx context.Context, obj any) error
}

// FromOperatorkit lets a resource written for operatorkit join a chain. It is
// handed whatever object picks out of the reconcile.
func FromOperatorkit[T, O any](r OperatorkitResource, object func(T) O) Resource[T] {
	return NewResource(r.Name(),
		func(ctx context.Context, obj T) error { return r.EnsureCreated(ctx, object(obj)) },
		func(ctx context.Context, obj T) error { return r.EnsureDeleted(ctx, object(obj)) },
	)
}
