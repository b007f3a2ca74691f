package masters

import (
	"context"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/bootstrap/remote"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

const restartBatch = 10

// restartKubelets ends a move. A kubelet's watches may be ahead of restored
// data, and its connections may hang on a master that is gone.
func restartKubelets(ctx context.Context, r *run) (state, error) {
	workers, err := r.workers(ctx)
	if err != nil {
		return "", err
	}
	workers = slices.DeleteFunc(workers, func(vm model.ID) bool { return r.done(vm.Describe()) })
	var errs []error
	for _, vm := range workers[:min(restartBatch, len(workers))] {
		errs = append(errs, r.once(ctx, vm.Describe(), func() error { return r.restartKubelet(ctx, vm) }))
	}
	if len(workers) > restartBatch {
		errs = append(errs, waiting("restarting the kubelets of %d more workers", len(workers)))
	}
	if err := chain.Join(errs...); err != nil {
		return "", err
	}
	if !r.record.Migration.RolledBack {
		// A snapshot can be from before the last upgrade.
		if err := chain.Join(r.upgradeKubeadmObjects(ctx), r.pruneSnapshots(ctx)); err != nil {
			return "", err
		}
	}
	r.record.Migration, r.record.Finding = nil, ""
	return DeploymentCompleted, nil
}

// restartKubelet gives up on a worker that is broken or gone: that is its pool's business.
func (r *run) restartKubelet(ctx context.Context, vm model.ID) error {
	if power, err := r.power(ctx, vm); err != nil || power != running {
		return azure.IgnoreNotFound(err)
	}
	_, err := r.runScript(ctx, vm, remote.RestartKubelet())
	if broken(err) {
		r.event(corev1.EventTypeWarning, reason.KubeletNotRestarted, "%v", err)
		return nil
	}
	return azure.IgnoreNotFound(err)
}

// workers returns the VMs of the cluster's pools.
func (r *run) workers(ctx context.Context) (ids []model.ID, err error) {
	flexible, err := ofPools[azure.Resource](ctx, r, model.VirtualMachines)
	if err != nil {
		return nil, err
	}
	for _, vm := range flexible {
		ids = append(ids, vm.ID)
	}
	sets, err := ofPools[armcompute.VirtualMachineScaleSet](ctx, r, model.ScaleSets)
	if err != nil {
		return nil, err
	}
	for _, set := range sets {
		if ptr.Deref(set.Properties.OrchestrationMode, "") == armcompute.OrchestrationModeFlexible {
			continue
		}
		instances, err := azure.List[azure.Resource](ctx, r.Azure, model.IDOf(set.ID).Children("virtualMachines"))
		if err != nil {
			return nil, err
		}
		for _, instance := range instances {
			ids = append(ids, instance.ID)
		}
	}
	return ids, nil
}

func ofPools[A any](ctx context.Context, r *run, t model.Type) ([]*A, error) {
	all, err := azure.List[A](ctx, r.Azure, r.Placement.Group().All(t))
	return slices.DeleteFunc(all, func(a *A) bool {
		resource := azure.ResourceOf(a)
		return !r.Azure.InCluster(resource) || r.Azure.Owns(resource)
	}), err
}
