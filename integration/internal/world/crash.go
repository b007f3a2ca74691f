package world

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	corev1 "k8s.io/api/core/v1"
)

// crash ends operators just after a certain write to the management cluster.
type crash struct {
	// text is what the write's body holds.
	text    string
	restart bool
}

// matches also looks into the record in a patch of a Secret, which is in base64.
func (c *crash) matches(body []byte) bool {
	var patch corev1.Secret
	_ = json.Unmarshal(body, &patch) // Most writes are something else.
	return bytes.Contains(body, []byte(c.text)) || bytes.Contains(patch.Data["state.json"], []byte(c.text))
}

// StopAfterWrite ends the operator just after its next write that holds text. reached reports whether that has come.
func (w *World) StopAfterWrite(text string) (reached func() bool) {
	trigger := &crash{text: text}
	w.crash.Store(trigger)
	return func() bool { return w.crash.Load() != trigger }
}

// RestartAfterWrites ends the operator after each write that holds text. Await starts the next.
func (w *World) RestartAfterWrites(text string) { w.crash.Store(&crash{text: text, restart: true}) }

func (w *World) restartIfCrashed() bool {
	trigger := w.crash.Load()
	wanted := w.Intercept != nil || (trigger != nil && trigger.restart)
	if !wanted || w.operator == nil || !w.operator.died.Load() {
		return false
	}
	w.Restart()
	return true
}

func (o *operator) die() {
	o.died.Store(true)
	o.stop()
}

// untilCrash carries no request of an operator that has died: cancellation alone takes a moment to reach its reconciles.
type untilCrash struct {
	next     http.RoundTripper
	operator *operator
}

func (m untilCrash) RoundTrip(req *http.Request) (*http.Response, error) {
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
	if !req.URL.Query().Has("dryRun") {
		fmt.Fprintln(&r.world.kubeWrites, req.Method, req.URL.Path)
	}
	trigger := r.world.crash.Load()
	if trigger == nil || req.Body == nil {
		return r.next.RoundTrip(req)
	}
	body, err := io.ReadAll(req.Body)
	if err != nil {
		return nil, err
	}
	req = req.Clone(req.Context())
	req.Body = io.NopCloser(bytes.NewReader(body))
	resp, err := r.next.RoundTrip(req)
	if err != nil || resp.StatusCode >= http.StatusBadRequest || !trigger.matches(body) {
		return resp, err
	}
	// The reply is read first, so that the operator still logs what it has done.
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	whole := *resp
	whole.Body = io.NopCloser(bytes.NewReader(reply))
	r.operator.die()
	if !trigger.restart {
		r.world.crash.CompareAndSwap(trigger, nil)
	}
	return &whole, err
}
