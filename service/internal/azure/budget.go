package azure

import (
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// The shares of a bucket that a request must leave. A reconcile begins only if it is likely to
// finish, and routine checks leave half of each bucket to users' changes.
const (
	reserveToBeginRoutine    = 0.5
	reserveToContinueRoutine = 0.25
	reserveToBegin           = 0.1
	reserveToContinue        = 0.02
)

// Reconciles that lack budget are requeued queueSpacing apart, and within longestQueue.
const (
	queueSpacing = 100 * time.Millisecond
	longestQueue = 30 * time.Second
)

// budget estimates one principal's token buckets in one subscription, from the headers
// of Azure's replies and its documented refill rates. It learns of a bucket from the first reply.
type budget struct {
	mu      sync.Mutex
	buckets map[string]*bucket
}

type bucket struct {
	// size is the most that it was seen to hold, and left what it held at seen.
	size, left float64
	seen       time.Time
	// refill is the time that it takes to fill.
	refill   time.Duration
	inFlight int
}

// bucketNames are the buckets that a request takes a token from: Resource Manager's for its verb, and its provider's.
type bucketNames struct{ verb, provider string }

func bucketsOf(req Request) bucketNames {
	verb := "writes"
	switch req.Method {
	case http.MethodGet:
		verb = "reads"
	case http.MethodDelete:
		verb = "deletes"
	}
	if req.Link != "" {
		return bucketNames{verb: verb}
	}
	// Compute has a policy for each kind of call, and for creating apart from updating.
	depth := strings.Count(string(req.ID), "/")
	return bucketNames{verb, fmt.Sprint(req.Method, strings.ToLower(string(req.ID.Type())), depth, req.Header.Get("If-None-Match"))}
}

// take takes a token from each bucket. If that would leave less than the reserve, it takes none, and
// returns how long to wait. Otherwise release must be called with the reply's headers, if there are any.
func (b *budget) take(names bucketNames, reserve float64) (release func(http.Header), wait time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	var taken []*bucket
	for _, name := range []string{names.verb, names.provider} {
		if known := b.buckets[name]; known != nil {
			taken, wait = append(taken, known), max(wait, known.waitFor(reserve))
		}
	}
	if wait > 0 {
		return nil, wait
	}
	for _, known := range taken {
		known.inFlight++
	}
	return func(h http.Header) {
		b.mu.Lock()
		defer b.mu.Unlock()
		for _, known := range taken {
			known.inFlight--
		}
		b.update(names, h)
	}, 0
}

func (b *bucket) waitFor(reserve float64) time.Duration {
	left := min(b.size, b.left+b.size*time.Since(b.seen).Seconds()/b.refill.Seconds()) - float64(b.inFlight)
	lacking := min(reserve*b.size+1, b.size) - left
	return time.Duration(lacking / b.size * float64(b.refill))
}

// Other counts in the header are for one resource, or stand at zero in successful replies.
var computeRemaining = regexp.MustCompile(`SubscriptionMaximum;(\d+)`)

func (b *budget) update(names bucketNames, h http.Header) {
	// Resource Manager refills 250 reads at 25 a second, and 200 writes or deletes at 10.
	size, refill := 200.0, 20*time.Second
	if names.verb == "reads" {
		size, refill = 250, 10*time.Second
	}
	b.set(names.verb, h.Get("X-Ms-Ratelimit-Remaining-Subscription-"+names.verb), size, refill)
	// Compute refills a third of a bucket each minute. Its smallest for a subscription holds 375.
	if match := computeRemaining.FindStringSubmatch(h.Get("X-Ms-Ratelimit-Remaining-Resource")); match != nil && names.provider != "" {
		b.set(names.provider, match[1], 375, 3*time.Minute)
	}
}

func (b *budget) set(name, remaining string, size float64, refill time.Duration) {
	left, err := strconv.ParseUint(remaining, 10, 32)
	if err != nil {
		return
	}
	known := b.buckets[name]
	if known == nil {
		known = &bucket{size: size, refill: refill}
		b.buckets[name] = known
	}
	known.left, known.seen, known.size = float64(left), time.Now(), max(known.size, float64(left+1))
}

// queue spreads out the requeues of reconciles that wait for the same limit. Its zero value is empty.
type queue struct {
	mu   sync.Mutex
	last time.Time
}

// join returns the delay until the requeue, which is at least wait.
func (q *queue) join(wait time.Duration) time.Duration {
	q.mu.Lock()
	defer q.mu.Unlock()
	turn := min(time.Until(q.last)+queueSpacing, longestQueue)
	if time.Until(q.last) > 0 && turn > wait {
		wait = turn
	}
	q.last = time.Now().Add(min(wait, longestQueue))
	return wait
}
