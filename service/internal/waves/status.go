package waves

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// Status returns the status of a policy of this generation, as it follows from the input and its decision.
func Status(in Input, d Decision, generation int64) v1alpha1.RolloutPolicyStatus {
	status := v1alpha1.RolloutPolicyStatus{ObservedGeneration: generation, Phase: v1alpha1.RolloutIdle, Waves: d.Waves, Conditions: slices.Clone(in.Last.Conditions)}
	ready := metav1.Condition{
		Type: chain.ConditionReady, Status: metav1.ConditionFalse, ObservedGeneration: generation, LastTransitionTime: metav1.NewTime(in.Now),
	}
	switch current := currentOf(d.Waves); {
	case in.Invalid != nil:
		status.Phase, ready.Reason, ready.Message = v1alpha1.RolloutHalted, string(reason.InvalidSpec), in.Invalid.Error()
	case current != nil:
		status.Phase, status.Wave, ready.Reason, ready.Message = current.Phase, current.Name, string(current.Phase), current.Message
	default:
		var clusters int32
		for _, w := range d.Waves {
			clusters += w.Clusters
		}
		ready.Status, ready.Reason, ready.Message = metav1.ConditionTrue, chain.ConditionReady, fmt.Sprintf("selected clusters: %d, and none has a change to make", clusters)
	}
	meta.SetStatusCondition(&status.Conditions, ready)
	if stalled := ready; status.Phase == v1alpha1.RolloutHalted {
		stalled.Type, stalled.Status = chain.ConditionStalled, metav1.ConditionTrue
		meta.SetStatusCondition(&status.Conditions, stalled)
	} else {
		meta.RemoveStatusCondition(&status.Conditions, chain.ConditionStalled)
	}
	return status
}

// currentOf returns the wave that says most about the rollout, or nil if all are idle.
func currentOf(waves []v1alpha1.WaveStatus) *v1alpha1.WaveStatus {
	for _, phase := range []v1alpha1.RolloutPhase{v1alpha1.RolloutHalted, v1alpha1.RolloutProgressing, v1alpha1.RolloutSoaking, v1alpha1.RolloutWaiting} {
		if i := slices.IndexFunc(waves, func(w v1alpha1.WaveStatus) bool { return w.Phase == phase }); i >= 0 {
			return &waves[i]
		}
	}
	return nil
}
