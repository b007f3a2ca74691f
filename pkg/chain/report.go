package chain

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/mergepatch"
)

// The conditions that a controller keeps. Reconciling and Stalled are present
// only while they hold.
const (
	ConditionReady       = "Ready"
	ConditionReconciling = "Reconciling"
	ConditionStalled     = "Stalled"
	ConditionPaused      = "Paused"
)

// The API server's limits, in bytes.
const (
	maxConditionMessage = 10240
	maxEventNote        = 1024
)

// report patches the object's status, once, and only if it has changed. It returns false if that has to wait.
func (c *Controller[O, T]) report(ctx context.Context, obj O, scope T, outcome Outcome, seen observation) (bool, error) {
	outcome = c.withDetail(scope, outcome)
	before := clone(obj)
	conditions := c.Conditions(obj).GetConditions()
	worthEvent := setConditions(&conditions, outcome, seen.generation)
	if seen.condition != nil && outcome.State != StatePaused {
		meta.SetStatusCondition(&conditions, *seen.condition)
	}
	c.Conditions(obj).SetConditions(conditions)
	if c.Report != nil && outcome.State != StatePaused {
		c.Report(obj, scope, outcome)
		keepPausedSince(c.Conditions(before), c.Conditions(obj))
	}
	if equal(before, obj) {
		return true, nil
	}
	progress := outcome.waits() && sameStatuses(c.Conditions(before).GetConditions(), c.Conditions(obj).GetConditions())
	if progress && c.Progress != nil && !c.Progress.Allow() {
		return false, nil
	}
	if err := c.Client.Status().Patch(ctx, obj, mergepatch.From(before)); err != nil {
		return false, fmt.Errorf("writing status: %w", err)
	}
	if worthEvent {
		c.recordEvent(obj, outcome)
	}
	return true, nil
}

func (c *Controller[O, T]) withDetail(scope T, outcome Outcome) Outcome {
	if c.Detail != nil && (outcome.waits() || outcome.State == StateStalled) {
		if detail := c.Detail(scope); detail != "" {
			outcome.Message += ". " + detail
		}
	}
	return outcome
}

// keepPausedSince lets Report say that an object is paused in part, without a transition in every reconcile.
func keepPausedSince(before, after Conditions) {
	earlier, conditions := before.GetConditions(), after.GetConditions()
	if was, is := meta.FindStatusCondition(earlier, ConditionPaused), meta.FindStatusCondition(conditions, ConditionPaused); was != nil && is != nil && was.Status == is.Status {
		is.LastTransitionTime = was.LastTransitionTime
		after.SetConditions(conditions)
	}
}

func equal[O client.Object](a, b O) bool {
	return reflect.DeepEqual(a, b) || equality.Semantic.DeepEqual(a, b) // The first is quicker.
}

// sameStatuses reports whether the same conditions hold, for the same generation.
func sameStatuses(before, after []metav1.Condition) bool {
	return slices.EqualFunc(before, after, func(a, b metav1.Condition) bool {
		return a.Type == b.Type && a.Status == b.Status && a.ObservedGeneration == b.ObservedGeneration
	})
}

// setConditions records the outcome, and reports whether it is worth an event.
func setConditions(conditions *[]metav1.Condition, o Outcome, generation int64) (worthEvent bool) {
	set := func(conditionType string, holds bool, reason, message string) {
		status := metav1.ConditionFalse
		if holds {
			status = metav1.ConditionTrue
		}
		meta.SetStatusCondition(conditions, metav1.Condition{
			Type: conditionType, Status: status, ObservedGeneration: generation,
			Reason: reason, Message: truncate(message, maxConditionMessage),
		})
	}
	setWhile := func(conditionType string, holds bool) {
		if holds {
			set(conditionType, true, o.Reason, o.Message)
		} else {
			meta.RemoveStatusCondition(conditions, conditionType)
		}
	}

	if o.State == StatePaused {
		set(ConditionPaused, true, o.Reason, o.Message)
		return false
	}
	if o.State == StateDone {
		o.Reason = ConditionReady
	}
	was := meta.FindStatusCondition(*conditions, ConditionReady)
	changed := was == nil || was.Reason != o.Reason || was.Message != truncate(o.Message, maxConditionMessage)

	set(ConditionReady, o.State == StateDone, o.Reason, o.Message)
	set(ConditionPaused, false, "NotPaused", "")
	setWhile(ConditionStalled, o.State == StateStalled)
	setWhile(ConditionReconciling, o.State != StateDone && o.State != StateStalled)
	return changed && o.State != StatePending && o.State != StateStopped
}

func (c *Controller[O, T]) recordEvent(obj O, o Outcome) {
	if o.State == StateDone {
		c.Events.Eventf(obj, nil, corev1.EventTypeNormal, ConditionReady, "Reconcile", "everything is as specified")
		return
	}
	c.Events.Eventf(obj, nil, corev1.EventTypeWarning, o.Reason, "Reconcile", "%s", truncate(o.Message, maxEventNote))
}

// ReconcilingFor returns how long an object has been on its way to Ready.
func ReconcilingFor(conditions Conditions) time.Duration {
	if since := meta.FindStatusCondition(conditions.GetConditions(), ConditionReconciling); since != nil {
		return time.Since(since.LastTransitionTime.Time)
	}
	return 0
}

func truncate(s string, limit int) string {
	const ellipsis = "..."
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit-len(ellipsis)], "") + ellipsis
}
