// Package azure is the one driver through which the operator calls Azure. It
// works by resource ID on the SDK's models, and never makes a reconcile sleep: an operation
// that Azure has accepted is a pending outcome, and is polled by a Waiter or by later calls.
package azure

import (
	"context"
	"sync/atomic"
	"time"

	"k8s.io/utils/keymutex"

	"github.com/azure-operator/azure-operator/service/internal/drift"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// Driver holds what outlives a reconcile. None of it is needed after a restart.
type Driver struct {
	backends Backends
	// readTTL is how long a read is cached, and refusalTTL how long a refused write is not sent again.
	readTTL, refusalTTL time.Duration

	// A top-level resource and its children share one lock and one operation.
	locks      keymutex.KeyMutex
	operations expiring[*operation]
	// submissions are the operations that Submit has begun.
	submissions expiring[*operation]
	refusals    expiring[refusal]
	throttles   expiring[throttle]
	results     expiring[[]byte]
	regions     expiring[Region]
	roles       expiring[string]
	images      expiring[Image]
	goneImages  expiring[bool]
	// notYetReadable holds what was created, and has not been read since.
	notYetReadable expiring[struct{}]
	reads          expiring[*cachedReads]
	// reconciles counts those that clients have been told of.
	reconciles atomic.Uint64
}

// Backends returns the Backend for the objects of a namespace.
type Backends func(namespace string) Backend

// NewDriver returns a driver for an operator that checks every resource once a resync.
func NewDriver(backends Backends, resync time.Duration) *Driver {
	return &Driver{
		backends:       backends,
		readTTL:        min(resync/10, 30*time.Second),
		refusalTTL:     min(resync/2, 45*time.Second),
		locks:          keymutex.NewHashed(1024),
		operations:     newExpiring[*operation](),
		submissions:    newExpiring[*operation](),
		refusals:       newExpiring[refusal](),
		throttles:      newExpiring[throttle](),
		results:        newExpiring[[]byte](),
		reads:          newExpiring[*cachedReads](),
		notYetReadable: newExpiring[struct{}](),
		roles:          newExpiring[string](),
		regions:        newExpiring[Region](),
		images:         newExpiring[Image](),
		goneImages:     newExpiring[bool](),
	}
}

// Client is the driver as one object uses it.
type Client struct {
	driver    *Driver
	backend   Backend
	owner     Owner
	placement model.Placement
	observe   func(context.Context, Write)
	reconcile Reconcile
	// number tells the client's reconcile from all others. It is zero outside one.
	number uint64
	// awaited are the operations for its Waiter.
	awaited []*operation
	began   atomic.Pointer[Operation]
	// begun says that a request has been sent.
	begun atomic.Bool
}

// Reconcile is what a client knows of the reconcile that it works for.
type Reconcile struct {
	// ReadSet, if set, is told what was read.
	ReadSet *drift.ReadSet
	// Since, if set, is the time of the oldest cached read that may be used.
	Since time.Time
	// Routine says that nothing is known to have changed, so that the reconcile can wait for others.
	Routine bool
	// HasWaiter says that the client's Waiter is run afterwards, so that a running operation needs no requeue.
	HasWaiter bool
	// Places, if set, have the reconcile's object woken when it is its turn to write.
	Places Places
}

// During tells the client of its reconcile, and returns it.
func (c *Client) During(reconcile Reconcile) *Client {
	c.reconcile, c.number = reconcile, c.driver.reconciles.Add(1)
	reconcile.ReadSet.Add(func() drift.Fingerprint {
		return viewOf(c.backend).Fingerprint(access{c.driver, c.owner.Namespace}, "")
	})
	return c
}

// Write describes a change that Azure has accepted.
type Write struct {
	// Verb is "create", "update", "delete", or the name of an action.
	Verb string
	ID   model.ID
	// Fields are the paths that made an update necessary.
	Fields []string
}

// Client returns a client that creates resources for owner at placement, and tells
// observe of each write.
func (d *Driver) Client(owner Owner, placement model.Placement, observe func(context.Context, Write)) *Client {
	return &Client{driver: d, backend: d.backends(owner.Namespace), owner: owner, placement: placement, observe: observe}
}

// At returns the same client for another placement.
func (c *Client) At(placement model.Placement) *Client {
	reconcile := c.reconcile
	reconcile.HasWaiter = false
	return c.driver.Client(c.owner, placement, c.observe).During(reconcile)
}

func (c *Client) lock(id model.ID) (unlock func()) {
	key := id.Root().Key()
	c.driver.locks.LockKey(key)
	return func() { _ = c.driver.locks.UnlockKey(key) }
}
