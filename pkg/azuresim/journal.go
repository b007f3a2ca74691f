package azuresim

import (
	"cmp"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"time"
	"unique"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/arm"
)

// Request is an ARM request that was answered. Path has no query.
type Request struct {
	Time      time.Time `json:"time"`
	Principal string    `json:"principal"`
	Method    string    `json:"method"`
	Path      string    `json:"path"`
	Status    int       `json:"status"`
	// NextPage says that it went on with a list.
	NextPage bool `json:"nextPage,omitempty"`
}

// Outcome is a kind of ARM request, and how it was answered. Code is that of the error, or of its only detail.
type Outcome struct {
	Principal    string `json:"principal"`
	Subscription string `json:"subscription"`
	Method       string `json:"method"`
	Status       int    `json:"status"`
	Code         string `json:"code,omitempty"`
}

// Count is how many requests have had an outcome.
type Count struct {
	Outcome
	Count int `json:"count"`
}

// Fault makes the operator's next Count matching requests (0 = all) fail, with no other effect.
// Method and PathContains ignore case, and match anything if empty. Status defaults to 500.
// RetryAfter is in real seconds, whatever the speed.
type Fault struct {
	Method       string  `json:"method"`
	PathContains string  `json:"pathContains"`
	Status       int     `json:"status"`
	Code         string  `json:"code"`
	RetryAfter   float64 `json:"retryAfter"`
	Count        int     `json:"count"`
}

// journalLength is how many requests are kept.
const journalLength = 1_000_000

// journal holds the requests so far and the faults to come.
type journal struct {
	mu       sync.Mutex
	requests []Request
	counts   map[Outcome]int
	faults   []Fault
	spans    []Span
}

// Requests returns the ARM requests so far, oldest first, up to the latest million.
func (s *Simulator) Requests() []Request {
	s.journal.mu.Lock()
	defer s.journal.mu.Unlock()
	return append([]Request{}, s.journal.requests...)
}

// Counts returns how many ARM requests have had each outcome, in no order. Its cost does not grow with their number.
func (s *Simulator) Counts() []Count {
	s.journal.mu.Lock()
	defer s.journal.mu.Unlock()
	counts := make([]Count, 0, len(s.journal.counts))
	for outcome, n := range s.journal.counts {
		counts = append(counts, Count{outcome, n})
	}
	return counts
}

// Inject adds a fault. Of several that match a request, the oldest applies.
func (s *Simulator) Inject(fault Fault) {
	s.journal.mu.Lock()
	defer s.journal.mu.Unlock()
	s.journal.faults = append(s.journal.faults, fault)
}

// ClearFaults removes all faults.
func (s *Simulator) ClearFaults() {
	s.journal.mu.Lock()
	defer s.journal.mu.Unlock()
	s.journal.faults = nil
}

func (j *journal) record(r *http.Request, principal string, reply arm.Reply) {
	// As they come, these would keep the whole request line alive, with its signature of 3 kB.
	method, target := unique.Make(r.Method).Value(), unique.Make(r.URL.Path).Value()
	subscription := (&arm.Request{Path: path.Clean(target)}).Subscription()
	nextPage := r.Method == http.MethodGet && r.URL.Query().Has("$skiptoken")
	j.mu.Lock()
	defer j.mu.Unlock()
	j.counts[Outcome{principal, arm.Key(subscription), method, reply.Status, reply.Code}]++
	j.requests = append(j.requests, Request{
		Time: time.Now(), Principal: principal, Method: method, Path: target, Status: reply.Status, NextPage: nextPage,
	})
	j.requests = j.requests[max(0, len(j.requests)-journalLength):]
}

// fault uses up one count of the first fault that matches, and returns its error.
func (j *journal) fault(r *http.Request) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	i := slices.IndexFunc(j.faults, func(f Fault) bool {
		return (f.Method == "" || arm.Same(f.Method, r.Method)) && strings.Contains(arm.Key(r.URL.Path), arm.Key(f.PathContains))
	})
	if i < 0 {
		return nil
	}
	f := j.faults[i]
	if f.Count == 1 {
		j.faults = slices.Delete(j.faults, i, i+1)
	} else if f.Count > 1 {
		j.faults[i].Count--
	}
	status := cmp.Or(f.Status, http.StatusInternalServerError)
	err := arm.Errorf(status, cmp.Or(f.Code, strings.ReplaceAll(http.StatusText(status), " ", "")), "This fault was injected.")
	err.RetryAfter = time.Duration(f.RetryAfter * float64(time.Second))
	return err
}
