package model

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// PoolAnnotation holds an AzureMachinePool's PoolRecord.
const PoolAnnotation = Prefix + "pool"

// PoolRecord is what the operator knows of a pool and cannot observe again.
type PoolRecord struct {
	// Machines are those seen so far, by Worker key, until they and their nodes are gone.
	Machines map[string]MachineRecord `json:"machines,omitempty"`
	// Size is the number of machines that the pool was last scaled to. Any more came with a roll.
	Size    int     `json:"size,omitempty"`
	Repairs Repairs `json:"repairs,omitzero"`

	// Model is the Hash of a Uniform set's model when its machines were last listed.
	Model string `json:"model,omitempty"`
	// Added is how many machines the operator had by then added to an autoscaled set.
	Added int `json:"added,omitempty"`
	// Surplus is how many more of them it has added than it has taken away.
	Surplus int `json:"surplus,omitempty"`

	VMOs []VMO `json:"vmos,omitempty"`
	// Serial is the highest number that a Flexible pool's VM has had.
	Serial int64 `json:"serial,omitempty"`
}

// MachineRecord is what the operator knows of one machine.
type MachineRecord struct {
	// Hash is that of the model from which a Uniform set made the machine.
	Hash string `json:"hash,omitempty"`
	// Unready is since when the machine has been seen without a Ready node.
	Unready  time.Time `json:"unready,omitzero"`
	Deletion Deletion  `json:"leaving,omitzero"`
}

// Deletion is the decision that a machine goes. The zero Deletion means that it stays.
type Deletion struct {
	Cause Cause     `json:"cause"`
	Since time.Time `json:"since"`
	// Final is set before Azure is asked to delete the machine, and rules out a change of mind.
	Final bool `json:"final,omitempty"`
}

// Cause is why a machine goes.
type Cause string

// The causes.
const (
	ScaledIn  Cause = "ScaledIn"
	Outdated  Cause = "Outdated"
	Unhealthy Cause = "Unhealthy"
	Evicted   Cause = "Evicted"
	// Deleted means that someone deleted the Machine.
	Deleted Cause = "Deleted"
)

// Repairs counts those that have come in close succession.
type Repairs struct {
	Count int       `json:"count"`
	Last  time.Time `json:"last"`
}

// VMO is a Flexible scale set without a VM profile, which a pool's VMs join.
type VMO struct {
	Pool string `json:"pool"`
	Name string `json:"name"`
	ID   ID     `json:"id"`
}

// PoolRecordOf returns a copy of an AzureMachinePool's record. Its error is an *InvalidError.
func PoolRecordOf(obj metav1.Object) (PoolRecord, error) {
	var record PoolRecord
	err := ReadAnnotation(obj, PoolAnnotation, &record)
	if record.Machines == nil {
		record.Machines = map[string]MachineRecord{}
	}
	return record, err
}
