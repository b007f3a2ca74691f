package masters

import (
	"context"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/vm"
)

// maintainer looks after masters that need no new VM.
type maintainer struct{ *common }

// maintain keeps up to date what can change in place.
func (t maintainer) maintain(ctx context.Context) (stage, error) {
	refusal := t.in.refusal()
	switch {
	case t.in.hasWork():
		return reassess, nil
	case refusal == nil && slices.ContainsFunc(t.in.wanted(), suspect):
		return WaitForMastersToBecomeReady, nil
	}
	errs := []error{refusal, t.in.refusedRestore(), t.in.ready(), t.in.nextCheck()}
	errs = append(errs, azure.Retag[armcompute.VirtualMachineScaleSet](ctx, t.scope.Azure, t.in.seen.ID(), t.in.spec.Tags))
	errs = append(errs, t.in.checkEtcdEncryption(), t.ensureExtensions(ctx))
	if refusal == nil {
		errs = append(errs, kubeadmObjects(t).pinCoreDNS(ctx))
	}
	return DeploymentCompleted, chain.Join(append(errs, each(ctx, t.in.seen.where(hasVM), t.update), t.retagDisks(ctx))...)
}

func (t maintainer) update(ctx context.Context, m master) error {
	if madeByUpstream(m) {
		nic, err := azure.Get[azure.Resource](ctx, t.scope.Azure, m.NIC)
		if err != nil {
			return err
		}
		return chain.Join(azure.PatchTags(ctx, t.scope.Azure, *nic, t.in.spec.Tags), azure.PatchTags(ctx, t.scope.Azure, *m.vm, t.in.spec.Tags))
	}
	_, nic := ensureNIC(ctx, t.scope, m)
	_, update := azure.Own(ctx, t.scope.Azure, model.Ref{ID: m.VM}, t.in.spec.Tags, func(live *armcompute.VirtualMachine) error {
		if live.Properties == nil {
			return waiting("%s has just gone", m.name())
		}
		return vm.Spec{Machine: t.in.spec.Machine}.UpdateMasterVM(live)
	})
	return chain.Join(nic, update)
}

// awaitReady waits for all masters to be Ready, and repairs one that will not be.
func (t maintainer) awaitReady(ctx context.Context) (stage, error) {
	if t.in.record.Migration != nil {
		return restorer(t).verify(ctx)
	}
	if t.in.hasWork() {
		return reassess, nil
	}
	if unready := t.in.ready(); unready != nil {
		return repairer(t).repairOr(ctx, chain.Join(t.in.refusal(), scope.UntilNodesChange(unready)))
	}
	t.in.record.Unreachable = nil
	return DeploymentCompleted, t.snapshots.prune(ctx)
}
