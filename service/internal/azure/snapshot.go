package azure

import (
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"k8s.io/utils/ptr"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// IncrementalSnapshot returns a snapshot of a disk. It has Azure's own key unless it is given the disk's CustomerEncryption.
func IncrementalSnapshot(disk model.ID, encryption *armcompute.Encryption) armcompute.Snapshot {
	return armcompute.Snapshot{Properties: &armcompute.SnapshotProperties{
		CreationData: &armcompute.CreationData{CreateOption: new(armcompute.DiskCreateOptionCopy), SourceResourceID: disk.Ptr()},
		Incremental:  new(true),
		Encryption:   encryption,
	}}
}

// CustomerEncryption returns a disk's encryption if that has a disk encryption set, and else nil.
func CustomerEncryption(disk *armcompute.Disk) *armcompute.Encryption {
	if e := ptr.Deref(disk.Properties, armcompute.DiskProperties{}).Encryption; e != nil && e.DiskEncryptionSetID != nil {
		return e
	}
	return nil
}

// SnapshotComplete reports whether a disk can be made from the snapshot.
func SnapshotComplete(s *armcompute.Snapshot) bool {
	return ptr.Deref(s.Properties.ProvisioningState, "") == "Succeeded" && ptr.Deref(s.Properties.CompletionPercent, 100) >= 100
}
