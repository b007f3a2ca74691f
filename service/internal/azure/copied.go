package azure

import (
	"slices"
	"strings"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// createdByTag is on the disks and snapshots that the disk driver makes.
const createdByTag = "k8s-azure-created-by"

// OfVolume reports whether a disk or a snapshot holds a PersistentVolume.
func (r Resource) OfVolume() bool { return r.Tag(createdByTag) != "" }

// Copied reports whether a VM, a disk or a snapshot cannot be one that the operator made, whatever
// its tags say. Backup tools and the portal copy them from the source, and a policy can give a volume those of its group.
func (r Resource) Copied() bool {
	at := func() model.Placement {
		return model.Placement{SubscriptionID: r.ID.SubscriptionID(), ResourceGroup: r.ID.GroupID().Name(), Cluster: r.Tag(clusterTag)}
	}
	switch {
	case r.Adopted():
		return false
	case r.ID.Is(model.VirtualMachines):
		return !model.IsWorkerName(r.Tag(nameTag), r.ID.Root().Name()) && !at().IsMaster(r.ID.Root())
	case r.ID.Is(model.Disks):
		fromAnother := !slices.Contains([]string{"", "Empty", "FromImage"}, r.Properties.CreationData.CreateOption)
		return (fromAnother || r.OfVolume()) && !at().IsEtcdDisk(r.ID)
	case r.ID.Is(model.Snapshots) && r.Tag(kindTag) == model.KindEtcdBackup:
		return !strings.EqualFold(r.ID.Name(), model.BackupSnapshotName(r.Tag(namespaceTag), r.Tag(nameTag)))
	case r.ID.Is(model.Snapshots):
		taken := at().EtcdSnapshotTime(r.ID)
		return taken == "" || taken != r.Tag(model.TakenTag)
	}
	return false
}
