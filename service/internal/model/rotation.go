package model

import (
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// RotateAfterAnnotation on a Cluster holds a time. Once that has passed, authorities that are older are replaced.
const RotateAfterAnnotation = Prefix + "rotate-after"

// RotationStepAnnotation is set by the operator, and holds a RotationStep: on an authority's Secret
// the one that its data is at, and on a group of workers the one that all its machines have.
const RotationStepAnnotation = Prefix + "rotation-step"

// RotationStep counts the phases of all rotations that a cluster's authorities have begun. Each needs new machines.
// Those of one step work with those of the next, and with no later ones.
type RotationStep int

// RotationPhase is one of the three steps of a rotation.
type RotationPhase string

// The phases, in their order.
const (
	TrustBoth   RotationPhase = "TrustBoth"
	SignWithNew RotationPhase = "SignWithNew"
	DropOld     RotationPhase = "DropOld"
)

// Phase is DropOld also between rotations.
func (s RotationStep) Phase() RotationPhase {
	return [...]RotationPhase{DropOld, TrustBoth, SignWithNew}[s%3]
}

// RotationStepOf reads an object's RotationStepAnnotation.
func RotationStepOf(obj metav1.Object) RotationStep {
	step, _ := strconv.ParseUint(obj.GetAnnotations()[RotationStepAnnotation], 10, 31)
	return RotationStep(step)
}

// Annotate sets an object's RotationStepAnnotation. Before the first rotation there is none.
func (s RotationStep) Annotate(obj metav1.Object) {
	if s > 0 {
		Annotate(obj, RotationStepAnnotation, strconv.Itoa(int(s)))
	}
}

// RotateAfterOf reads a Cluster's annotation. Its error is an *InvalidError.
func RotateAfterOf(cluster metav1.Object) (time.Time, error) {
	var p validator
	t := p.time(cluster, RotateAfterAnnotation)
	return t, p.err()
}
