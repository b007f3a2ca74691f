package world

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// patience is no measure of speed: it only keeps a broken test from hanging.
// PATIENCE, such as 30s, shortens it while you work on one.
var patience = func() time.Duration {
	given, _ := time.ParseDuration(os.Getenv("PATIENCE"))
	return cmp.Or(given, 3*time.Minute)
}()

// Await waits until check returns nil, and fails the test with its last error if it never does.
func (w *World) Await(check func() error) {
	w.T.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(150 * time.Millisecond) {
		if w.failed.Load() {
			w.T.FailNow()
		}
		// A sweep crashes the operator dozens of times in one wait, but at each write only once.
		if w.restartIfCrashed() && w.Intercept != nil {
			deadline = time.Now().Add(patience)
		}
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			w.T.Fatalf("gave up waiting: %v", err)
		}
	}
}

// Fail fails the test from any goroutine, and ends its next wait.
func (w *World) Fail(err error) {
	w.T.Error(err)
	w.failed.Store(true)
}

// Unless returns an error that says what is awaited, unless it has come.
func Unless(come bool, format string, args ...any) error {
	if come {
		return nil
	}
	return fmt.Errorf(format, args...)
}

// Condition returns a condition of obj as last read, in either of Cluster API's forms. A missing one is zero.
func Condition(obj client.Object, conditionType string) metav1.Condition {
	var common struct {
		Status struct {
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}
	tree, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(tree, &common)
	if c := meta.FindStatusCondition(common.Status.Conditions, conditionType); c != nil {
		return *c
	}
	return metav1.Condition{}
}

// AwaitCondition waits until a condition of obj, about its present spec, has the reason, and returns its message.
func (w *World) AwaitCondition(obj client.Object, conditionType, reason string) string {
	w.T.Helper()
	var c metav1.Condition
	w.Await(func() error {
		if err := w.Refresh(obj); err != nil {
			return err
		}
		c = Condition(obj, conditionType)
		current := c.ObservedGeneration == 0 || c.ObservedGeneration == obj.GetGeneration()
		ready := Condition(obj, "Ready")
		return Unless(current && c.Reason == reason, "%T %s is not %s with the reason %s, but %s: %s",
			obj, obj.GetName(), conditionType, reason, ready.Reason, ready.Message)
	})
	return c.Message
}

// AwaitReady waits until the objects are Ready.
func (w *World) AwaitReady(objects ...client.Object) {
	w.T.Helper()
	for _, obj := range objects {
		w.AwaitCondition(obj, "Ready", "Ready")
	}
}

// AwaitStalled waits until obj is stalled for the reason and has an event that says so, and returns the message.
func (w *World) AwaitStalled(obj client.Object, reason string) string {
	w.T.Helper()
	message := w.AwaitCondition(obj, "Stalled", reason)
	w.AwaitEvent(obj, reason)
	return message
}

// Events returns the events about obj.
func (w *World) Events(obj client.Object) []eventsv1.Event {
	w.T.Helper()
	var events eventsv1.EventList
	w.Await(func() error { return w.Kube.List(w.T.Context(), &events) })
	return slices.DeleteFunc(events.Items, func(e eventsv1.Event) bool { return e.Regarding.UID != obj.GetUID() })
}

// AwaitEvent waits for an event about obj, and returns its note.
func (w *World) AwaitEvent(obj client.Object, reason string) (note string) {
	w.T.Helper()
	w.Await(func() error {
		for _, e := range w.Events(obj) {
			if e.Reason == reason {
				note = e.Note
				return nil
			}
		}
		return fmt.Errorf("%s has no event %s", obj.GetName(), reason)
	})
	return note
}

// AwaitGone waits until the objects no longer exist.
func (w *World) AwaitGone(objects ...client.Object) {
	w.T.Helper()
	for _, obj := range objects {
		w.Await(func() error {
			if err := w.Refresh(obj); !apierrors.IsNotFound(err) {
				return errors.Join(err, fmt.Errorf("%T %s still exists: %s", obj, obj.GetName(), Condition(obj, "Ready").Message))
			}
			return nil
		})
	}
}
