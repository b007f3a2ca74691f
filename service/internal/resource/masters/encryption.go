package masters

import (
	"cmp"
	"context"
	"maps"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"k8s.io/utils/ptr"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/vm"
)

// encryptedTag is on an etcd disk whose manifest named an encryption set, as opposed to one that someone else has given one.
const encryptedTag = model.TagPrefix + "encryption-set"

// checkEtcdEncryption returns a stall if the spec asks for another key than an etcd disk has. The disk's
// other settings apply to new disks only, but a user must not believe that data is encrypted with a key when it is not.
func (in *input) checkEtcdEncryption() error {
	wanted := in.spec.EtcdDisk.EncryptionSet
	for _, m := range in.seen.where(hasDisk) {
		has := model.IDOf(ptr.Deref(m.encryption, armcompute.Encryption{}).DiskEncryptionSetID)
		if !has.Equal(wanted) && (wanted != "" || m.disk.Tag(encryptedTag) != "") {
			return chain.Stalled(reason.UnsupportedChange, "dataDisks: %s is encrypted with %s, and an etcd disk keeps its diskEncryptionSet for life: "+
				"change that field back at lun 0. To get another key, rotate it in the encryption set, or make a new cluster", m.EtcdDisk.Describe(), cmp.Or(string(has), "Azure's own key"))
		}
	}
	return nil
}

// newEtcdDisk returns an etcd disk, as vm.Spec.EtcdDisk does, with its tags.
func (b *builder) newEtcdDisk(ctx context.Context, zone string, snapshot model.ID, addresses vm.Addresses) (*armcompute.Disk, model.Tags, error) {
	// Once the disks had different keys, no spec would match them all.
	if err := b.in.checkEtcdEncryption(); err != nil {
		return nil, nil, err
	}
	tags := addresses.Tags()
	maps.Copy(tags, b.in.spec.Tags)
	var set azure.EncryptionSet
	if id := b.in.spec.EtcdDisk.EncryptionSet; id != "" {
		var err error
		if set, err = b.scope.Azure.EncryptionSet(ctx, id); err != nil && !azure.IsRefused(err) {
			return nil, nil, err
		}
		tags[encryptedTag] = id.Name()
	}
	return b.spec.EtcdDisk(b.in.spec.EtcdDisk, zone, snapshot, set.Properties.EncryptionType), tags, nil
}
