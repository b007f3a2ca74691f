// Package machine keeps the Machine of each VM, for masters and workers alike: its metadata and
// status, its Node's metadata, its health and its drain. Only the reconcile of the object that
// manages a Machine writes it.
package machine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

// The labels that name the object which manages a Machine, as the tags of its VM do.
const (
	KindLabel = model.Prefix + "kind"
	NameLabel = model.Prefix + "name"
)

// Machine is a Machine object with its record.
type Machine struct {
	*clusterv1.Machine

	Record state.Machine
}

// Desired is what a Machine should be.
type Desired struct {
	Name string
	// Owners begin with the controller.
	Owners []metav1.OwnerReference
	// Labels are Cluster API's for the owners. Those of the cluster and the managing object are added.
	Labels   map[string]string
	Metadata model.Metadata

	ProviderID, FailureDomain string
	DrainTimeout              time.Duration
	// Version and InfrastructureRef say what the VM was made from. An empty Version leaves the Machine's as it is.
	Version           string
	InfrastructureRef clusterv1.ContractVersionedObjectReference
	// Outdated says that the VM was made from an earlier spec, so an InfrastructureRef that the Machine has stays.
	Outdated bool

	// Record, if set, changes the record in the same write.
	Record func(*state.Machine)
}

// Client reads and writes the Machines that one object manages.
type Client struct {
	// IgnoreBudgets makes Drain delete pods, whatever their disruption budgets.
	IgnoreBudgets bool

	deps *scope.Deps
	base *scope.Base
}

// For returns the client for the Machines of the scope's object.
func For(deps *scope.Deps, p scope.Placed) Client { return Client{deps: deps, base: p.Common()} }

// Ensure brings a Machine in line with want, and returns it. It creates the Machine if existing is nil.
func (c Client) Ensure(ctx context.Context, existing *Machine, want Desired) (*Machine, error) {
	switch {
	case existing == nil:
		return c.create(ctx, &clusterv1.Machine{}, want)
	case c.restoredWithOwners(existing):
		if err := c.Remove(ctx, existing); err != nil {
			return nil, err
		}
		return c.create(ctx, &clusterv1.Machine{
			ObjectMeta: metav1.ObjectMeta{Labels: existing.Labels, Annotations: existing.Annotations}, Spec: existing.Spec,
		}, want)
	}
	return existing, c.edit(ctx, existing, func() error { return c.apply(existing, want) })
}

// restoredWithOwners reports whether the Machine comes from a backup with its owner references. The
// garbage collector deletes it, if it has not yet, and that must not be taken for the user's wish.
func (c Client) restoredWithOwners(m *Machine) bool {
	restored := m.Record.Manager != "" && m.Record.Manager != c.base.Object.GetUID()
	return restored && (len(m.OwnerReferences) > 0 || m.DeletionTimestamp != nil)
}

func (c Client) create(ctx context.Context, obj *clusterv1.Machine, want Desired) (*Machine, error) {
	m := &Machine{Machine: obj}
	m.Namespace, m.Name = c.base.Object.GetNamespace(), want.Name
	if err := c.apply(m, want); err != nil {
		return nil, err
	}
	err := c.deps.Create(ctx, m.Machine)
	if apierrors.IsAlreadyExists(err) { // The cache is behind, or an earlier Machine has someone else's finalizer.
		return nil, chain.Pending(reason.WaitingForMachines, "waiting for the Machine %s, which exists already", m.Name).After(cacheLag)
	}
	return m, err
}

// cacheLag is how long to wait for the cache to show a write.
const cacheLag = 200 * time.Millisecond

func (c Client) apply(m *Machine, want Desired) error {
	manager := c.base.Object
	err := m.editRecord(func(r *state.Machine) {
		r.Manager = manager.GetUID()
		if c.base.SpecError == nil { // Otherwise what the templates gave the Machine stays.
			m.Labels, r.Labels = replaceKeys(m.Labels, r.Labels, want.Metadata.Labels)
			m.Annotations, r.Annotations = replaceKeys(m.Annotations, r.Annotations, want.Metadata.Annotations)
			m.Spec.Taints = want.Metadata.Taints
		}
		if want.Record != nil {
			want.Record(r)
		}
	})
	m.Labels = labels.Merge(labels.Merge(m.Labels, want.Labels), LabelsFor(manager, c.base.Placement.Cluster))
	if m.DeletionTimestamp == nil {
		m.OwnerReferences = want.Owners
		controllerutil.AddFinalizer(m, model.Finalizer)
	}

	spec := &m.Spec
	spec.ClusterName, spec.Bootstrap.DataSecretName = c.base.Placement.Cluster, new("")
	spec.ProviderID, spec.FailureDomain = want.ProviderID, want.FailureDomain
	spec.Version = cmp.Or(want.Version, spec.Version)
	if !want.Outdated || !spec.InfrastructureRef.IsDefined() {
		spec.InfrastructureRef = want.InfrastructureRef
	}
	if spec.Deletion.NodeDrainTimeoutSeconds = nil; want.DrainTimeout > 0 {
		spec.Deletion.NodeDrainTimeoutSeconds = new(int32(want.DrainTimeout.Seconds()))
	}
	return err
}

// LabelsFor returns the labels by which the objects that manager creates are found, and assigned to its shard.
func LabelsFor(manager client.Object, cluster string) map[string]string {
	all := map[string]string{clusterv1.ClusterNameLabel: cluster, KindLabel: scope.Kind(manager), NameLabel: manager.GetName()}
	if shard, ok := manager.GetLabels()[clusterv1.WatchLabel]; ok {
		all[clusterv1.WatchLabel] = shard
	}
	return all
}

// replaceKeys sets the wanted entries, and removes those of the earlier keys that are no longer wanted. Others' stay.
func replaceKeys(entries map[string]string, earlier []string, wanted map[string]string) (result map[string]string, keys []string) {
	if entries == nil {
		entries = map[string]string{}
	}
	for _, key := range earlier {
		delete(entries, key)
	}
	maps.Copy(entries, wanted)
	return entries, slices.Sorted(maps.Keys(wanted))
}

// Save changes a Machine's record.
func (c Client) Save(ctx context.Context, m *Machine, change func(*state.Machine)) error {
	return c.edit(ctx, m, func() error { return m.editRecord(change) })
}

// edit leaves m's Record as it was unless the change is stored.
func (c Client) edit(ctx context.Context, m *Machine, change func() error) error {
	before := m.Record
	var invalid error
	if err := c.deps.Edit(ctx, m.Machine, func() { invalid = change() }); err != nil {
		m.Record = before
		return err
	}
	return invalid
}

func (m *Machine) editRecord(change func(*state.Machine)) error {
	document, err := state.MachineOf(m)
	if err != nil {
		return err
	}
	document, err = document.Edit(func(r *state.Machine) {
		change(r)
		m.Record = *r
	})
	model.Annotate(m, state.MachineAnnotation, string(document.Bytes()))
	return err
}
