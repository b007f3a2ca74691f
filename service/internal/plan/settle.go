package plan

import (
	"cmp"
	"context"
	"fmt"

	"github.com/giantswarm/microerror"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/plan/memory"
)

// Without a bound, controllers that undo each other's work would keep a plan from ending.
const (
	maxRounds     = 100
	maxReconciles = 2000
)

// settle makes rounds over the affected objects until one writes nothing.
func (p *Planner) settle(ctx context.Context, controllers []Controller) error {
	for round := range maxRounds {
		before, progress := p.writes(), Progress{Step: fmt.Sprint("Reconciling, round ", round+1)}
		for _, controller := range controllers {
			for _, key := range p.affectedOf(controller) {
				progress.Total = len(p.affected)
				p.onProgress(progress)
				if err := p.settleObject(ctx, controller, key); err != nil {
					return err
				}
				progress.Done++
			}
		}
		if p.writes() == before {
			return nil
		}
	}
	return microerror.Mask(fmt.Errorf("the controllers have not settled after %d rounds, so there is no plan", maxRounds))
}

func (p *Planner) settleObject(ctx context.Context, controller Controller, key memory.Key) error {
	if skipped, err := p.skips(ctx, key); skipped || err != nil {
		return err
	}
	for range maxReconciles {
		before := p.writes()
		p.outcome = chain.Outcome{}
		requeue, failure := controller.Reconciler.Reconcile(ctx, reconcile.Request{NamespacedName: key.ObjectKey})
		if err := ctx.Err(); err != nil {
			return microerror.Mask(err)
		}
		obj, err := p.memory.Find(ctx, key)
		if err != nil {
			return err
		}
		p.results[key] = resultOf(obj, requeue, failure, p.outcome)

		moves := p.azure.TakeMoves()
		p.watchAPI(key, obj, moves)
		if err := cmp.Or(p.countCores(ctx, obj, moves), p.widenRollout(ctx, obj, moves), p.passGate(ctx, obj)); err != nil || p.writes() == before {
			return err
		}
	}
	return microerror.Mask(fmt.Errorf("the %s has not settled after %d reconciles, so there is no plan", key, maxReconciles))
}

func (p *Planner) writes() int { return p.azure.Writes() + len(p.memory.Written()) }
