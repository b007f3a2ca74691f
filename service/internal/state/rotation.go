package state

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// RotationAnnotation holds a Rotation. It is on the Secret <cluster>-ca, so that no backup has the keys without it.
const RotationAnnotation = model.Prefix + "rotation"

// Rotation is how far a cluster's authorities are replaced. It is zero if they never were.
type Rotation struct {
	// Requested is the value of model.RotateAfterAnnotation that began the last one.
	Requested time.Time `json:"requested"`
	// Step is the masters'. Workers is the workers', which follows once all masters have theirs.
	Step    model.RotationStep `json:"step"`
	Workers model.RotationStep `json:"workers"`
	// UnderWay ends when all machines have the last step.
	UnderWay bool `json:"underWay,omitempty"`
}

// Validate implements Value.
func (r Rotation) Validate() error {
	if r.Workers < 0 || (r.Workers != r.Step && r.Workers != r.Step-1) {
		return fmt.Errorf("the workers cannot be at step %d while the masters are at %d", r.Workers, r.Step)
	}
	return nil
}

// RotationOf returns the record on the Secret of a cluster's CA.
func RotationOf(ca metav1.Object) (Document[Rotation], error) {
	text, ok := ca.GetAnnotations()[RotationAnnotation]
	if !ok {
		return Document[Rotation]{}, nil
	}
	document, err := Parse[Rotation]([]byte(text))
	if err != nil {
		return document, chain.Stalled(reason.StateUnreadable,
			"the annotation %s of the Secret %s cannot be read (%v): restore it from a backup, or run the release that wrote it", RotationAnnotation, ca.GetName(), err)
	}
	return document, nil
}
