package chain

import (
	"errors"
	"fmt"
	"time"
)

// State is how a step, or a whole reconcile, ended.
type State string

// The states. All but StatePending and StateDone end the reconcile.
const (
	StateDone      State = "done"
	StatePending   State = "pending"
	StateStopped   State = "stopped"
	StateStalled   State = "stalled"
	StatePostponed State = "postponed"
	StatePaused    State = "paused"
	StateReleased  State = "released"
	StateFailed    State = "failed"
)

// Outcome is a step's end that is neither plain success nor a fault. It travels
// as an error, and may be wrapped.
type Outcome struct {
	State State
	// Reason is one CamelCase word, and Message a sentence for people. They
	// become a condition, so they should change only when the situation does.
	Reason, Message string
	// Delay is when to requeue. Zero leaves that to the controller.
	Delay time.Duration
	// Watched says that a wait ends with a change that enqueues the object anyway.
	Watched bool
	// Cause is the error behind the outcome, if there is one.
	Cause error
}

// Pending says that the step waits for something. Later resources still run, so
// that independent operations overlap.
func Pending[R ~string](reason R, format string, args ...any) Outcome {
	return Outcome{State: StatePending, Reason: string(reason), Message: fmt.Sprintf(format, args...)}
}

// Stop is Pending that also cancels the rest of the reconcile.
func Stop[R ~string](reason R, format string, args ...any) Outcome {
	return Outcome{State: StateStopped, Reason: string(reason), Message: fmt.Sprintf(format, args...)}
}

// Stalled says that a person must act. It ends the reconcile, and the object is
// reconciled again after a long delay, or when it changes.
func Stalled[R ~string](reason R, format string, args ...any) Outcome {
	return Outcome{State: StateStalled, Reason: string(reason), Message: fmt.Sprintf(format, args...)}
}

// Postpone gives up a reconcile that can wait, and asks for another after d. Nothing is reported.
func Postpone(d time.Duration) Outcome {
	return Outcome{State: StatePostponed, Reason: "Postponed", Message: "the reconcile is postponed", Delay: d}
}

// Paused ends the reconcile and leaves the object's status as it was.
func Paused() Outcome {
	return Outcome{State: StatePaused, Reason: "Paused", Message: "reconciliation is paused"}
}

// Release ends a deletion early: the finalizer is removed, and the earlier
// resources delete nothing. The message, unless empty, becomes a warning event.
func Release[R ~string](reason R, format string, args ...any) Outcome {
	return Outcome{State: StateReleased, Reason: string(reason), Message: fmt.Sprintf(format, args...)}
}

// WakeAfter says that the step is done, and has more to do after d.
func WakeAfter(d time.Duration) Outcome {
	return Outcome{State: StateDone, Delay: max(d, time.Millisecond)}
}

// After asks for the next reconcile after d.
func (o Outcome) After(d time.Duration) Outcome {
	o.Delay = d
	return o
}

// UntilWoken spares a wait its polling: a watch of the controller's sees it end.
// The object still gets a reconcile each resync.
func (o Outcome) UntilWoken() Outcome {
	o.Watched = true
	return o
}

// Because keeps err reachable by errors.Is and errors.As.
func (o Outcome) Because(err error) Outcome {
	o.Cause = err
	return o
}

func (o Outcome) Error() string { return o.Message }
func (o Outcome) Unwrap() error { return o.Cause }

// OutcomeOf interprets what a step returned.
func OutcomeOf(err error) Outcome {
	if err == nil {
		return Outcome{State: StateDone}
	}
	if o, ok := errors.AsType[Outcome](err); ok {
		return o
	}
	return Outcome{State: StateFailed, Reason: "Error", Message: err.Error(), Cause: err}
}

// Halt turns a pending outcome into a stop, for a step that later ones cannot
// do without. Anything else is returned as it is.
func Halt(err error) error {
	o := OutcomeOf(err)
	if o.State != StatePending {
		return err
	}
	o.State = StateStopped
	return o
}

// Join combines the results of independent pieces of work into the most severe of
// them, the first among equals, with the shortest delay that any asked for.
func Join(errs ...error) error {
	joined := Outcome{State: StateDone}
	for _, err := range errs {
		joined = joined.join(OutcomeOf(err))
	}
	switch {
	case joined.State == StateFailed:
		return joined.Cause
	case joined.State == StateDone && joined.Delay == 0:
		return nil
	}
	return joined
}

func (o Outcome) join(next Outcome) Outcome {
	delay := o.Delay
	if delay == 0 || (next.Delay > 0 && next.Delay < delay) {
		delay = next.Delay
	}
	polled := o.polled() || next.polled()
	if severity[next.State] > severity[o.State] {
		o = next
	}
	o.Watched = o.Watched && !polled
	return o.After(delay)
}

func (o Outcome) waits() bool  { return o.State == StatePending || o.State == StateStopped }
func (o Outcome) polled() bool { return o.State != StateDone && !o.Watched }

var severity = map[State]int{
	StateDone: 0, StatePending: 1, StateStopped: 2, StateStalled: 3, StateFailed: 4, StatePostponed: 5, StatePaused: 6, StateReleased: 7,
}
