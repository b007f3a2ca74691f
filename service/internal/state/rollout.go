package state

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// Rollout is what a RolloutPolicy needs to know of masters or of a group of workers.
type Rollout struct {
	// Version is the oldest that a machine has, or empty without machines.
	Version string `json:"version,omitempty"`
	// Values are the digests of the settings that all machines have. There are none while a change is pending.
	Values []string `json:"values,omitempty"`
	// Spec is a digest of the spec that asks for the Pending changes.
	Spec string `json:"spec,omitempty"`
	// Pending are the changes that some machine lacks, and Done the last of each setting that all have got.
	Pending []Change `json:"pending,omitempty"`
	Done    []Change `json:"done,omitempty"`
	// Exempt says that the Pending changes need no admission.
	Exempt bool `json:"exempt,omitempty"`
}

// Change is a new value of one setting.
type Change struct {
	model.Difference

	// Masters is false for a change of workers.
	Masters bool `json:"masters,omitempty"`
	// At is when a pending change was first seen, and when one that is done was finished.
	At time.Time `json:"at"`
	// Revert says that it goes back to the value before the last change.
	Revert bool `json:"revert,omitempty"`
	// Admitted says that it may be made. That lasts if the policy loses its status.
	Admitted bool `json:"admitted,omitempty"`
}

// Waits reports whether a pending change needs an admission that it has not had.
func (c Change) Waits() bool { return !c.Revert && !c.Admitted }

func (r *Rollout) mirror(obj metav1.Object) {
	if r == nil {
		model.Annotate(obj, model.RolloutAnnotation, "")
	} else {
		model.WriteAnnotation(obj, model.RolloutAnnotation, r)
	}
}
