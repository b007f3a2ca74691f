package model

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
)

// KindEtcdBackup is the kind of one backup.
const KindEtcdBackup = "EtcdBackup"

// Annotations of a Cluster that say how it is backed up.
const (
	BackupScheduleAnnotation = Prefix + "backup-schedule"
	BackupKeepAnnotation     = Prefix + "backup-keep"
	BackupGroupAnnotation    = Prefix + "backup-group"
)

// Tags of a master's VM that its backups get too: the Version, and the EtcdRelease.
const (
	VersionTag = TagPrefix + "version"
	EtcdTag    = TagPrefix + "etcd"
)

// Tags of a backup's snapshot, which say what the masters' record did. They are there for a cluster that is made again.
const (
	ClusterUIDTag = TagPrefix + "cluster-uid"
	DiskDriverTag = TagPrefix + "disk-driver"
)

const (
	defaultKeptBackups = 7
	// Azure allows 500 incremental snapshots of a disk. The operator keeps this many for each BackupTrigger.
	maxKeptBackups = 100
)

// BackupTrigger is why an EtcdBackup was created. Those from users' manifests have none.
type BackupTrigger string

// The triggers.
const (
	Scheduled     BackupTrigger = "scheduled"
	BeforeStop    BackupTrigger = "before-stop"
	BeforeRestore BackupTrigger = "before-restore"
	// Manual is that of the command. Such a backup is never pruned, and is in no manifest.
	Manual BackupTrigger = "manual"
)

const (
	// BackupTriggerLabel holds an EtcdBackup's BackupTrigger.
	BackupTriggerLabel = Prefix + "trigger"
	// RequestedAnnotation holds when the operator created an EtcdBackup. Unlike its creationTimestamp, it survives a restore.
	RequestedAnnotation = Prefix + "requested-at"
)

// Timestamp turns a time into part of a name. Names sort by age.
func Timestamp(t time.Time) string { return t.UTC().Format(timestampLayout) }

// ParseTimestamp is the reverse of Timestamp. It is zero for any other text.
func ParseTimestamp(text string) time.Time {
	t, _ := time.Parse(timestampLayout, text)
	return t
}

const timestampLayout = "20060102-150405"

// BackupName names a cluster's backup for the trigger's occasion.
func (t BackupTrigger) BackupName(cluster string, occasion time.Time) string {
	return cluster + "-" + string(t) + "-" + Timestamp(occasion)
}

// IsBackupName reports whether the name has the form of those that the operator gives to the cluster's backups.
func IsBackupName(cluster, name string) bool {
	return slices.ContainsFunc([]BackupTrigger{Scheduled, BeforeStop, BeforeRestore, Manual}, func(t BackupTrigger) bool {
		rest, ours := strings.CutPrefix(name, cluster+"-"+string(t)+"-")
		return ours && len(rest) <= len(timestampLayout)
	})
}

// Backups says how a cluster is backed up.
type Backups struct {
	// Schedule is zero if it is off. ByDefault says that the user has written none.
	Schedule  Schedule
	ByDefault bool
	Keep      int
	// Group is the resource group in which backups outlive the cluster, if there is one.
	Group string
}

// BackupsOf reads a Cluster's annotations. Its error is an *InvalidError.
func BackupsOf(cluster metav1.Object) (Backups, error) {
	var p validator
	b := p.backups(cluster)
	return b, p.err()
}

