package scope

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/chain"
)

// ConditionsOf gives access to the conditions of an object of any of our kinds.
func ConditionsOf(obj client.Object) chain.Conditions {
	if old, ok := obj.(v1beta1Conditions); ok {
		return adapter{old}
	}
	return obj.(chain.Conditions) //nolint:forcetypeassert // Every kind has one form or the other.
}

// v1beta1Conditions are what Azure's kinds carry. They have no observedGeneration.
type v1beta1Conditions interface {
	GetConditions() clusterv1beta1.Conditions
	SetConditions(clusterv1beta1.Conditions)
}

type adapter struct{ old v1beta1Conditions }

func (a adapter) GetConditions() []metav1.Condition {
	var conditions []metav1.Condition
	for _, c := range a.old.GetConditions() {
		conditions = append(conditions, metav1.Condition{
			Type: string(c.Type), Status: metav1.ConditionStatus(c.Status),
			Reason: c.Reason, Message: c.Message, LastTransitionTime: c.LastTransitionTime,
		})
	}
	return conditions
}

func (a adapter) SetConditions(conditions []metav1.Condition) {
	var old clusterv1beta1.Conditions
	for _, c := range conditions {
		old = append(old, clusterv1beta1.Condition{
			Type: clusterv1beta1.ConditionType(c.Type), Status: corev1.ConditionStatus(c.Status),
			Reason: c.Reason, Message: c.Message, LastTransitionTime: c.LastTransitionTime,
		})
	}
	a.old.SetConditions(old)
}
