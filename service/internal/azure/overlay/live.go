package overlay

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/giantswarm/microerror"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// A read that Azure throttles or fails is tried again, unless Azure asks for a long wait.
const (
	attempts     = 4
	firstPause   = 250 * time.Millisecond
	longestPause = 20 * time.Second
)

// refusal is an answer of Azure's that the driver gets as it is.
type refusal struct{ azure.Response }

func (r refusal) Error() string { return r.cause().Error() }

func (r refusal) cause() *azure.Error {
	envelope := struct{ Error azure.Error }{azure.Error{Status: r.Status}}
	_ = json.Unmarshal(r.Body, &envelope) // Gateways answer in HTML.
	return &envelope.Error
}

var errMissing = refusal{azure.Response{
	Status: http.StatusNotFound, Body: []byte(`{"error":{"code":"NotFound","message":"It would not exist."}}`),
}}

// unlessMissing returns nil for Azure's word that a thing is not there.
func unlessMissing(err error) error {
	if refused, ok := errors.AsType[refusal](err); ok && azure.IsNotFound(refused.cause()) {
		return nil
	}
	return err
}

type reply struct {
	body document
	err  error
}

// fetch returns what Azure has at an ID, with all pages in one. The caller must not change it.
func (b backend) fetch(ctx context.Context, id model.ID, query url.Values) (document, error) {
	key := id.Key() + "?" + query.Encode()
	if known, ok := b.replies[key]; ok {
		return known.body, known.err
	}
	body, err := b.fetchPages(ctx, azure.Request{Method: http.MethodGet, ID: id, Query: query})
	// Another identity may be allowed what this one was refused.
	if unlessMissing(err) == nil {
		b.replies[key] = reply{body, err}
	}
	for _, resource := range append(body.items("value"), body) {
		// A list of a group's contents says less of each than any other read.
		if key := resource.id().Key(); key != "" && (b.seen[key] == nil || resource.part("properties") != nil) {
			b.seen[key] = resource
			b.index.addRead(resource)
		}
	}
	return body, err
}

func (b backend) fetchPages(ctx context.Context, req azure.Request) (document, error) {
	first, err := b.fetchPage(ctx, req)
	for page := first; err == nil && page.text("nextLink") != ""; {
		req.Link = page.text("nextLink")
		if page, err = b.fetchPage(ctx, req); err != nil && unlessMissing(err) == nil {
			err = microerror.Mask(fmt.Errorf("%s changed while it was listed", req.ID.Describe()))
		}
		first.setItems("value", append(first.items("value"), page.items("value")...))
	}
	return first, err
}

func (b backend) fetchPage(ctx context.Context, req azure.Request) (document, error) {
	for attempt := 1; ; attempt++ {
		resp, err := b.live.Send(ctx, req)
		switch cause := (refusal{resp}); {
		case err != nil:
			return nil, err
		case resp.Status < http.StatusBadRequest:
			return decode(resp.Body)
		case !azure.IsTransient(cause.cause()):
			return nil, cause
		}
		seconds, _ := strconv.Atoi(resp.Header.Get("Retry-After"))
		pause := max(firstPause*time.Duration(attempt), time.Duration(seconds)*time.Second)
		if attempt == attempts || pause > longestPause {
			return nil, microerror.Mask(fmt.Errorf("cannot read %s: Azure answers %d %s", req.ID.Describe(), resp.Status, refusal{resp}.Error()))
		}
		select {
		case <-ctx.Done():
			return nil, microerror.Mask(ctx.Err())
		case <-time.After(pause):
		}
	}
}

// Owners returns whose a group is, and the resources in it, as far as they were read and are any installation's.
func (o *Overlay) Owners(group model.ID) []azure.Owner {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.index.groupOwners[group.Key()].UnsortedList()
}
