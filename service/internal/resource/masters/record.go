package masters

import (
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// record is what the state machine remembers beside its state. It is written
// before the act that it describes.
type record struct {
	// Since is when the state was entered, and Done which of its steps have finished.
	Since metav1.Time `json:"since"`
	Done  []string    `json:"done,omitempty"`

	// Checksum is of what the last deployment was made from, and Declared what it was to make.
	Checksum string     `json:"checksum,omitempty"`
	Declared []model.ID `json:"declared,omitempty"`
	// Failures counts the deployments that have failed in a row.
	Failures int `json:"failures,omitempty"`
	// FailedAt is when the failure of the last was first seen.
	FailedAt metav1.Time `json:"failedAt,omitzero"`

	Unreachable *unreachableVM `json:"silence,omitempty"`
	Replacement *replacement   `json:"replacement,omitempty"`
	Migration   *etcdMigration `json:"move,omitempty"`
	// Restore is the request for a restore that was last heard. Each is heard once.
	Restore *restoreRequest `json:"restore,omitempty"`
	// Finding is why a person must intervene.
	Finding string `json:"finding,omitempty"`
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

// undoneBy reports whether the spec has the old image back, or names another snapshot.
func (m *etcdMigration) undoneBy(spec model.Masters) bool {
	renamed := m.Restore && spec.RestoreFrom != "" && spec.RestoreFrom != m.Source.Name()
	return renamed || (m.From != m.To && spec.Image.OS() == m.From)
}

type restoreRequest struct {
	Snapshot string `json:"snapshot"`
	Refused  bool   `json:"refused,omitempty"`
}

// stamp turns a time into part of a name. Names sort by age.
func stamp(t metav1.Time) string { return t.UTC().Format("20060102-150405") }

func (r *run) now() metav1.Time { return metav1.NewTime(r.deps.Clock.Now().Truncate(time.Second)) }

// save stores the record without leaving the state.
func (r *run) save(ctx context.Context) error {
	return r.deps.Edit(ctx, r.Object, func() { model.WriteAnnotation(r.Object, model.MastersAnnotation, r.record) })
}

// once runs a step whose effect cannot be observed, until it has succeeded in this stay in the state.
func (r *run) once(ctx context.Context, name string, step func() error) error {
	if r.done(name) {
		return nil
	}
	if err := step(); err != nil {
		return err
	}
	r.record.Done = append(r.record.Done, name)
	return r.save(ctx)
}

func (r *run) done(name string) bool { return slices.Contains(r.record.Done, name) }

// annotations stores the state on the AzureMachine, under its optimistic lock.
type annotations struct{}

func (annotations) Load(r *run) state { return state(r.Object.GetAnnotations()[model.StageAnnotation]) }

func (a annotations) Swap(ctx context.Context, r *run, from, to state) error {
	if a.Load(r) != from {
		return chain.Stop(reason.Changed, "the masters' state changed during the reconcile")
	}
	r.record.Since, r.record.Done = r.now(), nil
	return r.deps.Edit(ctx, r.Object, func() {
		model.Annotate(r.Object, model.StageAnnotation, string(to))
		model.WriteAnnotation(r.Object, model.MastersAnnotation, r.record)
		// A confirmation is used up by leaving its gate.
		model.Annotate(r.Object, model.GateAnnotation, r.gateOf(to))
		model.Annotate(r.Object, model.ConfirmAnnotation, "")
	})
}
