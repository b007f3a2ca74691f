package state

import (
	"cmp"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// The values of Stage that others than the state machine know.
const (
	// WaitForBackupConfirmation is the only one of a migration in which the masters are untouched.
	WaitForBackupConfirmation = "WaitForBackupConfirmation"
	WaitForRestore            = "WaitForRestore"
	DeploymentCompleted       = "DeploymentCompleted"
)

// Masters is the state of a cluster's masters.
type Masters struct {
	// Stage is the state machine's state, Since when it was entered, and Done which of its steps have finished.
	Stage string      `json:"stage,omitempty"`
	Since metav1.Time `json:"since,omitzero"`
	Done  []string    `json:"done,omitempty"`
	// Gate names the confirmation that the state waits for.
	Gate string `json:"gate,omitempty"`

	// ClusterUID is that of the namespace kube-system, from when the API first answered.
	ClusterUID string `json:"clusterUID,omitempty"`
	// RunningVersion is that of the last finished creation or upgrade.
	RunningVersion string `json:"runningVersion,omitempty"`
	Etcd           Etcd   `json:"etcd,omitzero"`
	// Members is the most masters that have joined etcd, if more than three. Three of five keep the API up,
	// so the disks that exist do not tell how many members etcd counts on.
	Members int `json:"members,omitempty"`
	// DiskDriverByDefault says that the cluster was created by a release that has that add-on.
	DiskDriverByDefault bool `json:"diskDriverByDefault,omitempty"`

	Deployment  MastersDeployment  `json:"deployment,omitzero"`
	Unreachable *UnreachableMaster `json:"unreachable,omitempty"`
	Replacement *Replacement       `json:"replacement,omitempty"`
	Removal     *Removal           `json:"removal,omitempty"`
	FailedSurge *FailedSurge       `json:"failedSurge,omitempty"`
	Migration   *EtcdMigration     `json:"migration,omitempty"`
	// Restore is the last request for a restore. Each is acted on once.
	Restore *RestoreRequest `json:"restore,omitempty"`
	// Finding is why a person must intervene.
	Finding string `json:"finding,omitempty"`

	Hibernation Hibernation `json:"hibernation,omitzero"`
}

// Hibernation is zero while the cluster runs.
type Hibernation struct {
	Phase model.HibernationPhase `json:"phase"`
	// Began is when the cluster was asked to stop, which names its backup.
	Began metav1.Time `json:"began,omitzero"`
}

// MasterMachine is in the record of a master's Machine: which master it is, and the names of its
// resources in the cluster's group.
type MasterMachine struct {
	OS       model.OS `json:"os"`
	Index    int      `json:"index"`
	VM       string   `json:"vm"`
	NIC      string   `json:"nic"`
	EtcdDisk string   `json:"etcdDisk"`
}

// MastersDeployment is the last template deployment.
type MastersDeployment struct {
	// Checksum is of what it was made from, and Declared what it was to make.
	Checksum string     `json:"checksum,omitempty"`
	Declared []model.ID `json:"declared,omitempty"`
	// Failures counts the deployments that have failed in a row.
	Failures int `json:"failures,omitempty"`
	// FailedAt is when the failure of the last was first seen.
	FailedAt metav1.Time `json:"failedAt,omitzero"`
}

// UnreachableMaster is the only master whose node does not report.
type UnreachableMaster struct {
	VMID  string      `json:"vmID"`
	Since metav1.Time `json:"since"`
}

// EtcdMigration takes etcd's data to new masters, through a snapshot: for
// another operating system, or in a restore.
type EtcdMigration struct {
	Started metav1.Time `json:"started"`
	// From is empty if there are no masters to migrate from.
	From model.OS `json:"from,omitempty"`
	To   model.OS `json:"to"`
	// Restore says that Source was named by the user. Backup is the EtcdBackup by which it was, if any.
	Restore bool   `json:"restore,omitempty"`
	Backup  string `json:"backup,omitempty"`
	// Source is the snapshot that the first new master starts from, and Revision
	// the last that etcd was seen at before it was taken, if known.
	Source   model.ID `json:"source,omitempty"`
	Revision int64    `json:"revision,omitempty"`
	// FailedSources counts the legacy members that could not be brought up to the last write.
	FailedSources int `json:"failedSources,omitempty"`
	// Serving says that the first new master has been seen to serve the data, and
	// Joined how many have been seen healthy together.
	Serving    bool `json:"serving,omitempty"`
	Joined     int  `json:"joined,omitempty"`
	RolledBack bool `json:"rolledBack,omitempty"`
}

// Named returns what the user has called the Source of a restore.
func (m EtcdMigration) Named() string { return cmp.Or(m.Backup, m.Source.Name()) }

// RestoreRequest is an EtcdBackup or a snapshot that the user has named.
type RestoreRequest struct {
	Snapshot string `json:"snapshot"`
	// Request is the value of model.RestoreRequestAnnotation.
	Request string `json:"request,omitempty"`
	// Refused was set by releases that restored no running cluster. Such a request stays refused.
	Refused bool `json:"refused,omitempty"`
}

// validate accepts any Stage: the state machine reports one that it does not know, and deletion needs none.
func (m Masters) validate() error {
	errs := []error{m.Etcd.validate()}
	check := func(valid bool, format string, args ...any) {
		if !valid {
			errs = append(errs, fmt.Errorf("masters."+format, args...))
		}
	}
	checkIndex := func(path string, i int) {
		check(i >= 0 && i < model.MasterIndexes, "%s.index: there is no master %d", path, i)
	}
	_, err := model.ParseVersion(m.RunningVersion)
	check(m.RunningVersion == "" || err == nil, "runningVersion: %v", err)
	check(m.Members >= 0 && m.Members <= model.MasterIndexes, "members: a cluster cannot have %d", m.Members)
	check(m.Deployment.Failures >= 0, "deployment.failures is negative")
	if r := m.Replacement; r != nil {
		checkIndex("replacement", r.Index)
		check(r.VMID != "" || r.Cancelled, "replacement.vmID is empty")
		if r.Surge != nil {
			checkIndex("replacement.surge", r.Surge.Index)
		}
	}
	if m.Removal != nil {
		checkIndex("removal", m.Removal.Index)
	}
	check(m.FailedSurge == nil || m.FailedSurge.Count > 0, "failedSurge.count is not positive")
	if e := m.Migration; e != nil {
		check(isOS(e.To), "migration.to: %q is no operating system", e.To)
		check(e.From == "" || isOS(e.From), "migration.from: %q is no operating system", e.From)
		check(e.FailedSources >= 0, "migration.failedSources is negative")
		check(e.Source != "" || !e.Restore, "migration.source is empty in a restore")
	}
	return errors.Join(errs...)
}

func isOS(os model.OS) bool { return os == model.Ubuntu || os == model.Flatcar }

func (m Masters) mirror(obj metav1.Object) {
	// A confirmation is used up by leaving its gate.
	if was := obj.GetAnnotations()[model.StageAnnotation]; was != "" && was != m.Stage {
		model.Annotate(obj, model.ConfirmAnnotation, "")
	}
	model.Annotate(obj, model.StageAnnotation, m.Stage)
	model.Annotate(obj, model.GateAnnotation, m.Gate)
	model.Annotate(obj, model.ClusterUIDAnnotation, m.ClusterUID)
	model.Annotate(obj, model.RunningVersionAnnotation, m.RunningVersion)
	model.Annotate(obj, model.HibernationAnnotation, string(m.Hibernation.Phase))
	model.Annotate(obj, model.MastersAnnotation, "")
}

// migrateMasters reads format 1. With an error, it still returns the mirrored fields.
func migrateMasters(obj metav1.Object) (Masters, error) {
	annotations := obj.GetAnnotations()
	mirrored := Masters{Stage: annotations[model.StageAnnotation], Gate: annotations[model.GateAnnotation], ClusterUID: annotations[model.ClusterUIDAnnotation]}
	mirrored.Hibernation.Phase = model.HibernationPhaseOf(obj)
	// A version that cannot be read is observed again.
	if running, err := model.ParseVersion(annotations[model.RunningVersionAnnotation]); err == nil {
		mirrored.RunningVersion = running.String()
	}
	var old mastersFormat1
	if err := model.ReadAnnotation(obj, model.MastersAnnotation, &old); err != nil {
		return mirrored, err
	}
	m := old.addTo(mirrored)
	if err := m.validate(); err != nil {
		return mirrored, fmt.Errorf("metadata.annotations[%s]: the operator's record is damaged (%w): restore it from a backup", model.MastersAnnotation, err)
	}
	return m, nil
}

// mastersFormat1 is the content of the annotation model.MastersAnnotation.
type mastersFormat1 struct {
	MastersDeployment
	Since       metav1.Time
	Done        []string
	Silence     *UnreachableMaster
	Replacement *struct {
		Replacement
		Repair bool
	}
	Move *struct {
		EtcdMigration
		Donors int
	}
	Restore *RestoreRequest
	Finding string
}

func (old mastersFormat1) addTo(m Masters) Masters {
	m.Since, m.Done, m.Deployment = old.Since, old.Done, old.MastersDeployment
	m.Unreachable, m.Restore, m.Finding = old.Silence, old.Restore, old.Finding
	if r := old.Replacement; r != nil {
		m.Replacement = &Replacement{Index: r.Index, VMID: r.VMID, Started: r.Started, Cause: model.Outdated, Cancelled: r.VMID == ""}
		if r.Repair {
			m.Replacement.Cause = model.Unhealthy
		}
	}
	if old.Move != nil {
		m.Migration = &old.Move.EtcdMigration
		m.Migration.FailedSources = old.Move.Donors
	}
	return m
}
