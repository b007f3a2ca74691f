// Package arm is the simulator's Resource Manager: routes, storage, operations,
// paging and throttling, for whichever resource types it is given.
//
// One lock guards a Cloud. Hooks, actions and jobs run with it held, and let go
// of it only inside Sleep, Wait and Unlocked. Other callers take it themselves.
package arm

import (
	"context"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// Config configures a cloud.
type Config struct {
	// URL is where the cloud is served.
	URL      string
	TenantID string
	Speed    float64
	PageSize int
	// Granted returns what role assignments give the principal.
	Granted func(c *Cloud, principalID string) []Grant
	// Finished hears of each operation that has run to its end.
	Finished func(resourceID string, began time.Time)
}

// Cloud holds every subscription and resource.
type Cloud struct {
	sync.Mutex
	Config

	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup

	types  map[string]*Type
	routes []Route

	subscriptions map[string]bool
	grants        map[string][]Grant // by principal
	entries       map[string]*entry
	collections   map[string][]Resource // each sorted by Key
	referrers     map[string]map[string]Ref
	polls         map[string]*Operation
	buckets       map[string]*rate.Limiter
}

// New returns a cloud that knows resource groups and nothing else.
func New(config Config) *Cloud {
	c := &Cloud{
		Config:        config,
		types:         map[string]*Type{},
		subscriptions: map[string]bool{},
		grants:        map[string][]Grant{},
		entries:       map[string]*entry{},
		collections:   map[string][]Resource{},
		referrers:     map[string]map[string]Ref{},
		polls:         map[string]*Operation{},
		buckets:       map[string]*rate.Limiter{},
	}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	c.Register(groups())
	c.Handle(resourceLists()...)
	return c
}

// Register adds resource types.
func (c *Cloud) Register(types ...*Type) {
	for _, t := range types {
		c.types[Key(t.Name)] = t
	}
}

// Handle adds routes that belong to no resource.
func (c *Cloud) Handle(routes ...Route) { c.routes = append(c.routes, routes...) }

// AddSubscription adds an empty subscription.
func (c *Cloud) AddSubscription(id string) { c.subscriptions[Key(id)] = true }

// Close abandons running operations and waits for them. The lock must not be held.
func (c *Cloud) Close() {
	c.Lock()
	c.cancel()
	c.Unlock()
	c.running.Wait()
}

// Context ends when the cloud closes.
func (c *Cloud) Context() context.Context { return c.ctx }

// Real converts a duration in Azure to one on this computer.
func (c *Cloud) Real(d time.Duration) time.Duration { return time.Duration(float64(d) / c.Speed) }

// Go runs f in the background, with the lock held, and returns a channel that closes after it.
func (c *Cloud) Go(f func()) <-chan struct{} {
	done := make(chan struct{})
	if c.ctx.Err() != nil {
		close(done)
		return done
	}
	c.running.Go(func() {
		c.Lock()
		defer c.Unlock()
		defer close(done)
		f()
	})
	return done
}

// Unlocked runs something slow without the lock.
func (c *Cloud) Unlocked(f func()) {
	c.Unlock()
	defer c.Lock()
	f()
}

// Sleep lets a duration in Azure pass. It fails if the cloud closes.
func (c *Cloud) Sleep(d time.Duration) error {
	elapsed := time.After(c.Real(d))
	c.Unlocked(func() {
		select {
		case <-elapsed:
		case <-c.ctx.Done():
		}
	})
	return c.ctx.Err()
}

// Key is the form in which IDs and names are compared.
func Key(id string) string { return strings.ToLower(id) }

// Same reports whether two IDs or names are equal to Azure.
func Same(a, b string) bool { return strings.EqualFold(a, b) }

// Within reports whether id is scope or lies below it.
func Within(id, scope string) bool { return strings.HasPrefix(Key(id)+"/", Key(scope)+"/") }
