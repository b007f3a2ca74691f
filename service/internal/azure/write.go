package azure

import (
	"context"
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
	if body, ok := c.cachedRead(id); ok {
		if a, changes, err := edit(body, mutate); err == nil && len(changes) == 0 {
			return a, nil
		}
	}
	return ensureUncached(ctx, c, id, mutate)
}

func ensureUncached[A any](ctx context.Context, c *Client, id model.ID, mutate func(*A) error) (*A, error) {
	resp, missing := c.read(ctx, id)
	if IsNotFound(missing) {
		resp.Body = nil
	} else if missing != nil {
		return nil, missing
	}
	a, changes, err := edit(resp.Body, mutate)
	if err != nil {
		return nil, err
	}
	live, err := decode[Resource](resp.Body)
	switch {
	case err != nil:
		return nil, err
	case live.Busy():
		return nil, busy(id, *live)
	case len(changes) == 0 && missing != nil:
		return nil, missing
	case len(changes) == 0 && (!live.Failed() || !c.mayRepair(*live)):
		c.cacheRead(id, resp.Body)
		return a, nil
	}

	w := write{Write: Write{Verb: "update", ID: id, Fields: changes.paths()}, digest: changes.digest(), live: resp.Body}
	header := http.Header{}
	if missing != nil {
		w.Verb, w.Fields, w.live = "create", nil, []byte("{}")
		header.Set("If-None-Match", "*")
	} else if live.ETag != "" {
		header.Set("If-Match", live.ETag)
	}
	return put(ctx, c, w, header, a)
}

// read is a fresh read whose not-found can be acted on.
func (c *Client) read(ctx context.Context, id model.ID) (Response, error) {
	resp, err := c.send(ctx, "read", get(id, nil))
	if _, created := c.driver.notYetReadable.get(id.Key()); created && IsNotFound(err) {
		return resp, chain.Pending(reason.WaitingForAzure, "waiting for Azure to show %s, which it has created", id.Describe())
	}
	return resp, err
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

// mayRepair reports whether writing a failed resource back, which makes Azure
// try again, is allowed: it is not when the resource is someone else's.
func (c *Client) mayRepair(r Resource) bool { return c.Owns(r) || !r.ID.Equal(r.ID.Root()) }

// usable keeps a client without credentials from reading what others have read.
func (c *Client) usable() bool {
	_, unusable := c.backend.(Unusable)
	return !unusable
}

// Submit sends a resource that cannot be compared with what Azure holds, such
// as a deployment, and returns once Azure has accepted it.
func Submit[A any](ctx context.Context, c *Client, id model.ID, a *A) error {
	defer c.lock(id)()
	body := encode(a)
	_, err := c.write(ctx, write{Write: Write{Verb: "create", ID: id}, digest: digest(body), untracked: true},
		Request{Method: http.MethodPut, ID: id, Body: body})
	return err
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
	resp, err := c.read(ctx, id)
	if err != nil {
		return IgnoreNotFound(err)
	}
	switch live, err := decode[Resource](resp.Body); {
	case err != nil:
		return err
	case !selected(*live):
		return nil
	case live.is("Deleting") || live.is("Dropping"):
		return busy(id, *live)
	}
	w.live = resp.Body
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
	changed := new(A)
	_ = Merge(changed, live) // They are of one type.
	change(changed)
	return len(changesFrom(live, changed)) > 0
}
