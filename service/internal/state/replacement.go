package state

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// Replacement is one master that is to go. Its VM is recreated around its NIC and etcd disk, unless it has a
// successor or is one too many: then the Replacement ends in a Removal.
type Replacement struct {
	Index int `json:"index"`
	// VMID tells the VM that must go from the next of that name.
	VMID    string      `json:"vmID,omitempty"`
	Started metav1.Time `json:"started"`
	Cause   model.Cause `json:"cause"`
	// Cancelled says that the VM stays after all, and only has to be uncordoned.
	Cancelled bool   `json:"cancelled,omitempty"`
	Surge     *Surge `json:"surge,omitempty"`
}

// Surge is the successor that joins before a master leaves.
type Surge struct {
	Index int `json:"index"`
	// Since is when it was asked for. It is zero until the cluster is prepared for it.
	Since metav1.Time `json:"since,omitzero"`
	// Healthy is when it was first seen to serve, as a member of etcd.
	Healthy metav1.Time `json:"healthy,omitzero"`
	// EtcdTag takes the place of the spec's etcd, if that needs an upgrade to this patch release first.
	EtcdTag string `json:"etcdTag,omitempty"`
}

// Removal is a master that leaves etcd, and is then deleted with its disk. It is not taken back.
type Removal struct {
	Index int         `json:"index"`
	Since metav1.Time `json:"since"`
	// Successor says that it is one that was given up. Any other master has been drained, and has a snapshot.
	Successor bool `json:"successor,omitempty"`
	// MemberRemoved says that etcd no longer counts on it.
	MemberRemoved bool `json:"memberRemoved,omitempty"`
	// Repairs counts the VMs that were recreated to give etcd the quorum that the removal needs.
	Repairs int `json:"repairs,omitempty"`
}

// FailedSurge is the last successor that did not come up.
type FailedSurge struct {
	// Hash is that of the spec, and Count how many successors of it have failed in a row.
	Hash  string      `json:"hash"`
	Count int         `json:"count"`
	At    metav1.Time `json:"at"`
	// Message says what was seen of the successor.
	Message string `json:"message"`
	// NoRoom says that Azure had no quota or no address for it.
	NoRoom bool `json:"noRoom,omitempty"`
}
