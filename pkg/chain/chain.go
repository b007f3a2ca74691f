package chain

import (
	"context"
	"fmt"
	"slices"
)

// Chain is an ordered list of resources. It needs no manager to run.
type Chain[T any] []Resource[T]

// EnsureCreated runs down the list. A pending resource does not hold back the
// later ones; any more severe outcome does.
func (c Chain[T]) EnsureCreated(ctx context.Context, obj T) Outcome {
	result := Outcome{State: StateDone}
	for _, r := range c {
		result = result.join(outcomeOf(r, r.EnsureCreated(ctx, obj)))
		if result.State != StateDone && result.State != StatePending {
			break
		}
	}
	return result
}

// EnsureDeleted runs up the list, and stops at the first resource that has not finished deleting.
func (c Chain[T]) EnsureDeleted(ctx context.Context, obj T) Outcome {
	for _, r := range slices.Backward(c) {
		if result := outcomeOf(r, r.EnsureDeleted(ctx, obj)); result.State != StateDone {
			return result
		}
	}
	return Outcome{State: StateDone}
}

func outcomeOf[T any](r Resource[T], err error) Outcome {
	o := OutcomeOf(err)
	if o.State == StateFailed {
		o.Message = fmt.Sprintf("%s: %s", r.Name(), o.Message)
	}
	return o
}
