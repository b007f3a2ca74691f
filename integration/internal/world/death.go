package world

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
)

// death is a wish that operators end just after a certain write to the management cluster.
type death struct {
	// text is what the write's body holds.
	text    string
	revived bool
}

// StopAfterWrite ends the operator just after its next write that holds text. reached reports whether that has come.
func (w *World) StopAfterWrite(text string) (reached func() bool) {
	wish := &death{text: text}
	w.death.Store(wish)
	return func() bool { return w.death.Load() != wish }
}

// RestartAfterWrites ends the operator after each write that holds text. Await starts the next.
func (w *World) RestartAfterWrites(text string) { w.death.Store(&death{text: text, revived: true}) }

func (w *World) revive() {
	wish := w.death.Load()
	if revived := w.Intercept != nil || (wish != nil && wish.revived); revived && w.operator != nil && w.operator.died.Load() {
		w.Restart()
	}
}

func (o *operator) die() {
	o.died.Store(true)
	o.stop()
}

// mortal carries no request of an operator that has died: cancellation alone takes a moment to reach its reconciles.
type mortal struct {
	next     http.RoundTripper
	operator *operator
}

func (m mortal) RoundTrip(req *http.Request) (*http.Response, error) {
	if m.operator.died.Load() {
		return nil, context.Canceled
	}
	return m.next.RoundTrip(req)
}

// recorder sees an operator's requests to the management cluster.
type recorder struct {
	next     http.RoundTripper
	world    *World
	operator *operator
}

func (r recorder) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method == http.MethodGet {
		return r.next.RoundTrip(req)
	}
	fmt.Fprintln(&r.world.kubeWrites, req.Method, req.URL.Path)
	wish := r.world.death.Load()
	if wish == nil || req.Body == nil {
		return r.next.RoundTrip(req)
	}
	body, err := io.ReadAll(req.Body)
	if err != nil {
		return nil, err
	}
	req = req.Clone(req.Context())
	req.Body = io.NopCloser(bytes.NewReader(body))
	resp, err := r.next.RoundTrip(req)
	if err != nil || resp.StatusCode >= http.StatusBadRequest || !bytes.Contains(body, []byte(wish.text)) {
		return resp, err
	}
	// The reply is read first, so that the operator still logs what it has done.
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	whole := *resp
	whole.Body = io.NopCloser(bytes.NewReader(reply))
	r.operator.die()
	if !wish.revived {
		r.world.death.CompareAndSwap(wish, nil)
	}
	return &whole, err
}
