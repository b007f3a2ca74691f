package state

import (
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// MachineAnnotation holds a Machine's record. No manifest overwrites it, since the operator creates Machines.
const MachineAnnotation = model.Prefix + "machine"

// Machine is the state of one VM.
type Machine struct {
	// Manager is the UID of the object that manages the Machine. After a restore, that object has another.
	Manager types.UID `json:"manager,omitempty"`
	// VMID tells the VM from an earlier one with the same name.
	VMID string `json:"vmID,omitempty"`
	// Hash is that of the spec from which the VM was made.
	Hash string `json:"hash,omitempty"`
	// Size is the VM size that Azure reports.
	Size string `json:"size,omitempty"`
	// PodRanges are those that a worker's node was first given.
	PodRanges string `json:"podRanges,omitempty"`
	// UnreadySince is since when the VM has been seen without a Ready node.
	UnreadySince time.Time `json:"unreadySince,omitzero"`
	Deletion     Deletion  `json:"deletion,omitzero"`

	// Master is zero for a worker.
	Master MasterMachine `json:"master,omitzero"`

	// Labels and Annotations are the keys that came from templates, and go when they leave those.
	Labels      []string `json:"labels,omitempty"`
	Annotations []string `json:"annotations,omitempty"`
}

// Deletion is the decision to delete a VM. The zero Deletion means that it stays.
type Deletion struct {
	Cause model.Cause `json:"cause"`
	Since time.Time   `json:"since"`
	// Final is set before Azure is asked to delete the VM. The deletion can no longer be cancelled.
	Final bool `json:"final,omitempty"`
}

// Validate implements Value. A cause that a later release added is valid.
func (m Machine) Validate() error {
	if d := m.Deletion; d != (Deletion{}) && (d.Cause == "" || d.Since.IsZero()) {
		return errors.New("deletion needs a cause and a time")
	}
	return nil
}

// MachineOf returns a Machine's record, which is zero if the annotation has been removed.
func MachineOf(obj metav1.Object) (Document[Machine], error) {
	text, ok := obj.GetAnnotations()[MachineAnnotation]
	if !ok {
		return Document[Machine]{}, nil
	}
	document, err := Parse[Machine]([]byte(text))
	if err != nil {
		return Document[Machine]{}, chain.Stalled(reason.StateUnreadable,
			"the annotation %s of the Machine %s cannot be read (%v): run the release that wrote it, or remove it", MachineAnnotation, obj.GetName(), err)
	}
	return document, nil
}
