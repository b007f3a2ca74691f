package controller

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// These give a parent and its children the same value, and so a Cluster and the rules that follow it.
var (
	byGroup = index{"group", func(obj client.Object) string {
		switch o := obj.(type) {
		case *azurev1.MySQLServer:
			return model.ObjectName(o.Spec.ResourceGroup)
		case *azurev1.MySQLDatabase:
			return model.ObjectName(o.Spec.ResourceGroup)
		case *azurev1.MySQLFirewallRule:
			return model.ObjectName(o.Spec.ResourceGroup)
		}
		return obj.GetName()
	}}
	byServer = index{"server", func(obj client.Object) string {
		switch o := obj.(type) {
		case *azurev1.MySQLDatabase:
			return model.ObjectName(o.Spec.Server)
		case *azurev1.MySQLFirewallRule:
			return model.ObjectName(o.Spec.Server)
		}
		return obj.GetName()
	}}
	byFollowed = index{"followed", func(obj client.Object) string {
		if rule, ok := obj.(*azurev1.MySQLFirewallRule); ok {
			return model.ObjectName(rule.Spec.ClusterName)
		}
		return clusterOf(obj)
	}}
)

// readinessChanged passes what can end a wait for a parent.
var readinessChanged = predicate.Or(beyondStatus, updated(func(before, after client.Object) bool { return isReady(before) != isReady(after) }))

func isReady(obj client.Object) bool {
	return meta.IsStatusConditionTrue(scope.ConditionsOf(obj).GetConditions(), chain.ConditionReady)
}

// beginWithoutSpec begins the reconciles that read no spec: that of a deleted
// object, which has no client if it has no record, and that of a skipped one.
func (r *common) beginWithoutSpec(ctx context.Context, p *scope.Base) (begun bool, err error) {
	if err := r.loadState(ctx, p); err != nil {
		return true, err
	}
	switch {
	case p.Object.GetDeletionTimestamp() != nil:
		if err := r.beginDeletion(p); chain.OutcomeOf(err).State != chain.StateReleased {
			return true, err
		}
		return true, nil // It may have children all the same.
	case model.Skipped(p.Object):
		return true, chain.Paused()
	}
	return false, nil
}

// reportProvisioning says in Azure Service Operator's fields what the conditions say.
func reportProvisioning(obj client.Object, status *azurev1.Status, id chain.Value[model.ID], outcome chain.Outcome) {
	ready := meta.FindStatusCondition(status.Conditions, chain.ConditionReady)
	status.ObservedGeneration, status.Message = ready.ObservedGeneration, ready.Message
	status.Provisioned, status.Provisioning, status.FailedProvisioning = false, false, outcome.State == chain.StateStalled
	switch {
	case obj.GetDeletionTimestamp() != nil:
		status.State = "Deleting"
	case outcome.State == chain.StateDone:
		status.State, status.Provisioned, status.Message = "Succeeded", true, "successfully provisioned"
	case status.FailedProvisioning:
		status.State = "Failed"
	default:
		status.State, status.Provisioning = "Provisioning", true
	}
	if id, observed := id.Lookup(); observed {
		status.ResourceID = string(id)
	}
}
