package chain_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/time/rate"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/azure-operator/azure-operator/pkg/chain"
)

const finalizer = "example.com/finalizer"

// widget is a built-in kind that has standard conditions.
type widget = policyv1.PodDisruptionBudget

type conditions struct{ *widget }

func (c conditions) GetConditions() []metav1.Condition   { return c.Status.Conditions }
func (c conditions) SetConditions(to []metav1.Condition) { c.Status.Conditions = to }

// rig is a controller of one object, with one resource that runs step.
type rig struct {
	*testing.T
	chain.Controller[*widget, *widget]
	events  chan string
	patches int
	step    chain.Step[*widget]
}

var key = client.ObjectKey{Namespace: "default", Name: "one"}

func newRig(t *testing.T) *rig {
	r := &rig{T: t, events: make(chan string, 10)}
	c := fake.NewClientBuilder().
		WithObjects(&widget{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, Generation: 7}}).
		WithInterceptorFuncs(interceptor.Funcs{
			SubResourcePatch: func(ctx context.Context, c client.Client, _ string, obj client.Object, p client.Patch, _ ...client.SubResourcePatchOption) error {
				r.patches++
				return c.Status().Patch(ctx, obj, p)
			},
		}).Build()
	step := func(ctx context.Context, w *widget) error { return r.step(ctx, w) }
	r.Controller = chain.Controller[*widget, *widget]{
		Client: c, Reader: c, Events: &events.FakeRecorder{Events: r.events}, Finalizer: finalizer, Resync: time.Hour,
		New:        func() *widget { return &widget{} },
		Begin:      func(_ context.Context, w *widget) (*widget, error) { return w, nil },
		Conditions: func(w *widget) chain.Conditions { return conditions{w} },
		Report:     func(w, _ *widget, _ chain.Outcome) { w.Status.ExpectedPods = 3 },
		Chain:      chain.Chain[*widget]{chain.NewResource("thing", step, step)},
	}
	return r
}

func (r *rig) run(ctx context.Context) (time.Duration, error) {
	result, err := r.Reconcile(ctx, reconcile.Request{NamespacedName: key})
	return result.RequeueAfter, err
}

// reconcileWith runs a reconcile that ends in result, and returns the time until the next.
func (r *rig) reconcileWith(result error) time.Duration {
	r.Helper()
	r.step = func(context.Context, *widget) error { return result }
	delay, err := r.run(r.Context())
	require.Equal(r, errors.Is(result, errBroken), errors.Is(err, errBroken), "only faults go to the queue's back-off: %v", err)
	return delay
}

// stored returns the object, or nil once it is gone.
func (r *rig) stored() *widget {
	w := &widget{}
	if err := r.Reader.Get(r.Context(), key, w); err != nil {
		require.True(r, apierrors.IsNotFound(err))
		return nil
	}
	return w
}

func (r *rig) holding() (types []string) {
	for _, c := range r.stored().Status.Conditions {
		assert.EqualValues(r, 7, c.ObservedGeneration)
		if c.Status == metav1.ConditionTrue {
			types = append(types, c.Type)
		}
	}
	return types
}

func (r *rig) announced() (all []string) {
	for len(r.events) > 0 {
		all = append(all, <-r.events)
	}
	return all
}

func TestAnOutcomeIsReportedOnce(t *testing.T) {
	for _, tc := range []struct {
		result error
		holds  string
		events []string
	}{
		{nil, "Ready", []string{"Normal Ready everything is as specified"}},
		{pending, "Reconciling", nil},
		{chain.Halt(pending), "Reconciling", nil},
		{stalled, "Stalled", []string{"Warning Wrong 100% wrong"}},
		{errBroken, "Reconciling", []string{"Warning Error thing: broken"}},
	} {
		t.Run(string(chain.OutcomeOf(tc.result).State), func(t *testing.T) {
			r := newRig(t)
			r.reconcileWith(tc.result)
			version := r.stored().ResourceVersion
			r.reconcileWith(tc.result)
			assert.Equal(t, []string{tc.holds}, r.holding())
			assert.Equal(t, tc.events, r.announced())
			assert.EqualValues(t, 3, r.stored().Status.ExpectedPods)
			assert.Equal(t, 1, r.patches)
			assert.Equal(t, version, r.stored().ResourceVersion)

			r.reconcileWith(nil)
			assert.Equal(t, []string{"Ready"}, r.holding())
		})
	}
}

