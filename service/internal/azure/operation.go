package azure

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

const (
	// An operation that nobody asks about is forgotten; its resource's state still shows it.
	operationTTL = 2 * time.Hour
	resultTTL    = 5 * time.Minute
	// readLag is how long MySQL may answer 404 for a server that it has just created.
	readLag = time.Minute
)

// write is a change that is about to be sent.
type write struct {
	Write
	// digest tells this write from a different one to the same resource. It is
	// empty for one that only repeats what failed.
	digest string
	// submitted leaves it to the caller to find out how the operation ends. It takes no slot.
	submitted   bool
	wantsResult bool
	// live is the resource as it was just read, if it was: {} if it is missing.
	live []byte
}

// key is the same for writes that the same caller would make.
func (w Write) key() string {
	if w.Verb == "create" || w.Verb == "update" {
		return w.ID.Key()
	}
	return w.Verb + " " + w.ID.Key()
}

func (w write) resultKey() string { return w.key() + " " + w.digest }

// refusal is a write that is not sent again for a while, however often reconciles come.
type refusal struct {
	digest string
	err    error
}

// write sends a change when the resource's slot is free. It returns the reply
// if Azure finished at once, and a pending outcome if not. The caller holds the lock.
func (c *Client) write(ctx context.Context, w write, req Request) ([]byte, error) {
	// A cached refusal is returned even while another child's operation holds the slot.
	waiting := c.awaitTurn(ctx, w.Write)
	if r, ok := c.driver.refusals.get(w.key()); ok && (w.digest == r.digest || w.digest == "") {
		return nil, r.err
	}
	if waiting != nil {
		return nil, waiting
	}

	if err := c.checkTenancy(ctx, w.ID, req.Body, w.live); err != nil {
		return nil, err
	}
	w.live = nil // The operation keeps w in memory until it ends.

	resp, err := c.send(ctx, w.Verb, req)
	if c.dropCachedReads(w.ID); err != nil {
		return nil, c.cacheRefusal(w, err)
	}
	c.observe(ctx, w.Write)
	return c.accept(w, resp)
}

// accept returns the reply to a write that has ended or was only to be submitted, and otherwise the wait for its operation.
func (c *Client) accept(w write, resp Response) ([]byte, error) {
	op := newOperation(w, resp)
	if w.submitted && op.status != "" {
		c.driver.submissions.Set(w.ID.Key(), op, operationTTL)
	}
	if w.submitted || (op.status == "" && resp.Status != http.StatusAccepted) {
		return resp.Body, nil
	}
	if op.status != "" || op.location != "" {
		c.driver.operations.Set(w.slot(), op, operationTTL)
	}
	c.began.Store(&Operation{Verb: w.Verb, ID: w.ID, Digest: w.digest, Status: op.status})
	if op.status == "" && op.location == "" {
		return nil, op.pending().After(time.Until(op.due)) // Only the resource shows how it goes.
	}
	// The next in the queue is woken once this object has seen the end of its operation.
	c.reconcile.Places.join(w.slot(), w.priority())
	return nil, c.awaitEnd(op)
}

// cacheRefusal keeps a write that has stalled from being sent again for a while, and returns err.
func (c *Client) cacheRefusal(w write, err error) error {
	if _, byAzure := errors.AsType[*Error](err); byAzure && chain.OutcomeOf(err).State == chain.StateStalled {
		c.driver.refusals.Set(w.key(), refusal{digest: w.digest, err: err}, c.driver.refusalTTL)
	}
	return err
}

// slot names what can have one operation at a time: a top-level resource with
// its children. A run command occupies only its own VM, even in a scale set.
func (w Write) slot() string {
	if w.Verb == RunCommand {
		return w.ID.Key()
	}
	return w.ID.Root().Key()
}

// overtakes reports whether a write need not wait for the operation in its slot. A run command
// cannot be cancelled, and one that hangs would keep a broken VM for 90 minutes.
func (w Write) overtakes(op *operation) bool { return op.Verb == RunCommand && w.Verb == "delete" }

// awaitOwn is await for an operation on this very resource.
func (c *Client) awaitOwn(ctx context.Context, w Write) error {
	if op, ok := c.driver.operations.get(w.slot()); !ok || !op.ID.Equal(w.ID) {
		return nil
	}
	return c.await(ctx, w)
}

// await polls the operation in the resource's slot, if it is due. It returns nil
// once the slot is free for w, or the failure of an earlier write like w.
func (c *Client) await(ctx context.Context, w Write) error {
	op, ok := c.driver.operations.get(w.slot())
	if !ok || w.overtakes(op) {
		return nil
	}
	done, err := c.pollIfDue(ctx, op)
	if done && op.key() != w.key() {
		return nil // A failure is reported only to the caller that started the operation.
	}
	return err
}

// pollIfDue polls an operation if it is due, and frees its slot once it is done.
func (c *Client) pollIfDue(ctx context.Context, op *operation) (done bool, err error) {
	if err := c.refresh(ctx, op); err != nil {
		return false, err
	}
	if !op.ended {
		return false, c.awaitEnd(op)
	}
	if current, _ := c.driver.operations.get(op.slot()); current == op {
		c.driver.operations.Delete(op.slot())
	}
	if op.failure == nil && op.wantsResult {
		c.driver.results.Set(op.resultKey(), op.result, resultTTL)
	}
	if op.failure == nil && op.Verb == "create" && op.ID.Is(model.MySQLServers) {
		c.driver.notYetReadable.Set(op.ID.Key(), struct{}{}, readLag)
	}
	return true, c.cacheRefusal(op.write, op.failure)
}
