package controller

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/azure-operator/azure-operator/service/internal/machine"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// healthCheckReconciler keeps the status of MachineHealthChecks. The objects that manage the machines do the checks.
type healthCheckReconciler struct{ *common }

func (r healthCheckReconciler) controller() reconcile.Reconciler { return r }

func (r healthCheckReconciler) watches(mgr manager.Manager) *builder.Builder {
	list := &clusterv1.MachineHealthCheckList{}
	return r.watch(mgr, &clusterv1.MachineHealthCheck{}).
		Watches(&clusterv1.Cluster{}, r.related(list, byCluster), builder.WithPredicates(beyondStatus)).
		Watches(&clusterv1.Machine{}, r.related(list, byCluster))
}

func (r healthCheckReconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	obj, err := find[clusterv1.MachineHealthCheck](ctx, r.deps.Client, req.Namespace, req.Name)
	if obj == nil {
		return reconcile.Result{}, err
	}
	cluster, err := find[clusterv1.Cluster](ctx, r.deps.Client, obj.Namespace, obj.Spec.ClusterName)
	if cluster == nil || !isOurs(cluster) || r.paused(ctx, obj) {
		return reconcile.Result{}, err
	}
	check, invalid := model.NewHealthCheck(obj)
	selected, err := machine.Selected(ctx, r.deps.Client, client.ObjectKeyFromObject(cluster), check)
	if err == nil {
		err = r.deps.EditStatus(ctx, obj, func() { reportHealthCheck(obj, check, invalid, selected) })
	}
	if apierrors.IsConflict(err) {
		return reconcile.Result{RequeueAfter: time.Second}, nil
	}
	return reconcile.Result{}, err
}

func reportHealthCheck(obj *clusterv1.MachineHealthCheck, check model.HealthCheck, invalid error, selected []clusterv1.Machine) {
	status := &obj.Status
	var healthy int32
	status.Targets = nil
	for _, m := range selected {
		status.Targets = append(status.Targets, m.Name)
		if m.Status.NodeRef.IsDefined() && meta.IsStatusConditionTrue(m.Status.Conditions, clusterv1.MachineHealthCheckSucceededCondition) {
			healthy++
		}
	}
	slices.Sort(status.Targets)

	unhealthy := machine.CountUnhealthy(selected)
	allowed, spare := check.Allows(unhealthy, len(selected))
	c := metav1.Condition{Type: clusterv1.MachineHealthCheckRemediationAllowedCondition, Status: metav1.ConditionFalse, ObservedGeneration: obj.Generation}
	switch {
	case invalid != nil:
		c.Reason, c.Message, spare = string(reason.InvalidSpec), fmt.Sprintf("the default repair settings apply, since %v", invalid), 0
	case allowed:
		c.Status, c.Reason = metav1.ConditionTrue, clusterv1.MachineHealthCheckRemediationAllowedReason
	default:
		c.Reason = clusterv1.MachineHealthCheckTooManyUnhealthyReason
		c.Message = fmt.Sprintf("%d of %d machines are unhealthy, which is outside spec.remediation.triggerIf", unhealthy, len(selected))
	}
	meta.SetStatusCondition(&status.Conditions, c)
	status.ObservedGeneration = obj.Generation
	status.ExpectedMachines, status.CurrentHealthy, status.RemediationsAllowed = new(int32(len(selected))), &healthy, new(int32(spare))
}
