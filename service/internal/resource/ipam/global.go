package ipam

import (
	"context"
	"net/netip"
	"slices"

	"github.com/giantswarm/microerror"
	corev1 "k8s.io/api/core/v1"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// claimNew claims a range that the VNet does not have in Azure yet: the draft's, or else the lowest free one.
func (m *IPAM) claimNew(ctx context.Context, p *scope.Infrastructure, f family, vnet azureVNet, draft claim) (claim, error) {
	peered, err := m.readPeered(ctx, p, vnet)
	if err != nil {
		return claim{}, err
	}
	if u, overlaps := peered.used().overlapping(draft.cidr()); overlaps {
		return claim{}, unpeerable(draft, u)
	}
	draft = draft.withPeers(remotesOf(p.Cluster.Network))

	asked := m.sequence.Add(1)
	if err := m.globalLock.Acquire(ctx, 1); err != nil {
		return claim{}, microerror.Mask(err)
	}
	defer m.globalLock.Release(1)

	survey, err := m.surveyFor(ctx, &p.Base, asked)
	if err != nil {
		return claim{}, err
	}
	choose := exactly(draft, vnetField)
	if !draft.cidr().IsValid() {
		if err := m.restoreClaims(ctx, survey); err != nil {
			return claim{}, err
		}
		specs, err := m.rangesInSpecs(ctx)
		if err != nil {
			return claim{}, err
		}
		length := m.vnetLength(p.Cluster.Network, f)
		choose = m.globalSpace(p.Cluster, f, peered, avoidedRanges(f, length, survey.ranges, specs)).lowest(draft, length)
	}
	c, err := m.acquire(ctx, request{by: p.Object, draft: draft, choose: choose})
	if err != nil {
		return claim{}, err
	}
	return c, m.reportOverlap(ctx, p, c, survey)
}

// reportOverlap only warns: subscriptions are full of VNets that will never be peered.
func (m *IPAM) reportOverlap(ctx context.Context, p *scope.Infrastructure, c claim, s *survey) error {
	cidr := c.cidr()
	u, overlaps := s.overlapping(cidr, c.resource())
	if !overlaps {
		others, err := m.knownIn(ctx, globalScope)
		if err != nil {
			return err
		}
		other := others.find(func(other *parsedClaim) bool {
			// Of two exclusive claims that overlap, the other has been withdrawn.
			return other.prefix.Overlaps(cidr) && other.Name != c.Name && (!other.isExclusive || !c.exclusive())
		})
		u, overlaps = use{other.cidr(), other.holder()}, other.exists()
	}
	if overlaps {
		m.deps.Events.Eventf(p.Object, nil, corev1.EventTypeWarning, string(reason.RangeOverlaps), "Allocate",
			"%s: %s overlaps %s, so the two cannot be peered with each other or with one hub", vnetField, cidr, u)
	}
	return nil
}

func (m *IPAM) globalSpace(c model.Cluster, f family, peered peered, avoided []netip.Prefix) space {
	pool := m.poolOf(f)
	return space{
		parents: []netip.Prefix{pool.cidr},
		used:    slices.Concat(usedBy("--service.ipam.reserved", m.deps.Settings.IPAM.Reserved...), usedByKubernetes(c.Kubernetes), peered.used()),
		avoided: avoided,
		name:    "the operator's " + pool.flag,
		remedy:  "free a range, change that flag, ask for a smaller VNet with " + pool.sizeSetting + ", or write " + vnetField,
	}
}

// usedByVNets covers their subnets too, which Azure keeps within them.
func usedByVNets(vnets []*azureVNet) uses {
	var all uses
	for _, v := range vnets {
		all = append(all, usedBy("the VNet "+string(v.ID), v.ranges()...)...)
	}
	return all
}
