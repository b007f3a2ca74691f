package state

import (
	"errors"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// NodeGroup is the state of a group of workers. That of each machine is on its Machine.
type NodeGroup struct {
	// Size is the number of machines that the group was last scaled to. Any more came with a rollout.
	Size    int     `json:"size,omitempty"`
	Repairs Repairs `json:"repairs,omitzero"`
	// RollingOut holds the object's UID while its Machines record something that cannot be observed
	// again. A copy from a backup has another UID, and so knows to wait for its Machines.
	RollingOut types.UID `json:"rollingOut,omitempty"`

	// Authorities is the last step of a rotation that all its machines have had.
	Authorities model.RotationStep `json:"authorities,omitempty"`

	// Model is the hash of a Uniform set's model when its instances were last listed.
	Model string `json:"model,omitempty"`
	// Added is how many machines the operator had by then added to an autoscaled set.
	Added int `json:"added,omitempty"`
	// Surplus is how many more of them it has added than it has deleted.
	Surplus int `json:"surplus,omitempty"`
	// Attached is what the operator has added to that model, and so may remove. It is nil in the record of an earlier release.
	Attached *model.Attached `json:"attached,omitempty"`

	// VMOs are the Flexible scale sets, without a VM profile, that the group's VMs join.
	VMOs []model.ID `json:"vmoIDs,omitempty"`
	// Serial is the highest number that a Flexible group's VM has had.
	Serial int64 `json:"serial,omitempty"`

	// Pending holds, by VMKey, what has yet to be written to Machines: deletions that were decided
	// together with Surplus and Repairs, and what format 1 knew of each machine.
	// Once the group is deleted, it holds how far each machine's drain has come.
	Pending map[string]Machine `json:"pending,omitempty"`
	Drain   Drain              `json:"drain,omitzero"`
}

// Drain is that of all the nodes of a deleted group.
type Drain struct {
	Began time.Time `json:"began"`
	// Ended is set before Azure is asked to delete the VMs.
	Ended time.Time `json:"ended,omitzero"`
	// Unanswered says that it ended while the cluster's API did not answer.
	Unanswered bool `json:"unanswered,omitempty"`
}

// VMKey returns the end of a VM's ID, which its node's system UUID shares.
func VMKey(uuid string) string {
	return strings.ToLower(uuid[strings.LastIndexByte(uuid, '-')+1:])
}

// Repairs counts those that have come in close succession.
type Repairs struct {
	Count int       `json:"count"`
	Last  time.Time `json:"last"`
}

func (g NodeGroup) validate() error {
	var errs []error
	if g.Size < 0 || g.Serial < 0 || g.Authorities < 0 || g.Repairs.Count < 0 {
		errs = append(errs, errors.New("nodeGroup has a negative count"))
	}
	for _, m := range g.Pending {
		errs = append(errs, m.Validate())
	}
	return errors.Join(errs...)
}
