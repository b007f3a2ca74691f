package world

import "net/http"

// Target is what an operator sends requests to.
type Target string

// The targets.
const (
	Azure      Target = "azure"
	Management Target = "management"
	Workload   Target = "workload"
)

// Call is an operator's request, on its way.
type Call struct {
	*http.Request
	Target Target
	// Next sends it.
	Next http.RoundTripper
	// Die ends the operator at once. Await starts the next.
	Die func()
}

func (w *World) through(target Target, next http.RoundTripper, o *operator) http.RoundTripper {
	if w.Intercept != nil {
		next = interceptor{w.Intercept, Call{Target: target, Next: next, Die: o.die}}
	}
	return untilCrash{next, o}
}

type interceptor struct {
	intercept func(Call) (*http.Response, error)
	call      Call
}

func (i interceptor) RoundTrip(req *http.Request) (*http.Response, error) {
	i.call.Request = req
	return i.intercept(i.call)
}