func TestTheNextReconcileComesWhenItIsDue(t *testing.T) {
	for name, tc := range map[string]struct {
		resync   time.Duration
		result   error
		min, max time.Duration
	}{
		"done":                     {time.Hour, nil, 48 * time.Minute, 54 * time.Minute},
		"no resync given":          {0, nil, 4 * time.Minute, 5 * time.Minute},
		"woken":                    {time.Hour, chain.WakeAfter(time.Minute), time.Minute, time.Minute},
		"woken late":               {time.Hour, chain.WakeAfter(24 * time.Hour), 48 * time.Minute, time.Hour},
		"a new wait":               {time.Hour, pending, 500 * time.Millisecond, 30 * time.Second},
		"a timed wait":             {time.Hour, pending.After(7 * time.Second), 7 * time.Second, 7 * time.Second},
		"beyond the resync":        {time.Second, pending.After(7 * time.Second), 800 * time.Millisecond, time.Second},
		"a watched wait":           {time.Hour, chain.Join(pending.UntilWoken(), chain.WakeAfter(time.Hour)), 48 * time.Minute, 54 * time.Minute},
		"one of two waits watched": {time.Hour, chain.Join(pending.UntilWoken(), pending), 500 * time.Millisecond, 30 * time.Second},
		"stalled":                  {time.Hour, stalled, time.Minute, time.Minute},
		"a conflict":               {time.Hour, apierrors.NewConflict(schema.GroupResource{}, "one", nil), 500 * time.Millisecond, 500 * time.Millisecond},
	} {
		r := newRig(t)
		r.Resync = tc.resync
		delay := r.reconcileWith(tc.result)
		assert.True(t, tc.min <= delay && delay <= tc.max, "%s: %s", name, delay)
	}
}

func TestTheFinalizerComesFirstAndGoesLast(t *testing.T) {
	r := newRig(t)
	var seen []string
	r.step = func(context.Context, *widget) error { seen = r.stored().Finalizers; return nil }
	_, err := r.run(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []string{finalizer}, seen)

	require.NoError(t, r.Client.Delete(t.Context(), r.stored()))
	for _, result := range []error{pending, chain.Halt(pending), stalled, chain.Paused(), errBroken} {
		r.reconcileWith(result)
		require.NotNil(t, r.stored(), "%v", result)
	}
	r.Begin = func(_ context.Context, w *widget) (*widget, error) { return w, chain.WakeAfter(time.Hour) }
	r.reconcileWith(pending)
	require.NotNil(t, r.stored(), "only the resources can say that they have finished deleting")
	r.reconcileWith(nil)
	assert.Nil(t, r.stored())
}

func TestNoResourceRunsIfTheFinalizerCannotBeWritten(t *testing.T) {
	r := newRig(t)
	r.Begin = func(ctx context.Context, w *widget) (*widget, error) {
		changed := r.stored()
		changed.Finalizers = []string{"example.com/other"}
		return w, r.Client.Update(ctx, changed)
	}
	assert.Equal(t, 500*time.Millisecond, r.reconcileWith(stalled))
	assert.Equal(t, []string{"example.com/other"}, r.stored().Finalizers)
	assert.Zero(t, r.patches)
}

func TestAReleaseLetsGoWithAWarning(t *testing.T) {
	r := newRig(t)
	r.reconcileWith(pending)
	require.NoError(t, r.Client.Delete(t.Context(), r.stored()))
	r.reconcileWith(chain.Release("Left", "it stays"))
	assert.Nil(t, r.stored())
	assert.Equal(t, []string{"Warning Left it stays"}, r.announced())
}

