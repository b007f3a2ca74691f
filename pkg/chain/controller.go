package chain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/azure-operator/azure-operator/pkg/mergepatch"
)

// ErrNotOurs is returned by a controller's Begin to leave an object untouched.
var ErrNotOurs = errors.New("the object is not this controller's")

// A wait that names no delay is requeued after a tenth of the time that
// it has lasted, within these bounds. A stall is requeued after stalledDelay.
const (
	shortestWait = 500 * time.Millisecond
	longestWait  = 30 * time.Second
	stalledDelay = time.Minute

	defaultResync = 5 * time.Minute
)

// Controller runs a chain over the objects of one kind, O, and turns each
// reconcile's outcome into conditions, events and the time of the next reconcile.
type Controller[O client.Object, T any] struct {
	// Client writes the object and Reader reads it. An uncached Reader spares
	// the resources from ever seeing the object as it was before their own write.
	Client client.Client
	Reader client.Reader
	Events events.EventRecorder

	// Finalizer is on the object before any resource runs, and until all of
	// them have finished deleting.
	Finalizer string
	// Resync is the longest time between two reconciles of an object. The default is five minutes.
	Resync time.Duration

	// Progress, if set, rate-limits those status writes of a waiting object that change no condition's status.
	// Among many objects they would be most of all writes. One that is skipped is tried again within Resync.
	Progress *rate.Limiter

	// New returns an empty object.
	New func() O
	// Observe, if set, gets the object as it was read. It returns the context for Begin, and a function
	// that gives a condition to say what Begin has read. That is written together with Ready.
	Observe func(ctx context.Context, obj O) (context.Context, func() metav1.Condition)
	// Begin prepares a reconcile. If it fails or waits, so does the reconcile, and no
	// resource runs. It returns a T that Report can take even then.
	Begin func(ctx context.Context, obj O) (T, error)
	Chain Chain[T]
	// Conditions gives access to the object's conditions.
	Conditions func(obj O) Conditions
	// Finish, if set, runs when the outcome is known, before the status is written or the finalizer
	// removed. If it fails, neither happens.
	Finish func(ctx context.Context, obj O, scope T, outcome Outcome) error
	// Detail, if set, returns a text that is added to the message of whichever wait or stall is reported.
	Detail func(scope T) string
	// Report, if set, writes what the reconcile observed into the object's status,
	// whose conditions are already up to date.
	Report func(obj O, scope T, outcome Outcome)
	// Watch, if set, is called after each reconcile that neither failed nor was postponed. If it arranges for changes to
	// enqueue the object, it returns a time that replaces Resync once. If not, it returns zero.
	Watch func(obj O, scope T, outcome Outcome) time.Duration
}

// Conditions reads and replaces an object's conditions.
type Conditions interface {
	GetConditions() []metav1.Condition
	SetConditions([]metav1.Condition)
}

// Reconcile implements reconcile.Reconciler.
func (c *Controller[O, T]) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	obj := c.New()
	if err := c.Reader.Get(ctx, req.NamespacedName, obj); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	deleting := obj.GetDeletionTimestamp() != nil
	if deleting && !controllerutil.ContainsFinalizer(obj, c.Finalizer) {
		return reconcile.Result{}, nil
	}
	scope, seen, err := c.begin(ctx, obj)
	if errors.Is(err, ErrNotOurs) {
		return reconcile.Result{}, nil
	}
	outcome := OutcomeOf(err)
	switch {
	case outcome.State != StateDone:
	case deleting:
		outcome = c.Chain.EnsureDeleted(ctx, scope)
	default:
		outcome = c.ensureCreated(ctx, obj, scope)
	}

	if deleting && ctx.Err() == nil && (outcome.State == StateDone || outcome.State == StateReleased) {
		return c.removeFinalizer(ctx, obj, scope, outcome)
	}
	return c.finish(ctx, obj, scope, outcome, seen)
}

// observation is what a reconcile's outcome is about.
type observation struct {
	generation int64
	// condition is nil without Observe.
	condition *metav1.Condition
}

func (c *Controller[O, T]) begin(ctx context.Context, obj O) (scope T, seen observation, err error) {
	seen.generation = obj.GetGeneration()
	if c.Observe == nil {
		scope, err = c.Begin(ctx, obj)
		return scope, seen, err
	}
	ctx, condition := c.Observe(ctx, obj)
	scope, err = c.Begin(ctx, obj)
	seen.condition = new(condition())
	return scope, seen, err
}

