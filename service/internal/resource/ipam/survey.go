package ipam

import (
	"context"
	"net/netip"
	"slices"
	"time"

	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// With more than manyVNets, or as many clusters, allocations share a survey for up to surveyTTL, as the driver
// shares a read. What it then lacks are VNets that someone else has just made: ours have their claims.
const (
	manyVNets = 200
	surveyTTL = 30 * time.Second
)

// survey is the VNets of all subscriptions that clusters use.
type survey struct {
	vnets []*azureVNet
	// ranges are those of each of vnets.
	ranges []vnetRanges
	large  bool
	// releases is the allocator's count from before the listings.
	releases uint64
	// restored says that lost claims have been looked for among vnets.
	restored bool
}

// surveyFor returns one that an allocation may go by. The caller holds globalLock, and drew asked before it queued for that.
func (m *IPAM) surveyFor(ctx context.Context, p *scope.Base, asked uint64) (*survey, error) {
	if m.mayReuseSurvey(p.Placement.SubscriptionID) {
		return m.survey, nil
	}
	m.survey = nil
	s := &survey{releases: m.releases.Load()}
	clusters, err := m.clusters(ctx)
	if err != nil {
		return nil, err
	}
	if s.vnets, err = m.listVNets(ctx, p, clusters, asked); err != nil {
		return nil, err
	}
	for _, v := range s.vnets {
		s.ranges = append(s.ranges, rangesInAzure(v))
	}
	s.large, m.survey = max(len(clusters), len(s.vnets)) > manyVNets, s
	return s, nil
}

func (m *IPAM) mayReuseSurvey(subscription string) bool {
	own, listed := m.listings[subscription]
	// A claim that is gone has either freed its range, or is lost and has to be restored.
	if m.survey == nil || !listed || own.err != nil || m.survey.releases != m.releases.Load() {
		return false
	}
	return m.deps.DryRun || (m.survey.large && m.watching() && m.deps.Clock.Since(own.at) < surveyTTL)
}

// overlapping returns the range of a VNet other than own that overlaps cidr.
func (s *survey) overlapping(cidr netip.Prefix, own model.ID) (use, bool) {
	for i, r := range s.ranges {
		if slices.ContainsFunc(r.vnet, cidr.Overlaps) && !s.vnets[i].ID.Equal(own) {
			return usedByVNets(s.vnets[i : i+1]).overlapping(cidr)
		}
	}
	return use{}, false
}

// vnetRanges are those of a VNet and its subnets, in Azure or in a spec.
type vnetRanges struct{ vnet, subnets []netip.Prefix }

func rangesInAzure(v *azureVNet) vnetRanges {
	r := vnetRanges{vnet: v.ranges()}
	for _, s := range v.Properties.Subnets {
		r.subnets = append(r.subnets, s.ranges()...)
	}
	return r
}

func rangesInSpec(infra *infrav1.AzureCluster) vnetRanges {
	r := vnetRanges{vnet: parseAll(infra.Spec.NetworkSpec.Vnet.CIDRBlocks)}
	for _, s := range infra.Spec.NetworkSpec.Subnets {
		r.subnets = append(r.subnets, parseAll(s.CIDRBlocks)...)
	}
	return r
}

func (m *IPAM) rangesInSpecs(ctx context.Context) ([]vnetRanges, error) {
	if m.watching() {
		return m.specs.all(), nil
	}
	clusters, err := m.clusters(ctx)
	all := make([]vnetRanges, len(clusters))
	for i, c := range clusters {
		all[i] = rangesInSpec(c.AzureCluster)
	}
	return all, err
}

// avoidedRanges returns the ranges of VNets. Those of their subnets are for a block
// of the prefix length that has to lie within a larger VNet's range.
func avoidedRanges(f family, length int, sources ...[]vnetRanges) (avoided []netip.Prefix) {
	larger := func(r netip.Prefix) bool { return familyOf(r) == f && r.Bits() < length }
	for _, all := range sources {
		avoided = slices.Grow(avoided, len(all))
		for _, r := range all {
			if avoided = append(avoided, r.vnet...); len(r.vnet) == 0 || slices.ContainsFunc(r.vnet, larger) {
				avoided = append(avoided, r.subnets...)
			}
		}
	}
	return avoided
}