func TestBeginCanEndAReconcile(t *testing.T) {
	for result, patches := range map[error]int{chain.ErrNotOurs: 0, stalled: 1} {
		r := newRig(t)
		r.Begin = func(_ context.Context, w *widget) (*widget, error) { return w, result }
		r.reconcileWith(nil)
		assert.Empty(t, r.stored().Finalizers)
		assert.Equal(t, patches, r.patches)
	}
}

func TestAPauseKeepsTheStatus(t *testing.T) {
	r := newRig(t)
	r.reconcileWith(nil)
	r.Report = func(w, _ *widget, _ chain.Outcome) { w.Status.ExpectedPods = 0 }
	r.reconcileWith(chain.Paused())
	assert.Equal(t, []string{"Ready", "Paused"}, r.holding())
	assert.EqualValues(t, 3, r.stored().Status.ExpectedPods)
	r.reconcileWith(nil)
	assert.Equal(t, []string{"Ready"}, r.holding())
}

func TestShutdownIsNoFaultButATimeoutIs(t *testing.T) {
	r := newRig(t)
	ctx, cancel := context.WithCancel(t.Context())
	r.step = func(ctx context.Context, _ *widget) error { cancel(); return ctx.Err() }
	_, err := r.run(ctx)
	require.NoError(t, err)
	assert.Zero(t, r.patches)

	late, stop := context.WithTimeout(t.Context(), 0)
	defer stop()
	_, err = r.run(late)
	assert.ErrorIs(t, err, context.DeadlineExceeded, "or the object would never be reconciled again")
}

func TestLongMessagesAreCutToWhatTheAPITakes(t *testing.T) {
	r := newRig(t)
	r.reconcileWith(chain.Stalled("Long", "%s", strings.Repeat("é", 20000)))
	message := meta.FindStatusCondition(r.stored().Status.Conditions, chain.ConditionReady).Message
	assert.LessOrEqual(t, len(message), 10240)
	note := strings.TrimPrefix(<-r.events, "Warning Long ")
	assert.LessOrEqual(t, len(note), 1024)
	assert.True(t, utf8.ValidString(note))
}

func TestAPostponedReconcileReportsNothingAndGivesWay(t *testing.T) {
	r := newRig(t)
	r.reconcileWith(nil)
	r.step = func(context.Context, *widget) error { return chain.Join(pending, chain.Postpone(3*time.Second)) }
	result, err := r.Reconcile(t.Context(), reconcile.Request{NamespacedName: key})
	require.NoError(t, err)
	assert.Equal(t, 3*time.Second, result.RequeueAfter)
	assert.Negative(t, *result.Priority)
	assert.Equal(t, []string{chain.ConditionReady}, r.holding())
	assert.Equal(t, 1, r.patches)
}

func TestAWatchCanReplaceTheResyncButNotAWakeUp(t *testing.T) {
	r := newRig(t)
	r.Watch = func(_, _ *widget, _ chain.Outcome) time.Duration { return 100 * time.Hour }
	assert.GreaterOrEqual(t, r.reconcileWith(nil), 80*time.Hour)
	assert.Equal(t, 2*time.Hour, r.reconcileWith(chain.WakeAfter(2*time.Hour)))
}

func TestOnlyTheProgressOfAWaitHasToTakeTurns(t *testing.T) {
	r := newRig(t)
	r.Progress = rate.NewLimiter(0, 1)
	for _, thing := range []string{"first", "second", "third"} {
		r.reconcileWith(chain.Pending("Waiting", "for the %s", thing).UntilWoken())
	}
	assert.Equal(t, "for the second", r.stored().Status.Conditions[0].Message)
	r.Watch = func(_, _ *widget, _ chain.Outcome) time.Duration { return 100 * time.Hour }
	assert.LessOrEqual(t, r.reconcileWith(pending.UntilWoken()), r.Resync)
	r.reconcileWith(stalled)
	assert.Equal(t, []string{chain.ConditionStalled}, r.holding())
}
