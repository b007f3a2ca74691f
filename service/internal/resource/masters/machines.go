package masters

import (
	"context"
	"slices"
	"time"

	"github.com/giantswarm/microerror"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/labels/format"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/machine"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
	"github.com/azure-operator/azure-operator/service/internal/vm"
)

// machineObjects keeps a Machine for each master. A new VM gets a new Machine of the same name.
type machineObjects struct{ *common }

// read adds to the observation what users ask for through Machines and MachineHealthChecks.
func (o machineObjects) read(ctx context.Context) error {
	checks, err := o.machines.HealthChecks(ctx)
	if err != nil {
		return err
	}
	o.in.checkHealth(checks)

	requested := o.machines.Requested(ctx, o.in.seen.machines)
	if requested.Len() == 0 {
		return nil
	}
	// The cache may not know yet that the Machines are going because their Cluster is.
	var cluster clusterv1.Cluster
	if err := o.deps.Live.Get(ctx, o.scope.ClusterKey(), &cluster); err != nil {
		return microerror.Mask(err)
	}
	for _, m := range o.in.seen.all() {
		m.deleted = requested.Has(m.name()) && deletedByUser(*m, &cluster)
	}
	return nil
}

// deletedByUser tells a user's deletion of a Machine from the garbage collector's, which spares one whose Cluster lives.
func deletedByUser(m master, cluster *clusterv1.Cluster) bool {
	return m.machine != nil && !m.outlivedVM() && cluster.DeletionTimestamp == nil && model.OwnedBy(m.machine, cluster, model.KindCluster)
}

// sync creates, updates and removes the Machines, and reports on them.
func (o machineObjects) sync(ctx context.Context) error {
	var errs []error
	others := slices.Clone(o.in.seen.machines)
	for _, m := range o.in.seen.all() {
		if o.in.needsMachine(*m) {
			others = slices.DeleteFunc(others, func(other *machine.Machine) bool { return other == m.machine })
			errs = append(errs, o.ensure(ctx, m))
		}
	}
	for _, other := range others {
		errs = append(errs, o.machines.Remove(ctx, other))
	}
	return chain.Join(errs...)
}

// needsMachine holds from just before a master's first deployment until neither its VM nor its disk is left.
func (in *input) needsMachine(m master) bool {
	switch {
	case exists(m):
		return true
	case m.os != in.seen.OS || !slices.ContainsFunc(in.wanted(), m.is):
		return false
	}
	deploying := stage(in.record.Stage) == DeploymentUninitialized && !in.wantsMigration()
	return m.machine != nil || (deploying && slices.ContainsFunc(in.due(), m.is))
}

func (o machineObjects) ensure(ctx context.Context, m *master) error {
	existing := m.machine
	if existing != nil && (m.outlivedVM() || o.collected(existing)) {
		if err := o.machines.Remove(ctx, existing); err != nil {
			return err
		}
		existing, m.machine = nil, nil
	}
	ensured, err := o.machines.Ensure(ctx, existing, o.in.desiredMachine(*m, o.scope.AzureMachine))
	if err != nil {
		return err
	}
	m.machine = ensured
	return o.machines.Report(ctx, ensured, o.in.observedMachine(*m))
}

// collected reports whether the Machine was deleted for the loss of an earlier Cluster of the same name.
// One that came from a backup with its AzureMachine is left to Ensure, which keeps what users have put on it.
func (o machineObjects) collected(m *machine.Machine) bool {
	if manager := m.Record.Manager; manager != "" && manager != o.scope.Object.GetUID() {
		return false
	}
	was, is := model.OwnerOf(m, model.KindCluster), model.OwnerOf(o.scope.Object, model.KindCluster)
	return m.DeletionTimestamp != nil && (was == nil || is == nil || was.UID != is.UID)
}

func (in *input) desiredMachine(m master, obj *infrav1.AzureMachine) machine.Desired {
	want := machine.Desired{
		Name: m.name(), Owners: ownersOfMachines(obj), Labels: map[string]string{clusterv1.MachineControlPlaneLabel: ""},
		Metadata: in.spec.Template.Metadata(), DrainTimeout: in.spec.Template.DrainTimeout(), Version: in.spec.Version.String(),
		InfrastructureRef: model.MastersRef(in.spec.Placement.Cluster),
		Record: func(r *state.Machine) {
			r.Master = state.MasterMachine{OS: m.os, Index: m.Index, VM: m.name(), NIC: m.NIC.Name(), EtcdDisk: m.EtcdDisk.Name()}
			if !hasVM(m) {
				return
			}
			r.VMID, r.Hash, r.Size = m.vmID, m.vm.Tag(vm.HashTag), m.size
			if m.node.Ready {
				r.UnreadySince = time.Time{}
			} else if r.UnreadySince.IsZero() && in.seen.unreachable == nil {
				r.UnreadySince = in.timestamp().UTC()
			}
		},
	}
	if controller := want.Owners[0]; controller.Kind == model.KindControlPlane {
		want.Labels[clusterv1.MachineControlPlaneNameLabel] = format.MustFormatValue(controller.Name)
	}
	if hasVM(m) {
		want.ProviderID, want.Version = m.VM.ProviderID(), m.version().String()
	}
	want.FailureDomain = m.zone()
	return want
}

// ownersOfMachines returns the KubeadmControlPlane or else the AzureMachine, and the Cluster,
// which keeps the garbage collector from taking the Machines with their controller.
func ownersOfMachines(obj *infrav1.AzureMachine) []metav1.OwnerReference {
	controller := metav1.OwnerReference{APIVersion: infrav1.GroupVersion.String(), Kind: scope.Kind(obj), Name: obj.Name, UID: obj.UID}
	if ref := metav1.GetControllerOf(obj); ref != nil && ref.Kind == model.KindControlPlane {
		controller = *ref
	}
	controller.Controller = new(true)
	owners := []metav1.OwnerReference{controller}
	if ref := model.OwnerOf(obj, model.KindCluster); ref != nil {
		owners = append(owners, metav1.OwnerReference{APIVersion: ref.APIVersion, Kind: ref.Kind, Name: ref.Name, UID: ref.UID})
	}
	return owners
}

func (in *input) observedMachine(m master) machine.Observed {
	o := machine.Observed{Node: m.node, Unknown: in.seen.unreachable != nil, Outdated: in.whyOutdated(m), Deleting: m.deleted, Health: m.health}
	if !hasVM(m) {
		return o
	}
	o.State = m.vm.Properties.ProvisioningState
	if r := in.record.Replacement; r != nil && r.VMID == m.vmID && !r.Cancelled {
		o.Deleting = true
	}
	o.Deleting = o.Deleting || in.isLeaving(m)
	return o
}
