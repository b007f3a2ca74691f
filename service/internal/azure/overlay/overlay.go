// Package overlay stands between the driver and Azure during a dry run. It reads
// each thing from Azure once, keeps writes in memory, and finishes them at once.
//
// It is no simulator: it refuses nothing, and fills in only those outputs of
// Azure's that the operator waits for.
package overlay

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/giantswarm/microerror"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// Config answers what Azure's resources alone cannot. No function may call the overlay.
type Config struct {
	// Script returns the output of a run command on a machine. fellows are its owner's, itself included.
	Script func(on Machine, fellows []Machine) string
	// Host returns the name that the owner's public address has had before, or "".
	Host func(azure.Owner) string
	// Now dates new machines, by the clock that their age is judged by. It defaults to time.Now.
	Now func() time.Time
}

// Overlay is Azure as it would be after the writes so far.
type Overlay struct {
	config Config

	mu sync.Mutex
	// replies are Azure's, by request, and seen the resources in them, by ID.
	replies map[string]reply
	seen    map[string]document
	// entries hold what was written to, by ID and in order.
	entries map[string]*entry
	order   []*entry
	index   index

	// later are the stand-ins for values that only Azure can give. revealer is nil after one is added.
	later    sets.Set[string]
	revealer *strings.Replacer
	serial   int
	moves    []Move
	writes   int
}

// entry is a resource before and after the writes. Either is nil while it does not exist.
type entry struct {
	id            model.ID
	before, after document
	// renewed says that after is not the resource that Azure has, if it has any.
	renewed bool
	// power is a machine's state if a write has set it, and formerPower what it was.
	power, formerPower string
}

// New returns an overlay that holds no writes yet.
func New(config Config) *Overlay {
	if config.Now == nil {
		config.Now = time.Now
	}
	return &Overlay{
		config: config, replies: map[string]reply{}, seen: map[string]document{}, entries: map[string]*entry{},
		index: newIndex(), later: sets.New[string](),
	}
}

// On returns the overlay as a backend that reads from live. All its backends share their writes.
func (o *Overlay) On(live azure.Backend) azure.Backend { return backend{o, live} }

// Writes counts the requests so far that would have changed something.
func (o *Overlay) Writes() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.writes
}

type backend struct {
	*Overlay
	live azure.Backend
}

// Send implements azure.Backend.
func (b backend) Send(ctx context.Context, req azure.Request) (azure.Response, error) {
	// No write changes a marketplace image's versions, and their list is no document but a bare array.
	if req.Method == http.MethodGet && req.ID.Name() == "versions" && holder(req.ID).In("skus") {
		return b.live.Send(ctx, req)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	answer, err := b.serve(ctx, req)
	if refused, ok := errors.AsType[refusal](err); ok {
		return refused.Response, nil
	} else if err != nil {
		return azure.Response{}, err
	}
	return azure.Response{Status: http.StatusOK, Body: answer.encode()}, nil
}

func (b backend) serve(ctx context.Context, req azure.Request) (document, error) {
	switch {
	case req.Link != "":
		// Only an operation that the daemon has begun has a link, since lists have one page here.
		return document{"status": "Succeeded"}, nil
	case req.Method == http.MethodGet:
		return b.read(ctx, req.ID, req.Query)
	}

	b.writes++
	body, err := decode(req.Body)
	if err != nil {
		return nil, err
	}
	switch req.Method {
	case http.MethodPut:
		err = b.replace(ctx, req, body)
	case http.MethodPatch:
		err = b.update(ctx, req, body)
	case http.MethodDelete:
		return document{}, b.delete(ctx, req.ID)
	case http.MethodPost:
		return b.act(ctx, holder(req.ID), req.ID.Name(), body)
	default:
		err = microerror.Mask(fmt.Errorf("a dry run cannot %s", req.Method))
	}
	if err != nil {
		return nil, err
	}
	return b.get(ctx, req.ID, nil)
}