func (p *validator) backups(cluster metav1.Object) Backups {
	annotations := cluster.GetAnnotations()
	b := Backups{Keep: defaultKeptBackups}
	b.Group = p.nameOr(annotationPath.Key(BackupGroupAnnotation), annotations[BackupGroupAnnotation], "", nameRule{groupName.pattern, groupName.advice + ", such as etcd-backups"})
	if text := strings.TrimSpace(annotations[BackupKeepAnnotation]); text != "" {
		var err error
		if b.Keep, err = strconv.Atoi(text); err != nil || b.Keep < 1 || b.Keep > maxKeptBackups {
			p.add(annotationPath.Key(BackupKeepAnnotation), "%q is not valid: write a number of backups from 1 to %d, such as \"7\"", text, maxKeptBackups)
		}
	}

	text := annotations[BackupScheduleAnnotation]
	err := errors.New("is not a schedule")
	switch words := strings.Fields(text); {
	case len(words) == 0:
		// Clusters are spread over the day by their names.
		digest := sha256.Sum256([]byte(objectKey(cluster)))
		minute := binary.BigEndian.Uint32(digest[:]) % (24 * 60)
		b.Schedule, b.ByDefault, err = Schedule(fmt.Sprintf("CRON_TZ=UTC %d %d * * *", minute%60, minute/60)), true, nil
	// YAML 1.1 reads off as false, and some tools write that back.
	case len(words) == 1 && (strings.EqualFold(words[0], "off") || strings.EqualFold(words[0], "false")):
		err = nil
	case len(words) == cronFields || len(words) == cronFields+1:
		b.Schedule, err = parseSchedule(words[:cronFields], append(words, "UTC")[cronFields])
	}
	if err != nil {
		p.add(annotationPath.Key(BackupScheduleAnnotation),
			`%q %v: write five cron fields and optionally a time zone, such as "30 3 * * *" or "0 */6 * * * Europe/Berlin", or "off"`, text, err)
	}
	return b
}

// CheckGroup returns an *InvalidError if the backups would not outlive the cluster that is at that place.
func (b Backups) CheckGroup(cluster Placement) error {
	var p validator
	if b.Group != "" && strings.EqualFold(b.Group, cluster.ResourceGroup) {
		p.add(annotationPath.Key(BackupGroupAnnotation), "%s is the cluster's own group, whose backups are deleted with it: name another, such as etcd-backups", b.Group)
	}
	return p.err()
}

// backupName fits the annotation that names a backup or a snapshot.
var backupName = nameRule{networkName.pattern, networkName.advice + ", such as demo-before-upgrade"}

// CheckBackup returns an *InvalidError for what is wrong with an EtcdBackup.
func CheckBackup(obj *v1alpha1.EtcdBackup) error {
	var p validator
	p.name(field.NewPath("metadata", "name"), obj.Name, backupName)
	p.name(specPath.Child("clusterName"), obj.Spec.ClusterName, nameRule{objectName.pattern, "write the name of a Cluster in this namespace, such as demo"})
	return p.err()
}

// ForBackup returns the placement of a backup of the masters that have this one. If the backup outlives them, its snapshot is Elsewhere.
func (p Placement) ForBackup(obj *v1alpha1.EtcdBackup, b Backups) Placement {
	p = p.on(obj, nil)
	if b.Group != "" {
		p.Elsewhere = []ID{Subscription(p.SubscriptionID).Group(b.Group).Resource(Snapshots, p.BackupSnapshot().Name())}
	}
	return p
}

// BackupSnapshot returns the ID of the snapshot of the EtcdBackup that has this placement.
func (p Placement) BackupSnapshot() ID {
	if len(p.Elsewhere) > 0 {
		return p.Elsewhere[0]
	}
	namespace, name, _ := strings.Cut(p.Object, "/")
	return p.ID(Snapshots, BackupSnapshotName(namespace, name))
}

// BackupSnapshotName returns a name that is unique in a group which several namespaces share.
func BackupSnapshotName(namespace, name string) string {
	return fmt.Sprintf("%.71s-%.4x", strings.ReplaceAll(name, ".", "-"), sha256.Sum256([]byte(namespace+"/"+name)))
}

// OutlivesCluster reports whether an EtcdBackup is in a backup group.
func OutlivesCluster(backup metav1.Object) bool {
	placement, _ := PlacementOf(backup)
	return placement != nil && len(placement.Elsewhere) > 0
}