// finish reports a reconcile, and schedules the next.
func (c *Controller[O, T]) finish(ctx context.Context, obj O, scope T, outcome Outcome, seen observation) (reconcile.Result, error) {
	if err := ctx.Err(); errors.Is(err, context.Canceled) {
		return reconcile.Result{}, nil // Shutting down is no fault of the object's, and the next leader reconciles it again.
	} else if err != nil {
		return reconcile.Result{}, fmt.Errorf("the reconcile ran out of time: %w", err)
	}
	if apierrors.IsConflict(outcome.Cause) {
		return reconcile.Result{RequeueAfter: shortestWait}, nil
	}
	if outcome.State == StatePostponed {
		return reconcile.Result{RequeueAfter: cmp.Or(outcome.Delay, longestWait), Priority: new(handler.LowPriority)}, nil
	}
	reported, err := c.save(ctx, obj, scope, outcome, seen)
	if apierrors.IsConflict(err) {
		return reconcile.Result{RequeueAfter: shortestWait}, nil
	} else if err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if outcome.State == StateFailed {
		return reconcile.Result{}, outcome.Cause
	}
	resync := cmp.Or(c.Resync, defaultResync)
	if c.Watch != nil {
		if watched := c.Watch(obj, scope, outcome); watched > 0 && reported {
			resync = watched
		}
	}
	return reconcile.Result{RequeueAfter: c.delay(obj, outcome, resync), Priority: new(priority(outcome))}, nil
}

// save writes the status after Finish. It returns false if the status has to wait.
func (c *Controller[O, T]) save(ctx context.Context, obj O, scope T, outcome Outcome, seen observation) (reported bool, err error) {
	if err := c.callFinish(ctx, obj, scope, outcome); err != nil {
		return false, err
	}
	return c.report(ctx, obj, scope, outcome, seen)
}

func (c *Controller[O, T]) callFinish(ctx context.Context, obj O, scope T, outcome Outcome) error {
	if c.Finish == nil {
		return nil
	}
	return c.Finish(ctx, obj, scope, outcome)
}

// priority queues what is under way, and what users have just changed, ahead of routine checks.
func priority(outcome Outcome) int {
	if outcome.waits() {
		return 0
	}
	return handler.LowPriority
}

func (c *Controller[O, T]) ensureCreated(ctx context.Context, obj O, scope T) Outcome {
	if err := c.editFinalizer(ctx, obj, controllerutil.AddFinalizer); err != nil {
		return OutcomeOf(err)
	}
	return c.Chain.EnsureCreated(ctx, scope)
}

func (c *Controller[O, T]) removeFinalizer(ctx context.Context, obj O, scope T, outcome Outcome) (reconcile.Result, error) {
	err := c.callFinish(ctx, obj, scope, outcome)
	if err == nil {
		err = c.editFinalizer(ctx, obj, controllerutil.RemoveFinalizer)
	}
	if apierrors.IsConflict(err) {
		return reconcile.Result{RequeueAfter: shortestWait}, nil
	}
	if err == nil && outcome.Message != "" {
		c.recordEvent(obj, outcome)
	}
	return reconcile.Result{}, client.IgnoreNotFound(err)
}

func (c *Controller[O, T]) editFinalizer(ctx context.Context, obj O, edit func(client.Object, string) bool) error {
	before := clone(obj)
	if !edit(obj, c.Finalizer) {
		return nil
	}
	if err := c.Client.Patch(ctx, obj, mergepatch.WithLock(before)); err != nil {
		return fmt.Errorf("writing finalizers: %w", err)
	}
	return nil
}

// delay returns the time until the next reconcile.
func (c *Controller[O, T]) delay(obj O, outcome Outcome, resync time.Duration) time.Duration {
	// Resyncs come a little early, which spreads out objects that were created together.
	delay := resync - resync/10 - rand.N(resync/10+1)
	switch outcome.State {
	case StateStalled:
		delay = min(delay, stalledDelay)
	case StatePending, StateStopped:
		if outcome.Delay > 0 && outcome.Delay <= longestWait {
			return min(outcome.Delay, delay)
		}
		if !outcome.Watched {
			delay = min(delay, max(shortestWait, min(ReconcilingFor(c.Conditions(obj))/10, longestWait)))
		}
	default:
	}
	if outcome.Delay > 0 {
		delay = min(delay, outcome.Delay)
	}
	return delay
}

func clone[O client.Object](obj O) O {
	return obj.DeepCopyObject().(O) // A copy has its original's type.
}
