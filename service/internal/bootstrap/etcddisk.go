package bootstrap

import (
	_ "embed"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	"github.com/azure-operator/azure-operator/service/internal/bootstrap/internal/shell"
)

const (
	etcdDevice     = scsiLinks + "0"
	etcdLabel      = "etcd_disk"
	etcdFilesystem = "ext4"
	etcdMount      = shell.EtcdMount

	// After a reboot without the disk, the kubelet would create the data
	// folder on the OS disk and start an empty etcd in it.
	etcdGuardPath = "/etc/systemd/system/kubelet.service.d/20-etcd-disk.conf"
	etcdGuard     = "[Unit]\nRequiresMountsFor=" + etcdMount + "\n"

	erases    = "this would erase the etcd disk whenever a master is re-created"
	ambiguous = "this name may turn out to be the etcd disk's: name a data disk by its LUN, as in " + scsiLinks + "1"
)

// EtcdDataDir is where a master keeps etcd's data, on its etcd disk.
const EtcdDataDir = etcdMount + "/etcd"

//go:embed scripts/etcddisk.sh
var etcdDiskScript string

// ambiguousDevice matches the names that do not tell whether they are the etcd disk's.
var ambiguousDevice = regexp.MustCompile(`^(/dev/)?(sd|nvme)|^/dev/disk/by-(id|path|diskseq)/|[=/]` + etcdLabel + `$`)

// withEtcdDisk adds to spec whichever steps of preparing the etcd disk it lacks.
func withEtcdDisk(spec bootstrapv1.KubeadmConfigSpec) bootstrapv1.KubeadmConfigSpec {
	spec = *spec.DeepCopy()
	disks := &spec.DiskSetup
	if !slices.ContainsFunc(disks.Partitions, partitionsEtcdDisk) {
		disks.Partitions = append(disks.Partitions, bootstrapv1.Partition{
			Device: etcdDevice, TableType: "gpt", Layout: ptr.To(true), Overwrite: ptr.To(false),
		})
	}
	if !slices.ContainsFunc(disks.Filesystems, formatsEtcdDisk) {
		disks.Filesystems = append(disks.Filesystems, bootstrapv1.Filesystem{
			Device: etcdDevice, Filesystem: etcdFilesystem, Label: etcdLabel, Overwrite: ptr.To(false),
			ExtraOpts: []string{"-E", "lazy_itable_init=1,lazy_journal_init=1"},
		})
	}
	if !slices.ContainsFunc(spec.Mounts, atEtcdMount) {
		spec.Mounts = append(spec.Mounts, bootstrapv1.MountPoints{"LABEL=" + etcdLabel, etcdMount})
	}
	return spec
}

// guardEtcdDisk keeps the etcd disk from whatever could take its data for none. cloud-init would format a partition
// whose superblock is damaged. Ignition would also erase a disk of another layout, and cannot find one on NVMe in every image.
func (m Master) guardEtcdDisk(described *machine) {
	disks, holdsData := &described.disks, m.HoldsData || m.Restore != ""
	if m.Ignition {
		filesystem := disks.Filesystems[slices.IndexFunc(disks.Filesystems, formatsEtcdDisk)]
		described.etcdDisk = mountEtcdDisk(!holdsData, filesystem.ExtraOpts)
	}
	if m.Ignition || holdsData {
		disks.Partitions = slices.DeleteFunc(disks.Partitions, partitionsEtcdDisk)
		disks.Filesystems = slices.DeleteFunc(disks.Filesystems, formatsEtcdDisk)
	}
}

// mountEtcdDisk returns the part of a script that waits until the etcd disk is mounted.
func mountEtcdDisk(mayFormat bool, mkfsFlags []string) string {
	return lines([]string{
		shell.Assign("ETCD_DEVICE", etcdDevice),
		shell.Assign("ETCD_LABEL", etcdLabel),
		shell.Assign("ETCD_MOUNT", etcdMount),
		shell.Assign("MAY_FORMAT", strconv.FormatBool(mayFormat)),
		shell.AssignList("MKFS_FLAGS", mkfsFlags),
	}) + etcdDiskScript
}

