package controller

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// stateOf returns the state of the first machine that has not succeeded.
func stateOf(machines []scope.Machine) *infrav1.ProvisioningState {
	if len(machines) == 0 {
		return nil
	}
	i := slices.IndexFunc(machines, func(m scope.Machine) bool { return m.State != string(infrav1.Succeeded) })
	return new(infrav1.ProvisioningState(machines[max(i, 0)].State))
}

// observedGeneration returns the generation with which the reconcile began.
func observedGeneration(obj client.Object) int64 {
	return meta.FindStatusCondition(scope.ConditionsOf(obj).GetConditions(), chain.ConditionReady).ObservedGeneration
}

func setCondition(obj client.Object, conditionType string, holds bool, otherwise string) {
	reason := strings.TrimLeft(strings.TrimPrefix(conditionType, "Master"), "0123456789")
	c := metav1.Condition{Type: conditionType, Status: metav1.ConditionTrue, Reason: reason, ObservedGeneration: observedGeneration(obj)}
	if !holds {
		c.Status, c.Reason, c.Message = metav1.ConditionFalse, "Not"+reason, otherwise
	}
	putCondition(obj, c)
}

func putCondition(obj client.Object, c metav1.Condition) {
	conditions := scope.ConditionsOf(obj).GetConditions()
	meta.SetStatusCondition(&conditions, c)
	scope.ConditionsOf(obj).SetConditions(conditions)
}

func removeConditions(obj client.Object, types ...string) {
	conditions := scope.ConditionsOf(obj)
	conditions.SetConditions(slices.DeleteFunc(conditions.GetConditions(), func(c metav1.Condition) bool { return slices.Contains(types, c.Type) }))
}
