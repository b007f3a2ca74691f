package masters

import (
	"context"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/machines"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

func start(context.Context, *run) (state, error) { return CheckFlatcarMigrationNeeded, nil }

// maintain keeps what can change without a new machine, and starts over for anything else.
func maintain(ctx context.Context, r *run) (state, error) {
	refusal := r.refusal()
	switch {
	case refusal == nil && r.differs():
		return CheckFlatcarMigrationNeeded, nil
	case refusal == nil && slices.ContainsFunc(r.wanted(), unreachable):
		return WaitForMastersToBecomeReady, nil
	}
	errs := []error{refusal, r.refusedRestore(), r.ready()}
	errs = append(errs, azure.Retag[armcompute.VirtualMachineScaleSet](ctx, r.Azure, r.seen.ID(), r.Spec.Tags))
	return DeploymentCompleted, chain.Join(append(errs, each(ctx, r.seen.where(hasVM), r.keep))...)
}

func (r *run) keep(ctx context.Context, m master) error {
	_, nic := r.ensureNIC(ctx, m)
	_, vm := azure.Own(ctx, r.Azure, model.Ref{ID: m.VM}, r.Spec.Tags, func(vm *armcompute.VirtualMachine) error {
		if vm.Properties == nil {
			return waiting("%s has just gone", m.name())
		}
		return azure.Merge(vm.Properties, armcompute.VirtualMachineProperties{DiagnosticsProfile: machines.Profile{Machine: r.Spec.Machine}.Diagnostics()})
	})
	return chain.Join(nic, vm, azure.Retag[armcompute.Disk](ctx, r.Azure, m.EtcdDisk, r.Spec.Tags))
}

// differs reports whether there is something to make, replace or move.
func (r *run) differs() bool {
	return r.wantsMigration() || len(r.due()) > 0 || r.upgrading()
}

func unreachable(m master) bool { return !joined(m) || m.node.Unreachable }

// awaitMasters waits for all masters to be Ready, and repairs one that will not be.
func awaitMasters(ctx context.Context, r *run) (state, error) {
	if r.record.Migration != nil {
		return verifyRestore(ctx, r)
	}
	if r.refusal() == nil && r.differs() {
		return CheckFlatcarMigrationNeeded, nil
	}
	unready := r.ready()
	if unready == nil {
		r.record.Unreachable = nil
		return DeploymentCompleted, r.pruneSnapshots(ctx)
	}
	if repairing, err := r.repair(ctx); repairing || err != nil {
		return CheckFlatcarMigrationNeeded, err
	}
	return "", chain.Join(r.refusal(), unready)
}

// ready returns nil if all wanted masters are Ready, and else says what is awaited.
func (r *run) ready() error {
	if r.seen.unreachable != nil {
		return r.seen.unreachable
	}
	for _, m := range r.wanted() {
		if r.Cluster.ControlPlane != "" && r.Cluster.AddOns.LeftToUser() && joined(m) && m.node.LacksAddOn() {
			return waiting("%s %s: with a KubeadmControlPlane the add-ons are yours to install, through the Secret %s-kubeconfig", m.name(), m.node.Problem, r.Placement.Cluster)
		}
		if err := awaitHealthy(m); err != nil {
			return err
		}
	}
	return nil
}

func awaitHealthy(m master) error {
	switch {
	case !joined(m):
		return waiting("waiting for %s to join; its boot diagnostics in Azure show how far it is", m.name())
	case !m.node.Ready:
		return waiting("%s %s", m.name(), m.node.Problem)
	}
	return awaitVersion(m, m.node.Version)
}

// awaitVersion finds out an image that holds another Kubernetes than the master was meant to run.
func awaitVersion(m master, kubelet string) error {
	if v, err := model.ParseVersion(kubelet); err == nil && v != m.version() {
		return waiting("%s runs %s, not %s: spec.image must hold the version that is asked for", m.name(), v, m.version())
	}
	return nil
}
