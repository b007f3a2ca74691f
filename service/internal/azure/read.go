package azure

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// Resource is what resources of all types have in common.
type Resource struct {
	ID         model.ID          `json:"id,omitempty"`
	Location   string            `json:"location,omitempty"`
	Tags       map[string]string `json:"tags,omitempty"`
	ETag       string            `json:"etag,omitempty"`
	Properties struct {
		ProvisioningState string `json:"provisioningState,omitempty"`
		// State is what a MySQL server has instead.
		State string `json:"state,omitempty"`
		// CreationData is a disk's or a snapshot's.
		CreationData struct {
			CreateOption     string   `json:"createOption,omitempty"`
			SourceResourceID model.ID `json:"sourceResourceId,omitempty"`
		} `json:"creationData,omitzero"`
	} `json:"properties,omitzero"`
}

// Tag returns the value of a tag. Azure ignores the case of its name.
func (r Resource) Tag(name string) string {
	for n, value := range r.Tags {
		if strings.EqualFold(n, name) {
			return value
		}
	}
	return ""
}

// Busy reports whether an operation on the resource is running, whoever started it.
func (r Resource) Busy() bool {
	if slices.ContainsFunc([]string{"Updating", "Starting", "Stopping", "Dropping"}, r.is) {
		return true
	}
	return r.Properties.ProvisioningState != "" && !r.is("Succeeded") && !r.Failed()
}

// Failed reports whether the last operation on the resource did not succeed.
func (r Resource) Failed() bool { return r.is("Failed") || r.is("Canceled") }

func (r Resource) is(state string) bool { return strings.EqualFold(r.state(), state) }

func (r Resource) state() string { return cmp.Or(r.Properties.ProvisioningState, r.Properties.State) }

// ResourceOf returns the common part of one of the SDK's models.
func ResourceOf[A any](a *A) Resource {
	var r Resource
	_ = Merge(&r, a) // A field of the same name and another kind stays empty.
	return r
}

// Parameter is a query parameter of a read.
type Parameter struct{ Name, Value string }

// WithInstanceView makes Azure add the power state to VMs.
var WithInstanceView = Parameter{"$expand", "instanceView"}

// Get reads a resource, never from the cache. Test its error with IsNotFound.
func Get[A any](ctx context.Context, c *Client, id model.ID, parameters ...Parameter) (*A, error) {
	if len(parameters) == 0 {
		return decodeRead[A](c.fetch(ctx, id))
	}
	resp, err := c.send(ctx, "read", get(id, parameters))
	if err != nil {
		return nil, err
	}
	return decode[A](resp.Body)
}

// Recent is Get, unless a read is cached that Ensure would use too.
func Recent[A any](ctx context.Context, c *Client, id model.ID) (*A, error) {
	if read, ok := c.recentRead(id); ok && read.missing == nil {
		c.trackRead(id, read.body)
		return decode[A](read.body)
	}
	return Get[A](ctx, c, id)
}

func decodeRead[A any](read cachedRead, err error) (*A, error) {
	if err := cmp.Or(err, read.missing); err != nil {
		return nil, err
	}
	return decode[A](read.body)
}

// List reads a whole collection, never from the cache. That of a missing group or parent is empty.
func List[A any](ctx context.Context, c *Client, collection model.ID, parameters ...Parameter) ([]*A, error) {
	var bodies []json.RawMessage
	if err := c.eachPage(ctx, get(collection, parameters), func(page []json.RawMessage) { bodies = append(bodies, page...) }); err != nil {
		return nil, err
	}
	c.trackRead(collection, bodies...)
	var all []*A
	for _, body := range bodies {
		a, err := decode[A](body)
		if err != nil {
			return nil, err
		}
		all = append(all, a)
	}
	return all, nil
}

func (c *Client) eachPage(ctx context.Context, req Request, take func([]json.RawMessage)) error {
	for {
		resp, err := c.send(ctx, "list", req)
		if IsNotFound(err) && req.Link == "" {
			return nil
		} else if err != nil {
			return err
		}
		page, err := decode[struct {
			Value    []json.RawMessage
			NextLink string
		}](resp.Body)
		if err != nil {
			return err
		}
		take(page.Value)
		if req.Link = page.NextLink; req.Link == "" {
			return nil
		}
	}
}

func get(id model.ID, parameters []Parameter) Request {
	if len(parameters) == 0 {
		return Request{Method: http.MethodGet, ID: id}
	}
	query := url.Values{}
	for _, p := range parameters {
		query.Set(p.Name, p.Value)
	}
	return Request{Method: http.MethodGet, ID: id, Query: query}
}
