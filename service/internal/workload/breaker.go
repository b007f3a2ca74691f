package workload

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"
)

// slowFailure is how long a request must have held its worker for the next ones to be spared that.
const slowFailure = 2 * time.Second

// breaker keeps an API that has gone silent from holding workers. After a slow failure,
// requests fail at once in the same way, until a probe in the background ends otherwise.
type breaker struct {
	next    http.RoundTripper
	failure atomic.Pointer[error]
	probing atomic.Bool
}

func (b *breaker) RoundTrip(req *http.Request) (*http.Response, error) {
	failure := b.failure.Load()
	if failure == nil {
		return b.try(req)
	}
	if b.probing.CompareAndSwap(false, true) {
		go b.probe(req.URL.Scheme + "://" + req.URL.Host + "/livez")
	}
	if req.Body != nil {
		_ = req.Body.Close() // As a RoundTripper must.
	}
	return nil, *failure
}

func (b *breaker) try(req *http.Request) (*http.Response, error) {
	began := time.Now()
	resp, err := b.next.RoundTrip(req)
	if err != nil && time.Since(began) > slowFailure {
		b.failure.Store(&err)
	} else {
		b.failure.Store(nil)
	}
	return resp, err
}

func (b *breaker) probe(url string) {
	defer b.probing.Store(false)
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return
	}
	if resp, err := b.try(req); err == nil {
		_ = resp.Body.Close() // Any answer will do.
	}
}
