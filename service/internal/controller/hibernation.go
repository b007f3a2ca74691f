package controller

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// reportHibernation returns true if it has said why the Cluster is not Available.
func reportHibernation(obj *clusterv1.Cluster, phase model.HibernationPhase) bool {
	if phase == "" {
		removeConditions(obj, scope.ConditionHibernated)
		return false
	}
	hibernated := metav1.Condition{Type: scope.ConditionHibernated, Status: metav1.ConditionFalse, Reason: string(phase)}
	if phase == model.Hibernated {
		hibernated.Status, hibernated.Message = metav1.ConditionTrue, "it has no workers, and its masters are deallocated"
	}
	if putCondition(obj, hibernated); !phase.WorkersOff() {
		return false
	}
	putCondition(obj, metav1.Condition{
		Type: clusterv1.AvailableCondition, Status: metav1.ConditionFalse, Reason: string(reason.Hibernated),
		Message: "the cluster hibernates", ObservedGeneration: observedGeneration(obj),
	})
	return true
}

// reportWorkersOff says on a group's object whether it is to have no machines.
func reportWorkersOff(group client.Object, off bool) {
	if off {
		setCondition(group, scope.ConditionHibernated, true, "")
	} else {
		removeConditions(group, scope.ConditionHibernated)
	}
}
