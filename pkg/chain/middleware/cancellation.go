package middleware

import (
	"context"
	"time"

	"github.com/azure-operator/azure-operator/pkg/chain"
)

// Cancellation gives each step a deadline, and starts none once the context has
// ended, as it does at shutdown and when leadership is lost, or once paused
// reports true. paused may be nil.
func Cancellation[T any](timeout time.Duration, paused func(ctx context.Context, obj T) bool) Middleware[T] {
	return func(_ Call, next chain.Step[T]) chain.Step[T] {
		return func(ctx context.Context, obj T) error {
			if err := ctx.Err(); err != nil {
				return chain.Stop("Cancelled", "the reconcile was cancelled").Because(err)
			}
			if paused != nil && paused(ctx, obj) {
				return chain.Paused()
			}
			ctx, cancel := context.WithTimeout(ctx, timeout)
			defer cancel()
			return next(ctx, obj)
		}
	}
}
