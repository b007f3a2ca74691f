package masters

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// record is what the state machine remembers. It is written before the act that it describes.
type record struct {
	Stage          string `json:"-"`
	ClusterUID     string `json:"-"`
	RunningVersion string `json:"-"`
	// Since is when the state was entered, and Done which of its steps have finished.
	Since metav1.Time `json:"since"`
	Done  []string    `json:"done,omitempty"`

	deploymentRecord

	Unreachable *unreachableVM `json:"silence,omitempty"`
	Replacement *replacement   `json:"replacement,omitempty"`
	Migration   *etcdMigration `json:"move,omitempty"`
	// Restore is the last request for a restore. Each is acted on once.
	Restore *restoreRequest `json:"restore,omitempty"`
	// Finding is why a person must intervene.
	Finding string `json:"finding,omitempty"`
}

type deploymentRecord struct {
	// Checksum is of what the last deployment was made from, and Declared what it was to make.
	Checksum string     `json:"checksum,omitempty"`
	Declared []model.ID `json:"declared,omitempty"`
	// Failures counts the deployments that have failed in a row.
	Failures int `json:"failures,omitempty"`
	// FailedAt is when the failure of the last was first seen.
	FailedAt metav1.Time `json:"failedAt,omitzero"`
}

// unreachableVM is a master's VM that has not been heard from.
type unreachableVM struct {
	VMID  string      `json:"vmID"`
	Since metav1.Time `json:"since"`
}

// replacement is one master's VM being recreated around its NIC and disk.
type replacement struct {
	Index int `json:"index"`
	// VMID tells the VM that must go from its successor.
	VMID    string      `json:"vmID"`
	Started metav1.Time `json:"started"`
	// Repair says that the VM is broken, so that there is nothing to drain.
	Repair bool `json:"repair,omitempty"`
	// Cancelled says that the VM stays after all, and only has to be uncordoned.
	Cancelled bool `json:"cancelled,omitempty"`
}

// etcdMigration is etcd's data on its way to new masters, through a snapshot: a
// migration to another operating system, or a restore.
type etcdMigration struct {
	Started metav1.Time `json:"started"`
	// From is empty if there are no masters to move from.
	From model.OS `json:"from,omitempty"`
	To   model.OS `json:"to"`
	// Restore says that Source was named by the user.
	Restore bool `json:"restore,omitempty"`
	// Source is the snapshot that the first new master starts from, and Revision
	// the last that etcd was seen at before it was taken, if known.
	Source   model.ID `json:"source,omitempty"`
	Revision int64    `json:"revision,omitempty"`
	// FailedSources counts the legacy members that could not be brought up to the last write.
	FailedSources int `json:"donors,omitempty"`
	// Serving says that the first new master has been seen to serve the data, and
	// Joined how many have been seen healthy together.
	Serving    bool `json:"serving,omitempty"`
	Joined     int  `json:"joined,omitempty"`
	RolledBack bool `json:"rolledBack,omitempty"`
}

type restoreRequest struct {
	Snapshot string `json:"snapshot"`
	Refused  bool   `json:"refused,omitempty"`
}
