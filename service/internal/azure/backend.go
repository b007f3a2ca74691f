package azure

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/giantswarm/microerror"

	"github.com/azure-operator/azure-operator/service/internal/drift"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// Backend carries requests to Azure Resource Manager, or stands in for it.
type Backend interface {
	// Send returns any reply, whatever its status. An error means that there was none.
	Send(ctx context.Context, req Request) (Response, error)
}

// Request is one call to ARM.
type Request struct {
	Method string
	ID     model.ID
	Query  url.Values
	// Link, if set, is sent instead: a URL that Azure gave for a next page or an operation.
	Link   string
	Header http.Header
	Body   []byte
	// Model, if set, returns as much of a resource as the model that Body was made from can hold.
	Model func(resource []byte) []byte
}

// Response is ARM's reply.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
}

// apiVersions are those of the SDK modules whose models the operator sends.
// The first match of a resource's type wins.
var apiVersions = []struct{ typePrefix, version string }{
	{"microsoft.compute/disks", "2026-03-02"},
	{"microsoft.compute/diskencryptionsets", "2026-03-02"},
	{"microsoft.compute/snapshots", "2026-03-02"},
	{"microsoft.compute/skus", "2021-07-01"},
	{"microsoft.compute/", "2026-04-01"},
	{"microsoft.network/privatednszones", "2024-06-01"},
	{"microsoft.network/", "2025-03-01"},
	{"microsoft.dbformysql/", "2021-05-01"},
	{"microsoft.managedidentity/", "2024-11-30"},
	{"microsoft.authorization/", "2022-04-01"},
}

// APIVersion returns the version at which resources of a type are sent.
func APIVersion(t model.Type) string {
	lower := strings.ToLower(string(t))
	for _, v := range apiVersions {
		if strings.HasPrefix(lower, v.typePrefix) {
			return v.version
		}
	}
	return "2025-04-01" // Groups, lists of resources, and deployments.
}

// pipeline is the Backend that really calls Azure.
type pipeline struct {
	arm      runtime.Pipeline
	endpoint *url.URL

	// serial tells it from the pipelines of earlier credentials.
	serial             drift.Digest
	tenantID, clientID string
	accounts           *Accounts
}

var pipelines atomic.Uint64

func newPipeline(credential azcore.TokenCredential, options azcore.ClientOptions) (*pipeline, error) {
	client, err := arm.NewClient("azure-operator", "v1.0.0", credential, &arm.ClientOptions{
		ClientOptions:         options,
		DisableRPRegistration: true, // It sleeps, and writes.
	})
	if err != nil {
		return nil, microerror.Mask(err)
	}
	endpoint, err := url.Parse(client.Endpoint())
	return &pipeline{arm: client.Pipeline(), endpoint: endpoint, serial: drift.Digest(pipelines.Add(1))}, microerror.Mask(err)
}

func (p *pipeline) Send(ctx context.Context, r Request) (Response, error) {
	target, err := p.url(r)
	if err != nil {
		return Response{}, err
	}
	req, err := runtime.NewRequest(ctx, r.Method, target.String())
	if err != nil {
		return Response{}, microerror.Mask(err)
	}
	for name, values := range r.Header {
		req.Raw().Header[name] = values
	}
	if r.Body != nil {
		if err := req.SetBody(streaming.NopCloser(bytes.NewReader(r.Body)), "application/json"); err != nil {
			return Response{}, microerror.Mask(err)
		}
	}
	runtime.SkipBodyDownload(req)
	resp, err := p.arm.Do(req)
	if err != nil {
		return Response{}, noReply(err)
	}
	body, err := readBody(resp.Body)
	if err != nil {
		return Response{}, noReply(err)
	}
	return Response{Status: resp.StatusCode, Header: resp.Header, Body: body}, nil
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// readBody allocates no more than the body's length.
func readBody(body io.ReadCloser) ([]byte, error) {
	defer body.Close()
	buffer := buffers.Get().(*bytes.Buffer) //nolint:forcetypeassert // The pool holds nothing else.
	defer buffers.Put(buffer)
	buffer.Reset()
	_, err := buffer.ReadFrom(body)
	return bytes.Clone(buffer.Bytes()), err
}

func (p *pipeline) url(r Request) (*url.URL, error) {
	if r.Link == "" {
		query := url.Values{"api-version": {APIVersion(r.ID.Type())}}
		for name, values := range r.Query {
			query[name] = values
		}
		target := *p.endpoint
		target.Path = strings.TrimSuffix(target.Path, "/") + string(r.ID)
		target.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
		return &target, nil
	}
	link, err := url.Parse(r.Link)
	if err != nil {
		return nil, microerror.Mask(err)
	}
	// The request carries a token, which must not leave for another host.
	if origin(link) != origin(p.endpoint) {
		return nil, microerror.Mask(fmt.Errorf("not following a link from Azure to the host %s", link.Host))
	}
	link.RawQuery = illegalInQuery.ReplaceAllStringFunc(link.RawQuery, url.PathEscape)
	return link, nil
}

// illegalInQuery matches what Azure leaves unescaped in a link and then refuses, such as the spaces of
// a $filter in Compute's next links. The rest stays byte for byte, since links to operations are signed.
var illegalInQuery = regexp.MustCompile(`[^\w.~!$&'()*+,;=:@/?%-]`)

func origin(u *url.URL) string {
	return strings.ToLower(u.Scheme + "://" + u.Hostname() + ":" + cmp.Or(u.Port(), "443"))
}

// errNoReply is the error of a request that may or may not have reached Azure.
var errNoReply = errors.New("no reply from Azure")

func noReply(err error) error {
	if refused := refusedSignIn(err); refused != nil {
		return refused
	}
	// The URL can be kilobytes long, and differs each time.
	if u, ok := errors.AsType[*url.Error](err); ok {
		err = u.Err
	}
	return microerror.Mask(fmt.Errorf("%w: %w", errNoReply, err))
}
