package controller

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/resource/dependents"
	"github.com/azure-operator/azure-operator/service/internal/resource/ownerreference"
	"github.com/azure-operator/azure-operator/service/internal/resource/summary"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// machinePoolReconciler reconciles MachinePools.
type machinePoolReconciler struct{ *common }

func (r machinePoolReconciler) controller() reconcile.Reconciler {
	return newController(r.common, []chain.Resource[*scope.MachinePool]{
		ownerreference.MachinePool(r.deps),
		summary.MachinePool(),
		dependents.MachinePool(r.deps),
	}, r.begin, reportMachinePool)
}

func (r machinePoolReconciler) watches(mgr manager.Manager) *builder.Builder {
	list := &clusterv1.MachinePoolList{}
	return r.watch(mgr, &clusterv1.MachinePool{}).
		Watches(&clusterv1.Cluster{}, r.related(list, byCluster), builder.WithPredicates(beyondStatus)).
		Watches(&expv1.AzureMachinePool{}, r.related(list, byInfrastructure))
}

func (r machinePoolReconciler) begin(ctx context.Context, obj *clusterv1.MachinePool) (p *scope.MachinePool, err error) {
	p = &scope.MachinePool{Object: obj}
	if p.Cluster, err = find[clusterv1.Cluster](ctx, r.deps.Client, obj.Namespace, obj.Spec.ClusterName); err != nil {
		return p, err
	}
	ours := isOurPool(obj) && (p.Cluster == nil || isOurs(p.Cluster))
	if !ours && !controllerutil.ContainsFinalizer(obj, model.Finalizer) {
		return p, chain.ErrNotOurs
	}
	p.AzureMachinePool, err = find[expv1.AzureMachinePool](ctx, r.deps.Client, obj.Namespace, obj.Spec.Template.Spec.InfrastructureRef.Name)
	return p, err
}

func isOurPool(pool *clusterv1.MachinePool) bool {
	return model.RefersTo(pool.Spec.Template.Spec.InfrastructureRef, model.KindAzureMachinePool)
}

func reportMachinePool(obj *clusterv1.MachinePool, p *scope.MachinePool, _ chain.Outcome) {
	var counts scope.Counts
	status, wanted := &obj.Status, ptr.Deref(obj.Spec.Replicas, 1)
	status.NodeRefs = nil
	if infra := p.AzureMachinePool; infra != nil {
		for _, instance := range infra.Status.Instances {
			counts.Add(false, instance.LatestModelApplied)
			if instance.Version != "" {
				status.NodeRefs = append(status.NodeRefs, corev1.ObjectReference{APIVersion: "v1", Kind: "Node", Name: instance.InstanceName})
			}
		}
		counts.Ready = infra.Status.Replicas
		reportWorkersOff(obj, meta.IsStatusConditionTrue(scope.ConditionsOf(infra).GetConditions(), scope.ConditionHibernated))
		if infra.Status.Ready {
			status.Initialization = clusterv1.MachinePoolInitializationStatus{InfrastructureProvisioned: new(true), BootstrapDataSecretCreated: new(true)}
		}
	}
	status.Replicas, status.UpToDateReplicas = &counts.Existing, &counts.UpToDate
	status.ReadyReplicas, status.AvailableReplicas = &counts.Ready, &counts.Ready
	status.ObservedGeneration = observedGeneration(obj)

	provisioned := ptr.Deref(status.Initialization.InfrastructureProvisioned, false)
	setCondition(obj, clusterv1.AvailableCondition, provisioned && counts.Ready >= wanted, "fewer nodes are Ready than wanted")
	if meta.IsStatusConditionTrue(status.Conditions, scope.ConditionHibernated) {
		wanted = 0
	}
	switch {
	case obj.DeletionTimestamp != nil:
		status.SetTypedPhase(clusterv1.MachinePoolPhaseDeleting)
	case !provisioned:
		status.SetTypedPhase(clusterv1.MachinePoolPhaseProvisioning)
	case counts.Ready < wanted:
		status.SetTypedPhase(clusterv1.MachinePoolPhaseScalingUp)
	case counts.Existing > wanted:
		status.SetTypedPhase(clusterv1.MachinePoolPhaseScalingDown)
	default:
		status.SetTypedPhase(clusterv1.MachinePoolPhaseRunning)
	}
}
