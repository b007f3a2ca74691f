package azure

import (
	"context"
	"errors"
	"net/http"
	"reflect"
	"strings"

	mysql "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/mysql/armmysqlflexibleservers"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// Ensure lets mutate edit a copy of the live resource, which is empty if there
// is none, and writes it back if it changed. It returns the resource once Azure
// has finished with it. mutate may be called twice, and must not call the driver.
func Ensure[A any](ctx context.Context, c *Client, id model.ID, mutate func(*A) error) (*A, error) {
	defer c.lock(id)()
	if err := c.awaitOwn(ctx, Write{Verb: "update", ID: id}); err != nil {
		return nil, err
	}
	read, ok := c.recentRead(id)
	if ok && read.missing == nil {
		if a, changes, err := edit(read.body, mutate); err == nil && len(changes) == 0 && c.settled(ResourceOf(a)) {
			c.trackRead(id, read.body)
			return a, nil
		}
	}
	if !ok || read.missing == nil || !c.madeNow(read) {
		var err error
		if read, err = c.fetch(ctx, id); err != nil {
			return nil, err
		}
	}
	return ensureAsRead(ctx, c, id, read, mutate)
}

func ensureAsRead[A any](ctx context.Context, c *Client, id model.ID, read cachedRead, mutate func(*A) error) (*A, error) {
	if err := c.awaitReadable(id, read); err != nil {
		return nil, err
	}
	a, changes, err := edit(read.body, mutate)
	if err != nil {
		return nil, err
	}
	live, err := decode[Resource](read.body)
	switch {
	case err != nil:
		return nil, err
	case live.Busy():
		return nil, busy(id, *live)
	case len(changes) == 0 && read.missing != nil:
		return nil, read.missing
	case len(changes) == 0 && c.settled(*live):
		return a, nil
	}

	w := write{Write: Write{Verb: "update", ID: id, Fields: changes.paths()}, digest: changes.digest(), live: read.body}
	header := http.Header{}
	if read.missing != nil {
		w.Verb, w.Fields, w.live = "create", nil, []byte("{}")
		header.Set("If-None-Match", "*")
	} else if live.ETag != "" {
		header.Set("If-Match", live.ETag)
	}
	return put(ctx, c, w, header, a)
}

// awaitReadable returns a wait if a read's not-found cannot be acted on.
func (c *Client) awaitReadable(id model.ID, read cachedRead) error {
	if _, created := c.driver.notYetReadable.get(id.Key()); created && read.missing != nil {
		return chain.Pending(reason.WaitingForAzure, "waiting for Azure to show %s, which it has created", id.Describe())
	}
	return nil
}

// Patch sends what change returns for the live resource, and returns nil once that is nil.
func Patch[A any](ctx context.Context, c *Client, id model.ID, change func(live *A) *A) error {
	defer c.lock(id)()
	if err := c.awaitOwn(ctx, Write{Verb: "update", ID: id}); err != nil {
		return err
	}
	live, err := Get[A](ctx, c, id)
	if err != nil {
		return err
	}
	patch := change(live)
	if patch == nil {
		return nil
	}
	req, before := Request{Method: http.MethodPatch, ID: id, Body: encode(patch)}, treeOf(live)
	if err := Merge(live, patch); err != nil {
		return err
	}
	changes := diff("", before, treeOf(live))
	w := write{Write: Write{Verb: "update", ID: id, Fields: changes.paths()}, digest: changes.digest()}
	_, err = c.write(ctx, w, req)
	return err
}

func put[A any](ctx context.Context, c *Client, w write, header http.Header, a *A) (*A, error) {
	req := Request{Method: http.MethodPut, ID: w.ID, Header: header, Body: encode(a), Model: modelOf[A]}
	if server, ok := any(a).(*mysql.Server); ok {
		req = serverWrite(req, server)
	}
	body, err := c.write(ctx, w, req)
	if err != nil {
		return nil, err
	}
	// A provider may name no operation, and show its progress in the resource alone.
	if reply, err := decode[Resource](body); err == nil && reply.Busy() {
		return nil, busy(w.ID, *reply)
	} else if err == nil && reply.ID.Equal(w.ID) {
		c.cacheFor(w.ID).put(w.ID, c.newRead(body))
	}
	return decode[A](body)
}

func edit[A any](live []byte, mutate func(*A) error) (*A, changes, error) {
	a, err := decode[A](live)
	if err != nil {
		return nil, nil, err
	}
	if err := mutate(a); err != nil {
		return nil, nil, err
	}
	before, _ := decode[A](live)
	return a, changesFrom(before, a), nil
}

func changesFrom[A any](before, after *A) changes {
	if equal(reflect.ValueOf(before), reflect.ValueOf(after)) {
		return nil
	}
	return diff("", treeOf(before), treeOf(after))
}

// settled reports whether a resource that is as wanted needs nothing more. Writing a failed
// one back makes Azure try again, which is not allowed when it is someone else's.
func (c *Client) settled(r Resource) bool {
	return !r.Busy() && (!r.Failed() || (!c.Owns(r) && r.ID.Equal(r.ID.Root())))
}

// Submit sends a resource that cannot be compared with what Azure holds, such
// as a deployment, and returns once Azure has accepted it.
func Submit[A any](ctx context.Context, c *Client, id model.ID, a *A) error {
	defer c.lock(id)()
	body := encode(a)
	_, err := c.write(ctx, write{Write: Write{Verb: "create", ID: id}, digest: digest(body), submitted: true},
		Request{Method: http.MethodPut, ID: id, Body: body})
	return err
}

// AwaitSubmitted returns a wait while the operation that Submit has begun is known to run, and a Waiter
// polls it. Otherwise the resource itself tells.
func (c *Client) AwaitSubmitted(ctx context.Context, id model.ID) error {
	defer c.lock(id)()
	if op, ok := c.driver.submissions.get(id.Key()); ok && c.reconcile.HasWaiter && c.refresh(ctx, op) == nil && !op.ended {
		return c.awaitEnd(op)
	}
	c.driver.submissions.Delete(id.Key())
	return nil
}

// Delete deletes a resource, whoever owns it, and returns nil once it is gone.
func Delete(ctx context.Context, c *Client, id model.ID) error {
	return DeleteIf(ctx, c, id, func(Resource) bool { return true })
}

// DeleteIf deletes a resource if selected accepts it as it is now, and returns nil once there is no such resource.
func DeleteIf(ctx context.Context, c *Client, id model.ID, selected func(Resource) bool) error {
	defer c.lock(id)()
	w := write{Write: Write{Verb: "delete", ID: id}, digest: "delete"}
	if err := c.awaitOwn(ctx, w.Write); err != nil && !IsNotFound(err) {
		return err
	}
	read, err := c.fetch(ctx, id)
	if err != nil {
		return err
	} else if read.missing != nil {
		return c.awaitReadable(id, read)
	}
	switch live, err := decode[Resource](read.body); {
	case err != nil:
		return err
	case !selected(*live):
		return nil
	case live.is("Deleting") || live.is("Dropping"):
		return busy(id, *live)
	}
	w.live = read.body
	_, err = c.write(ctx, w, Request{Method: http.MethodDelete, ID: id})
	return IgnoreNotFound(err)
}

// Action posts body, which may be nil, to one of a resource's actions, and
// returns the result to the first equal call after it has finished. A restart
// forgets it, so the action must be safe to repeat.
func Action[R, B any](ctx context.Context, c *Client, id model.ID, action string, body *B) (*R, error) {
	defer c.lock(id)()
	req := Request{Method: http.MethodPost, ID: id.Children(action)}
	if body != nil {
		req.Body = encode(body)
	}
	w := write{Write: Write{Verb: action, ID: id}, digest: digest(req.Body), wantsResult: true}
	if err := c.awaitOwn(ctx, w.Write); err != nil {
		return nil, err
	}
	if result, ok := c.driver.results.get(w.resultKey()); ok {
		c.driver.results.Delete(w.resultKey())
		return decode[R](result)
	}
	result, err := c.write(ctx, w, req)
	if err != nil {
		return nil, err
	}
	return decode[R](result)
}

func busy(id model.ID, r Resource) error {
	return chain.Pending(reason.WaitingForAzure, "waiting for %s, which is %s", id.Describe(), strings.ToLower(r.state()))
}

// Changes reports whether change would alter one of the SDK's models, which is left as it is.
func Changes[A any](live *A, change func(*A)) bool {
	before, after := new(A), new(A)
	err := errors.Join(Merge(before, live), Merge(after, live))
	change(after)
	return err != nil || len(changesFrom(before, after)) > 0
}
