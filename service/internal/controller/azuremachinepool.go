package controller

import (
	"context"

	"github.com/azure-operator/azure-operator/service/internal/resource/machinepool"

	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/resource/dependents"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// azureMachinePoolReconciler reconciles AzureMachinePools.
type azureMachinePoolReconciler struct{ *common }

func (r azureMachinePoolReconciler) controller() reconcile.Reconciler {
	return newController(r.common, r.nodeGroupResources([]chain.Resource[*scope.NodeGroup]{
		machinepool.Owner(),
	}, []chain.Resource[*scope.NodeGroup]{
		machinepool.Spec(r.deps),
	}, dependents.Pool(r.deps)), r.begin, reportAzureMachinePool)
}

func (r azureMachinePoolReconciler) watches(mgr manager.Manager) *builder.Builder {
	kind := &expv1.AzureMachinePool{}
	return r.watchNodeGroups(mgr, kind, &expv1.AzureMachinePoolList{}).
		Watches(&clusterv1.MachinePool{}, r.named(kind, byInfrastructure), builder.WithPredicates(beyondStatus)).
		Watches(&bootstrapv1.KubeadmConfig{}, r.configured(), builder.WithPredicates(beyondStatus))
}

func (r azureMachinePoolReconciler) begin(ctx context.Context, obj *expv1.AzureMachinePool) (*scope.NodeGroup, error) {
	p := &scope.NodeGroup{Base: scope.Base{Object: obj}}
	if err := r.loadState(ctx, &p.Base); err != nil {
		return p, err
	}
	if obj.DeletionTimestamp != nil {
		return p, r.beginPoolDeletion(ctx, p, obj)
	}
	pool, err := r.owningPool(ctx, obj)
	if err != nil {
		return p, err
	}
	p.Owner = pool
	if err := r.admitGroup(ctx, p); err != nil {
		return p, err
	}
	cluster, err := r.activeCluster(ctx, obj.Namespace, pool.Spec.ClusterName)
	if err != nil {
		return p, err
	}
	return p, r.beginNodeGroup(ctx, p, cluster, groupReader{
		whole:   func(ctx context.Context, p *scope.NodeGroup) error { return r.readSpec(ctx, p, pool, obj) },
		partial: func(b model.Built) model.NodeGroup { return model.PartialPool(b, pool, obj) },
	})
}

// beginPoolDeletion adds to the record the settings of the drain, from the MachinePool if that is still there.
func (r azureMachinePoolReconciler) beginPoolDeletion(ctx context.Context, p *scope.NodeGroup, obj *expv1.AzureMachinePool) error {
	if err := r.beginDeletion(&p.Base); err != nil {
		return err
	}
	pool, err := r.owningPool(ctx, obj)
	switch {
	case pool != nil:
		p.Owner = pool
	case isSpecError(err):
		pool = &clusterv1.MachinePool{}
	default:
		return err
	}
	p.Spec, p.CloudSecret = model.PartialPool(builtGroup(p), pool, obj), model.CloudSecret(obj.Name)
	return nil
}

// readSpec reads the pool's manifests, and the KubeadmConfig that they refer to.
func (r azureMachinePoolReconciler) readSpec(ctx context.Context, p *scope.NodeGroup, pool *clusterv1.MachinePool, obj *expv1.AzureMachinePool) (err error) {
	if p.Cluster.ControlPlane != "" {
		if err := r.shareSubnet(ctx, p); err != nil {
			return err
		}
	}
	if p.Spec, err = model.NewPool(p.Cluster, pool, obj); err != nil {
		return scope.Invalid(err)
	}
	p.Placement = p.Spec.Placement
	name := model.KubeadmConfigOf(pool)
	if name == "" {
		p.Spec.SupplyKubeadm(model.Kubeadm{})
		return nil
	}
	config, err := await[bootstrapv1.KubeadmConfig](ctx, r.deps.Client, obj.Namespace, name)
	if err != nil {
		return err
	}
	if err := model.CheckKubeadmConfigFor(config, p.Spec.Version); err != nil {
		return invalidIn(config, err)
	}
	return r.readWorkersKubeadm(ctx, p, config, model.PoolKubeadm(config), obj.Name)
}

func (r azureMachinePoolReconciler) owningPool(ctx context.Context, obj *expv1.AzureMachinePool) (*clusterv1.MachinePool, error) {
	if owner := model.OwnerOf(obj, model.KindMachinePool); owner != nil {
		pool, err := find[clusterv1.MachinePool](ctx, r.deps.Client, obj.Namespace, owner.Name)
		if err != nil {
			return nil, err
		}
		if pool != nil && byInfrastructure.value(pool) == obj.Name {
			return pool, awaitAdoption(obj, pool)
		}
	}
	return nil, chain.Pending(reason.WaitingForMachinePool, "waiting for a MachinePool whose infrastructureRef names this AzureMachinePool, and for its Cluster").UntilWoken()
}

func reportAzureMachinePool(obj *expv1.AzureMachinePool, p *scope.NodeGroup, outcome chain.Outcome) {
	if outcome.State == chain.StateDone {
		obj.Status.Ready, obj.Status.Version = true, p.Spec.Version.String()
	}
	status, observed := p.Status.Lookup()
	if !observed {
		return
	}
	if _, known := p.Hibernation.Lookup(); known {
		reportWorkersOff(obj, p.WorkersOff())
	}
	var machines []scope.Machine
	for _, w := range status.Workers {
		machines = append(machines, w.Machine)
	}
	obj.Status.ProvisioningState = stateOf(machines)
	obj.Status.Replicas, obj.Status.Instances = 0, nil
	for _, m := range machines {
		if m.Node.Ready {
			obj.Status.Replicas++
		}
		obj.Status.Instances = append(obj.Status.Instances, &expv1.AzureMachinePoolInstanceStatus{
			ProviderID: m.ID.ProviderID(), InstanceID: m.ID.Name(), InstanceName: m.ComputerName,
			ProvisioningState: new(infrav1.ProvisioningState(m.State)), LatestModelApplied: m.UpToDate, Version: m.Node.Version,
		})
	}
}
