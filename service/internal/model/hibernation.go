package model

import (
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Annotations of a Cluster that say when it is stopped.
const (
	HibernateAnnotation         = Prefix + "hibernate"
	HibernationWindowAnnotation = Prefix + "hibernation-window"
	// RunUntilAnnotation holds a time before which the hibernation window does not stop the cluster.
	RunUntilAnnotation = Prefix + "run-until"
)

// HibernationAnnotation is set by the operator on an AzureMachine, and holds the HibernationPhase.
const HibernationAnnotation = Prefix + "hibernation"

// HibernationPhase is how far a cluster is stopped. It is "" for one that runs, and is stored.
type HibernationPhase string

// The phases, in their order.
const (
	BackingUp       HibernationPhase = "BackingUp"
	RemovingWorkers HibernationPhase = "RemovingWorkers"
	StoppingMasters HibernationPhase = "StoppingMasters"
	Hibernated      HibernationPhase = "Hibernated"
	StartingMasters HibernationPhase = "StartingMasters"
	WaitingForAPI   HibernationPhase = "WaitingForAPI"
)

// HibernationPhaseOf reads an AzureMachine's annotation.
func HibernationPhaseOf(masters metav1.Object) HibernationPhase {
	return HibernationPhase(masters.GetAnnotations()[HibernationAnnotation])
}

// WorkersOff reports whether the cluster is to have no workers.
func (p HibernationPhase) WorkersOff() bool { return p != "" && p != BackingUp }

// MastersOff reports whether the masters are left to hibernation, and are neither asked nor repaired.
func (p HibernationPhase) MastersOff() bool {
	return p == StoppingMasters || p == Hibernated || p == StartingMasters
}

// APIOff reports whether the cluster's API is not expected to answer.
func (p HibernationPhase) APIOff() bool { return p.MastersOff() || p == WaitingForAPI }

// Hibernation says when a cluster is to be stopped. The zero Hibernation is never.
type Hibernation struct {
	Requested bool
	// Window is zero if there is none.
	Window   Window
	RunUntil time.Time
}

// HibernationOf reads a Cluster's annotations. Its error is an *InvalidError.
func HibernationOf(cluster metav1.Object) (Hibernation, error) {
	var p validator
	h := p.hibernation(cluster)
	return h, p.err()
}

func (p *validator) hibernation(cluster metav1.Object) Hibernation {
	return Hibernation{
		Requested: p.switchedOn(cluster.GetAnnotations(), HibernateAnnotation, false),
		Window:    p.window(cluster, HibernationWindowAnnotation),
		RunUntil:  p.time(cluster, RunUntilAnnotation),
	}
}

// WindowCloses returns when the window that is open now ends. It is zero if none is.
func (h Hibernation) WindowCloses(now time.Time) time.Time { return h.Window.closes(now) }

// At reports whether the cluster is to be stopped at that time, and when that may next change, which is zero for never.
func (h Hibernation) At(now time.Time) (stopped bool, until time.Time) {
	switch closes := h.WindowCloses(now); {
	case h.Requested || h.Window == Window{}:
		return h.Requested, time.Time{}
	case h.RunUntil.After(now):
		return false, h.RunUntil
	case !closes.IsZero():
		return true, closes
	}
	return false, h.Window.Opens(now)
}

// time reads an annotation that holds a time. It is zero if there is none.
func (p *validator) time(obj metav1.Object, key string) time.Time {
	text := strings.TrimSpace(obj.GetAnnotations()[key])
	t, err := time.Parse(time.RFC3339, strings.ToUpper(text))
	if text != "" && err != nil {
		p.add(annotationPath.Key(key), "%q is not a time: write one such as 2027-03-01T06:00:00Z", text)
	}
	return t.UTC()
}
