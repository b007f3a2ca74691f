package plan

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/azure/overlay"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// roll is a node group's, as its own strategy has been seen to go.
type roll struct {
	// original has that strategy.
	original client.Object
	// steps counts the reconciles that deleted outdated machines, and pace is the most that one did.
	steps, pace int
}

// widenRollout lets the middle of a long roll take many machines at a time, since a reconcile costs as much
// as its group is large. The same machines go. The first and last steps keep the group's own
// strategy: they show whether it gets anywhere, and one of them has the peak in cores.
func (p *Planner) widenRollout(ctx context.Context, obj client.Object, moves []overlay.Move) error {
	const observedSteps, lastSteps = 2, 3
	outdated, isGroup := outdatedIn(obj)
	if !isGroup {
		return nil
	}
	key, deleted := p.memory.KeyOf(obj), p.countOutdated(moves)
	r := p.rolls[key]
	if r.steps < observedSteps {
		if deleted > 0 {
			p.rolls[key] = roll{original: obj, steps: r.steps + 1, pace: max(r.pace, deleted)}
		}
		return nil
	}

	var maxUnavailable *intstr.IntOrString
	// The status is of the beginning of the reconcile.
	if stride := (outdated - deleted - lastSteps*r.pace) / 2; stride > r.pace {
		maxUnavailable = new(intstr.FromInt(stride))
	}
	return p.deps.Edit(ctx, obj, func() { setStrategy(obj, r.original, maxUnavailable) })
}

// outdatedIn reads from the status of a node group how many of its machines are outdated.
func outdatedIn(obj client.Object) (n int, isGroup bool) {
	switch group := obj.(type) {
	case *expv1.AzureMachinePool:
		for _, instance := range group.Status.Instances {
			if !instance.LatestModelApplied {
				n++
			}
		}
		return n, true
	case *clusterv1.MachineDeployment:
		return int(ptr.Deref(group.Status.Replicas, 0) - ptr.Deref(group.Status.UpToDateReplicas, 0)), true
	}
	return 0, false
}

// setStrategy gives a node group the strategy of original, with another maxUnavailable unless that is nil.
func setStrategy(obj, original client.Object, maxUnavailable *intstr.IntOrString) {
	switch group := obj.(type) {
	case *expv1.AzureMachinePool:
		was, _ := original.(*expv1.AzureMachinePool)
		group.Spec.Strategy = *was.Spec.Strategy.DeepCopy()
		if maxUnavailable != nil {
			group.Spec.Strategy.RollingUpdate = cmp.Or(group.Spec.Strategy.RollingUpdate, &expv1.MachineRollingUpdateDeployment{})
			group.Spec.Strategy.RollingUpdate.MaxUnavailable = maxUnavailable
		}
	case *clusterv1.MachineDeployment:
		was, _ := original.(*clusterv1.MachineDeployment)
		group.Spec.Rollout.Strategy = *was.Spec.Rollout.Strategy.DeepCopy()
		if maxUnavailable != nil {
			group.Spec.Rollout.Strategy.Type = clusterv1.RollingUpdateMachineDeploymentStrategyType
			group.Spec.Rollout.Strategy.RollingUpdate.MaxUnavailable = maxUnavailable
		}
	}
}

func (p *Planner) countOutdated(moves []overlay.Move) (n int) {
	for _, move := range moves {
		if !move.Created && p.deletions[move.ID.Key()].Cause == model.Outdated {
			n++
		}
	}
	return n
}
