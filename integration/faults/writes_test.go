package faults_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/azure-operator/azure-operator/integration/internal/world"
)

// fault is a way for a write to go wrong.
type fault string

const (
	crash        fault = "crash"
	lostResponse fault = "lost"
	refusal      fault = "refused"
)

var faults = []fault{crash, lostResponse, refusal}

// write names one write of a scenario, in a way that holds for every run of it.
type write struct {
	phase, what string
	// nth tells it from the earlier ones of the phase that did the same.
	nth int
}

func (w write) String() string { return fmt.Sprintf("%s: %s (%d)", w.phase, w.what, w.nth+1) }

func (w write) isStatus() bool { return strings.HasSuffix(w.what, "/status") }

// isPoll reports whether it repeats a run command, as the operator does until a master is ready.
func (w write) isPoll() bool { return strings.HasSuffix(w.what, "/runCommand") && w.nth > 0 }

// writes follows an operator's writes, and injects faults into the chosen ones.
type writes struct {
	mu    sync.Mutex
	phase string
	// chosen are those that are yet to get their fault.
	chosen choice
	landed []write
	// tried also has those that did not land.
	tried []string
}

// choice gives writes their faults.
type choice map[write]fault

// choose gives the writes the faults in turn.
func choose(writes []write, faults ...fault) choice {
	chosen := choice{}
	for i, w := range writes {
		chosen[w] = faults[i%len(faults)]
	}
	return chosen
}

func (w *writes) begin(phase string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.phase = phase
}

func (w *writes) count() int { return len(w.since(0)) }

func (w *writes) since(n int) []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.tried[max(n, 0):])
}

// isWrite leaves out events, which a library sends when it likes, and signing in.
func isWrite(call world.Call) bool {
	return call.Method != http.MethodGet && !strings.Contains(call.URL.Path, "/events") && !strings.Contains(call.URL.Path, "/oauth2/")
}

func (w *writes) send(call world.Call) (*http.Response, error) {
	if !isWrite(call) {
		return none(call)
	}
	what := describe(&call)
	if w.note(what, false) == refusal {
		return reply(call, http.StatusForbidden, "AuthorizationFailed"), nil
	}
	resp, err := none(call)
	if err != nil || resp.StatusCode >= http.StatusBadRequest {
		return resp, err
	}
	switch w.note(what, true) {
	case "":
		return resp, nil
	case crash:
		call.Die()
	}
	return nil, errors.Join(io.ErrUnexpectedEOF, resp.Body.Close())
}

// note hears of a write before it is sent and once it has landed, and returns the fault that is due then, if any.
func (w *writes) note(what string, landed bool) fault {
	w.mu.Lock()
	defer w.mu.Unlock()
	next := write{phase: w.phase, what: what}
	for slices.Contains(w.landed, next) {
		next.nth++
	}
	if !landed {
		w.tried = append(w.tried, what)
	} else if w.phase != "" {
		w.landed = append(w.landed, next)
	}
	f := w.chosen[next]
	if landed == (f == refusal) {
		return ""
	}
	delete(w.chosen, next)
	return f
}

var patchedField = regexp.MustCompile(`"azure-operator.dev/(stage":"\w+|[\w-]+)|"(finalizers|ownerReferences|spec)"`)

// describe says what a write does. It leaves the body readable.
func describe(call *world.Call) string {
	what := []string{string(call.Target), call.Method, call.URL.Path}
	if call.Method == http.MethodPatch && call.Target == world.Management {
		body, _ := io.ReadAll(call.Body) // It is in memory.
		call.Request = call.Clone(call.Context())
		call.Body = io.NopCloser(bytes.NewReader(body))
		for _, match := range patchedField.FindAllStringSubmatch(string(body), -1) {
			what = append(what, strings.Replace(match[1], `":"`, "=", 1)+match[2])
		}
	}
	return normalize(strings.Join(what, " "))
}

// reply returns a refusal in the target's own form.
func reply(call world.Call, status int, code string) *http.Response {
	body := fmt.Sprintf(`{"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": %d, "message": "This fault was injected."}`, status)
	header := http.Header{"Content-Type": {"application/json"}}
	if call.Target == world.Azure {
		body = fmt.Sprintf(`{"error": {"code": %q, "message": "This fault was injected."}}`, code)
		header.Set("Retry-After-Ms", "300")
	}
	return &http.Response{StatusCode: status, Header: header, Body: io.NopCloser(strings.NewReader(body)), Request: call.Request}
}
