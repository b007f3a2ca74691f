package state

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// Etcd says which minor versions of etcd have had the masters' disks.
type Etcd struct {
	// Minor is the one that all masters ran when they were last healthy together. The other fields are of an upgrade to the next.
	Minor model.EtcdMinor `json:"minor,omitempty"`
	// Upgraded holds the index of each master whose disk a VM with the next minor version has had.
	Upgraded []int `json:"upgraded,omitempty"`
	// Snapshot is the time in the name of a lone member's snapshot, which was taken between its two VMs.
	Snapshot metav1.Time `json:"snapshot,omitzero"`
	// Served says that a lone member's API has answered, or written, since.
	Served bool        `json:"served,omitempty"`
	Revert *EtcdRevert `json:"revert,omitempty"`
}

// EtcdRevert is the decision to replace a master's disk, for going back to the older etcd. It is not taken back.
type EtcdRevert struct {
	Index int `json:"index"`
	// Source is the snapshot that the new disk is made from. Without one, the master joins the others with an empty disk.
	Source model.ID `json:"source,omitempty"`
	// DiskDeleted tells the disk that must go from its successor.
	DiskDeleted bool `json:"diskDeleted,omitempty"`
}

func (e Etcd) validate() error {
	indexes := slices.Clone(e.Upgraded)
	if e.Revert != nil {
		indexes = append(indexes, e.Revert.Index)
	}
	for _, i := range indexes {
		if i < 0 || i >= model.MasterIndexes {
			return fmt.Errorf("masters.etcd: there is no master %d", i)
		}
	}
	return nil
}