// validateEtcdDisk refuses whatever could format a disk that holds data, or
// put etcd's data elsewhere.
func validateEtcdDisk(spec bootstrapv1.KubeadmConfigSpec, ignition bool) field.ErrorList {
	var errs field.ErrorList
	for i, p := range spec.DiskSetup.Partitions {
		if err := validatePartition(field.NewPath("diskSetup", "partitions").Index(i), p, ignition); err != nil {
			errs = append(errs, err)
		}
	}
	for i, f := range spec.DiskSetup.Filesystems {
		if err := validateFilesystem(field.NewPath("diskSetup", "filesystems").Index(i), f, ignition); err != nil {
			errs = append(errs, err)
		}
	}
	for i, m := range spec.Mounts {
		if len(m) > 1 && within(m[1], etcdMount) && (m[0] != "LABEL="+etcdLabel || !atEtcdMount(m)) {
			errs = append(errs, field.Forbidden(field.NewPath("mounts").Index(i), "only LABEL="+etcdLabel+" may be mounted at "+etcdMount+", and nothing below it"))
		}
	}
	return errs
}

func validatePartition(at *field.Path, p bootstrapv1.Partition, ignition bool) *field.Error {
	switch overwrite := ptr.Deref(p.Overwrite, false); {
	case partitionsEtcdDisk(p) && overwrite:
		return field.Forbidden(at.Child("overwrite"), erases)
	case partitionsEtcdDisk(p) && !strings.HasPrefix(path.Clean(p.Device), etcdDevice):
		return field.Invalid(at.Child("device"), p.Device, "write "+etcdDevice+", which is the etcd disk on SCSI and on NVMe")
	case mayBeEtcdDisk(p.Device) && (overwrite || ignition):
		return field.Invalid(at.Child("device"), p.Device, ambiguous)
	}
	return nil
}

func validateEtcdFilesystem(at *field.Path, f bootstrapv1.Filesystem) *field.Error {
	switch {
	case ptr.Deref(f.Overwrite, false):
		return field.Forbidden(at.Child("overwrite"), erases)
	case f.ReplaceFS != "":
		return field.Forbidden(at.Child("replaceFS"), erases)
	case !takesFreeSpace(f):
		// With "none", cloud-init formats without looking.
		return field.NotSupported(at.Child("partition"), f.Partition, []string{"auto", "any"})
	case f.Device != etcdDevice || f.Label != etcdLabel || f.Filesystem != etcdFilesystem:
		return field.Forbidden(at, "the etcd disk is "+etcdDevice+", with filesystem "+etcdFilesystem+" and label "+etcdLabel)
	}
	return nil
}

func validateFilesystem(at *field.Path, f bootstrapv1.Filesystem, ignition bool) *field.Error {
	switch mayErase := ignition || ptr.Deref(f.Overwrite, false) || f.ReplaceFS == etcdFilesystem || !takesFreeSpace(f); {
	case formatsEtcdDisk(f):
		return validateEtcdFilesystem(at, f)
	case f.Label == etcdLabel:
		return field.Forbidden(at.Child("label"), "this label belongs to the disk at "+etcdDevice)
	case mayBeEtcdDisk(f.Device) && mayErase:
		return field.Invalid(at.Child("device"), f.Device, ambiguous)
	}
	return nil
}

func takesFreeSpace(f bootstrapv1.Filesystem) bool {
	return slices.Contains([]string{"", "auto", "any"}, f.Partition)
}

func partitionsEtcdDisk(p bootstrapv1.Partition) bool { return onEtcdDisk(p.Device) }
func formatsEtcdDisk(f bootstrapv1.Filesystem) bool   { return onEtcdDisk(f.Device) }

func onEtcdDisk(device string) bool {
	return strings.HasPrefix(path.Clean(device), etcdDevice) || strings.HasPrefix(path.Clean(device), lunLinks+"0")
}

func mayBeEtcdDisk(device string) bool { return ambiguousDevice.MatchString(path.Clean(device)) }

func atEtcdMount(m bootstrapv1.MountPoints) bool {
	return len(m) > 1 && path.Clean(m[1]) == etcdMount
}

// within reports whether a path is the folder, or below it.
func within(name, dir string) bool {
	return strings.HasPrefix(path.Clean(name)+"/", path.Clean(dir)+"/")
}
