package azure

import (
	"context"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// The priorities of writes that wait for one slot.
const (
	childWrite = iota
	// childDeletion comes earlier, since it may revoke someone's access.
	childDeletion
	// parentWrite comes first, since a deletion of the parent spares its children theirs.
	parentWrite
)

func (w Write) priority() int {
	switch {
	case w.ID.Equal(w.ID.Root()) || w.ID.In("configurations"):
		return parentWrite
	case w.Verb == "delete":
		return childDeletion
	}
	return childWrite
}

// AwaitTurn returns nil once a write would not have to wait for an operation on the resource's parent or a sibling. Every
// write waits for its turn. A caller that asks beforehand is spared the reads that lead up to the write while it waits.
func (c *Client) AwaitTurn(ctx context.Context, w Write) error {
	defer c.lock(w.ID)()
	c.reconcile.Places.join(w.slot(), w.priority())
	err := c.awaitTurn(ctx, w)
	if waiting := chain.OutcomeOf(err); waiting.State == chain.StatePending && waiting.Cause == nil {
		waiting.Message = anotherOperation(w.ID).Message
		return waiting
	}
	return err
}

// Queued returns the wait of an object that has asked to write to the resource or its children, and is behind others. It sends nothing.
func (c *Client) Queued(id model.ID) error {
	if c.reconcile.Places.behind(Write{ID: id}.slot()) {
		return anotherOperation(id).UntilWoken()
	}
	return nil
}

// awaitTurn is await for an object that lets those go first who have waited longer.
func (c *Client) awaitTurn(ctx context.Context, w Write) error {
	places := c.reconcile.Places
	op, busy := c.driver.operations.get(w.slot())
	if busy && w.overtakes(op) {
		return nil
	}
	if busy || places.anyone(w.slot()) {
		places.join(w.slot(), w.priority())
	}
	if places.behind(w.slot()) {
		return anotherOperation(w.ID).UntilWoken()
	}
	return c.await(ctx, w)
}

// anotherOperation has the same message however long the queue is, so that no status changes while it shortens.
func anotherOperation(id model.ID) chain.Outcome {
	return chain.Pending(reason.WaitingForAzure, "waiting for another operation on %s", id.Root().Describe())
}

// AwaitParent returns the top-level resource of a child that is about to be written, once that exists and it is the
// child's turn. While it does not exist, the error is missing, and one object looks for it on behalf of all that wait for it.
func (c *Client) AwaitParent(ctx context.Context, child model.ID, missing chain.Outcome) (*Resource, error) {
	// This is not the slot's queue, in which deletions would wait for a parent that may never come.
	places, queue := c.reconcile.Places, "missing "+child.Root().Key()
	if places.behind(queue) {
		return nil, missing.UntilWoken()
	}
	w := Write{Verb: "update", ID: child}
	if !places.first(queue) {
		if err := c.AwaitTurn(ctx, w); err != nil {
			return nil, err
		}
	}
	switch parent, err := Get[Resource](ctx, c, child.Root()); {
	case err == nil:
		return parent, c.AwaitTurn(ctx, w)
	case !IsNotFound(err):
		return nil, err
	}
	if places.join(queue, childWrite); places.behind(queue) {
		return nil, missing.UntilWoken()
	}
	places.renew(queue)
	return nil, missing
}
