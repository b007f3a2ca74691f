package azure

import (
	"context"
	"errors"
	"net/url"
	"regexp"
	"time"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// Operation is a running operation in a form that outlives the driver.
type Operation struct {
	Verb   string   `json:"verb"`
	ID     model.ID `json:"id"`
	Digest string   `json:"intent"`
	// Status is the Azure-AsyncOperation link.
	Status string `json:"status"`
}

var operationPath = regexp.MustCompile(`(?i)^/subscriptions/[\w-]+/providers/[\w.]+/locations/[\w -]+/\w*operations?/[\w-]+$`)

// Began returns the last operation that this client began.
func (c *Client) Began() (Operation, bool) {
	if op := c.began.Load(); op != nil {
		return *op, true
	}
	return Operation{}, false
}

// Await polls a stored operation. Until that has ended, the error is a wait;
// afterwards it is the operation's failure, even if another caller has already seen it.
func (c *Client) Await(ctx context.Context, t Operation) (ended bool, err error) {
	// Users can edit a stored operation, and must not be able to block another namespace's resource with it.
	if link, err := url.Parse(t.Status); err != nil || !operationPath.MatchString(link.Path) {
		return true, nil
	}
	defer c.lock(t.ID)()
	w := write{Write: Write{Verb: t.Verb, ID: t.ID}, digest: t.Digest}
	op, taken := c.driver.operations.get(w.slot())
	if taken && op.status == t.Status {
		return c.pollIfDue(ctx, op)
	}
	if err := c.checkTenancy(ctx, t.ID, nil, nil); err != nil {
		return errors.Is(err, errNotOpen), err
	}
	op = &operation{write: w, status: t.Status, started: time.Now()}
	ended, err = c.pollIfDue(ctx, op)
	// The operation takes the slot only once Azure confirms that it is running: a link that cannot be polled would never end.
	if running := !ended && !op.due.IsZero(); running && !taken {
		c.driver.operations.Set(w.slot(), op, operationTTL)
	}
	return ended, err
}
