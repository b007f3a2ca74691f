package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/azure/overlay"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// cores is what the plan takes of quotas, region by region.
type cores []*site

// site is a region of one subscription.
type site struct {
	subscriptionID, location string
	client                   *azure.Client
	// demands are by quota, in lower case, and by object.
	demands map[string]map[azure.Owner]*demand
}

// demand is how many cores more than today one object's machines have, and have had at most.
type demand struct{ now, peak int }

// countCores follows the machines that one reconcile of obj has made and deleted.
func (p *Planner) countCores(ctx context.Context, obj client.Object, moves []overlay.Move) error {
	if len(moves) == 0 || obj == nil || obj.GetDeletionTimestamp() != nil {
		return nil
	}
	placement, err := model.PlacementOf(obj)
	if placement == nil {
		return err
	}
	i := slices.IndexFunc(p.cores, func(s *site) bool {
		return s.subscriptionID == placement.SubscriptionID && s.location == placement.Location
	})
	if i < 0 {
		i, p.cores = len(p.cores), append(p.cores, &site{
			subscriptionID: placement.SubscriptionID, location: placement.Location, demands: map[string]map[azure.Owner]*demand{},
			client: p.deps.AzureClient(moves[0].Owner, *placement, nil),
		})
	}
	region, err := p.cores[i].client.Region(ctx)
	if err != nil {
		return err
	}
	// Azure takes a while over a deletion, so what a reconcile makes is there before what it deletes is gone.
	for _, created := range []bool{true, false} {
		for _, move := range moves {
			if size, err := region.Size("", move.Size); err == nil && move.Created == created {
				p.cores[i].count(move, size)
			}
		}
	}
	return nil
}

func (s *site) count(move overlay.Move, size azure.Size) {
	quotas, change := []string{azure.RegionalCores, size.Family}, size.Cores
	if move.Spot {
		quotas = []string{azure.SpotCores}
	}
	if !move.Created {
		change = -change
	}
	for _, quota := range quotas {
		quota = strings.ToLower(quota)
		if s.demands[quota] == nil {
			s.demands[quota] = map[azure.Owner]*demand{}
		}
		d := cmp.Or(s.demands[quota][move.Owner], &demand{})
		d.now += change
		d.peak = max(d.peak, d.now)
		s.demands[quota][move.Owner] = d
	}
}

// needed sums the objects' peaks: their rolls run side by side.
func (s *site) needed(quota string) (sum int) {
	for _, d := range s.demands[strings.ToLower(quota)] {
		sum += d.peak
	}
	return sum
}

func (p *Planner) reportQuotas(ctx context.Context) {
	for _, s := range p.cores {
		usages, err := s.client.Usages(ctx)
		if err != nil {
			p.note(Remark{Reason: reason.QuotaNotChecked, Message: fmt.Sprintf("the quota in %s is not checked: %v", s.location, err)})
		}
		for _, usage := range usages {
			q := Quota{
				SubscriptionID: s.subscriptionID, Location: s.location, Name: cmp.Or(usage.Name.LocalizedValue, usage.Name.Value),
				Used: usage.CurrentValue, Needed: s.needed(usage.Name.Value), Limit: usage.Limit,
			}
			if q.Needed == 0 {
				continue
			}
			p.plan.Quotas = append(p.plan.Quotas, q)
			if q.Used+q.Needed > q.Limit {
				p.plan.Problems = append(p.plan.Problems, Remark{Reason: reason.QuotaExceeded, Message: fmt.Sprintf(
					"the quota %q in %s has %d cores free, and the plan needs %d, surge included: raise it to %d, or ask for fewer or smaller machines",
					q.Name, q.Location, max(0, q.Limit-q.Used), q.Needed, q.Used+q.Needed)})
			}
		}
	}
}
