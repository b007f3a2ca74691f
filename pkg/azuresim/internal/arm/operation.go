package arm

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
)

// Job is work on a resource that takes time. A resource's jobs end in the order that they began.
type Job struct {
	Pace
	// State is the resource's provisioning state meanwhile.
	State string
	// Work, if set, runs when the time is up. Its output is the operation's result.
	Work func() (output any, err error)

	method string // of the write that this is, if any
	child  string // the inline child that is written, if any
}

// Operation is a job that has begun.
type Operation struct {
	Job
	entry        *entry
	name         string
	version      string
	began, ended time.Time
	status       string
	output       any
	err          *Error
	done         <-chan struct{}
}

// signature pads poll URLs to the length of Azure's, which are signed.
var signature = strings.Repeat("MIIHhzCCBm-gAwIB", 185)

// Start begins a job on a stored resource.
func (c *Cloud) Start(r Resource, job Job) *Operation {
	e := c.entries[Key(r.Meta().ID)]
	op := &Operation{Job: job, entry: e, name: uuid.NewString(), version: e.typ.Version, began: time.Now()}
	earlier := slices.Clone(e.pending)
	e.pending = append(e.pending, op)
	if job.Takes == 0 && len(earlier) == 0 {
		c.finish(op)
		return op
	}
	ahead := c.enqueue(op)
	op.done = c.Go(func() {
		_ = c.Wait(ahead) // Its failure is its own.
		if c.Sleep(job.Takes) != nil {
			return
		}
		for _, other := range earlier {
			_ = c.Wait(other) // Its failure is its own.
		}
		c.finish(op)
	})
	return op
}

// enqueue returns the operation that must end before op can start, if any.
func (c *Cloud) enqueue(op *Operation) (ahead *Operation) {
	root := op.entry
	if !root.typ.Protocol.Queued {
		return nil
	}
	if nested(root.typ.Name) {
		root = c.entries[Key(ParseID(root.id()).Parent)]
	}
	ahead, root.last = root.last, op
	return ahead
}

func (c *Cloud) finish(op *Operation) {
	e := op.entry
	var err error
	switch {
	case c.entries[Key(e.id())] != e:
		if op.State != Deleting {
			err = NotFound(e.id())
		}
	case op.Work != nil:
		op.output, err = op.Work()
	}
	e.pending = slices.DeleteFunc(e.pending, func(other *Operation) bool { return other == op })
	if !e.typ.Protocol.Counted {
		e.bump()
	}
	status, failure := Succeeded, (*Error)(nil)
	if err != nil {
		status, failure = Failed, AsError(err)
	}
	if op.method == http.MethodPut {
		e.failure = failure
	}
	op.end(status, failure)
	c.Finished(cmp.Or(op.child, e.id()), op.began)
}

func (op *Operation) end(status string, err *Error) {
	if op.status == "" {
		op.status, op.err, op.ended = status, err, time.Now()
	}
}

// Wait waits for an operation, if there is one, and returns its failure.
func (c *Cloud) Wait(op *Operation) error {
	if op == nil {
		return nil
	}
	if op.done != nil {
		c.Unlocked(func() { <-op.done })
	}
	if op.err != nil {
		return op.err
	}
	return c.ctx.Err()
}

// Accepted is the reply to a DELETE or a POST that began an operation.
func (c *Cloud) Accepted(op *Operation) *Response {
	byLocation := op.method == http.MethodDelete && op.entry.typ.Protocol.DeleteByLocation
	return c.announce(op, &Response{Status: http.StatusAccepted}, !byLocation, true)
}

// announce adds the headers by which the operation is polled.
func (c *Cloud) announce(op *Operation, response *Response, byStatus, byResult bool) *Response {
	protocol, meta := op.entry.typ.Protocol, op.entry.resource.Meta()
	publish := func(header, path, query string) {
		c.polls[Key(path)] = op
		response.Set(header, c.link(path, "api-version="+op.version+query+"&c="+signature))
	}
	if byStatus && protocol.StatusPath != nil {
		publish("Azure-AsyncOperation", protocol.StatusPath(meta, op.name), "")
	}
	if byResult && protocol.ResultPath != nil {
		publish("Location", protocol.ResultPath(meta, op.name), "&monitor=true")
	}
	if op.status == "" || protocol.AlwaysPace {
		response.RetryAfter = c.Real(op.RetryAfter)
	}
	response.Operation = op
	return response
}

// operationStatus is the body that Azure-AsyncOperation leads to.
type operationStatus struct {
	Name       string    `json:"name,omitempty"`
	Status     string    `json:"status"`
	StartTime  time.Time `json:"startTime,omitzero"`
	EndTime    time.Time `json:"endTime,omitzero"`
	Error      *Error    `json:"error,omitempty"`
	Properties struct {
		Output any `json:"output"`
	} `json:"properties,omitzero"`
}

func (c *Cloud) poll(req *Request, op *Operation) (*Response, error) {
	protocol := op.entry.typ.Protocol
	refused := c.authorize(req, actionOn(ParseID(req.Path).Type, "read"), op.entry.id())
	if err := cmp.Or(refused, checkVersion(req, op.version, "this operation"), c.limit(req, protocol.Poll, req.Path)); err != nil {
		return nil, err
	}
	if req.Query.Has("monitor") {
		switch {
		case op.status == "":
			return c.announce(op, &Response{Status: http.StatusAccepted}, false, true), nil
		case op.err != nil:
			return nil, op.err
		}
		return OK(op.output), nil
	}
	status := operationStatus{Status: cmp.Or(op.status, protocol.Running, "InProgress"), Error: op.err}
	if protocol.Timed {
		status.Name, status.StartTime, status.EndTime, status.Properties.Output = op.name, op.began, op.ended, op.output
	}
	return c.announce(op, OK(status), false, false), nil
}
