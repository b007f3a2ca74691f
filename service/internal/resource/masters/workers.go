package masters

import (
	"context"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/bootstrap/remote"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/workload"
)

const restartBatch = 10

// workers brings the cluster's workers and their Nodes in line after a migration or a restore.
type workers struct{ *common }

// restartKubelets returns nil once all have been restarted. A kubelet's watches may be ahead of restored
// data, and its connections may hang on a master that is gone.
func (w workers) restartKubelets(ctx context.Context) error {
	left, err := w.list(ctx)
	if err != nil {
		return err
	}
	left = slices.DeleteFunc(left, func(vm model.ID) bool { return w.store.done(vm.Describe()) })
	var errs []error
	for _, vm := range left[:min(restartBatch, len(left))] {
		errs = append(errs, w.store.once(ctx, vm.Describe(), func() error { return w.restartKubelet(ctx, vm) }))
	}
	if len(left) > restartBatch {
		errs = append(errs, waiting("restarting the kubelets of %d more workers", len(left)))
	}
	return chain.Join(errs...)
}

// restartKubelet gives up on a worker that is broken or gone: that is its pool's business.
func (w workers) restartKubelet(ctx context.Context, vm model.ID) error {
	if power, err := w.vms.power(ctx, vm); err != nil || power != running {
		return azure.IgnoreNotFound(err)
	}
	_, err := w.vms.runScript(ctx, vm, remote.RestartKubelet())
	if broken(err) {
		w.events.emit(corev1.EventTypeWarning, reason.KubeletNotRestarted, "%v", err)
		return nil
	}
	return azure.IgnoreNotFound(err)
}

// deleteNodesWithoutVM removes the Nodes that a backup has brought back, so that their pods are scheduled again.
// Those of machines outside the cluster's group are not the operator's.
func (w workers) deleteNodesWithoutVM(ctx context.Context) error {
	vms, err := w.list(ctx)
	if err != nil {
		return err
	}
	listed := sets.New[string]()
	for _, vm := range vms {
		listed.Insert(vm.Key())
	}
	nodes, err := workload.ListNodes(ctx, w.deps.Workload, w.scope.ClusterKey())
	for _, node := range nodes {
		vm := model.MachineOf(node.ProviderID)
		if node.ControlPlane || listed.Has(vm.Key()) || !vm.GroupID().Equal(w.scope.Placement.Group()) || !vm.In("virtualMachines") {
			continue
		}
		if _, err = azure.Get[azure.Resource](ctx, w.scope.Azure, vm); azure.IsNotFound(err) {
			err = workload.DeleteNode(ctx, w.deps.Workload, w.scope.ClusterKey(), node)
		}
		if err != nil {
			break
		}
	}
	return err
}

// list returns the VMs of the cluster's pools.
func (w workers) list(ctx context.Context) (ids []model.ID, err error) {
	flexible, err := ofPools[azure.Resource](ctx, w.scope, model.VirtualMachines)
	if err != nil {
		return nil, err
	}
	for _, vm := range flexible {
		ids = append(ids, vm.ID)
	}
	scaleSets, err := ofPools[armcompute.VirtualMachineScaleSet](ctx, w.scope, model.ScaleSets)
	if err != nil {
		return nil, err
	}
	for _, set := range scaleSets {
		if ptr.Deref(set.Properties.OrchestrationMode, "") == armcompute.OrchestrationModeFlexible {
			continue
		}
		instances, err := azure.List[azure.Resource](ctx, w.scope.Azure, model.IDOf(set.ID).Children("virtualMachines"))
		if err != nil {
			return nil, err
		}
		for _, instance := range instances {
			ids = append(ids, instance.ID)
		}
	}
	return ids, nil
}

func ofPools[A any](ctx context.Context, p *scope.Masters, t model.Type) ([]*A, error) {
	all, err := azure.List[A](ctx, p.Azure, p.Placement.Group().All(t))
	return slices.DeleteFunc(all, func(a *A) bool {
		resource := azure.ResourceOf(a)
		return !p.Azure.InCluster(resource) || p.Azure.Owns(resource)
	}), err
}
