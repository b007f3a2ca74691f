package plan

import (
	"context"

	"k8s.io/apimachinery/pkg/util/intstr"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/azure/overlay"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// roll is a pool's, as its own strategy has been seen to go.
type roll struct {
	strategy expv1.AzureMachinePoolDeploymentStrategy
	// steps counts the reconciles that deleted outdated machines, and pace is the most that one did.
	steps, pace int
}

// widenRollout lets the middle of a long roll take many machines at a time, since a reconcile costs as much
// as its pool is large. The same machines go. The first and last steps keep the pool's own
// strategy: they show whether it gets anywhere, and one of them has the peak in cores.
func (p *Planner) widenRollout(ctx context.Context, obj client.Object, moves []overlay.Move) error {
	const observedSteps, lastSteps = 2, 3
	pool, ok := obj.(*expv1.AzureMachinePool)
	if !ok {
		return nil
	}
	key := client.ObjectKeyFromObject(pool)
	r := p.rolls[key]
	if r.steps < observedSteps {
		if n := p.countOutdated(moves); n > 0 {
			p.rolls[key] = roll{strategy: *pool.Spec.Strategy.DeepCopy(), steps: r.steps + 1, pace: max(r.pace, n)}
		}
		return nil
	}

	left := -p.countOutdated(moves) // The status is of the beginning of the reconcile.
	for _, instance := range pool.Status.Instances {
		if !instance.LatestModelApplied {
			left++
		}
	}
	return p.deps.Edit(ctx, pool, func() {
		strategy := r.strategy.DeepCopy()
		if stride := (left - lastSteps*r.pace) / 2; stride > r.pace {
			if strategy.RollingUpdate == nil {
				strategy.RollingUpdate = &expv1.MachineRollingUpdateDeployment{}
			}
			strategy.RollingUpdate.MaxUnavailable = new(intstr.FromInt(stride))
		}
		pool.Spec.Strategy = *strategy
	})
}

func (p *Planner) countOutdated(moves []overlay.Move) (n int) {
	for _, move := range moves {
		if !move.Created && p.deletions[move.ID.Key()].Cause == model.Outdated {
			n++
		}
	}
	return n
}
