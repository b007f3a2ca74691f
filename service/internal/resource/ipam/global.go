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

	clusters, err := m.clusters(ctx)
	if err != nil {
		return claim{}, err
	}
	vnets, err := m.listVNets(ctx, &p.Base, clusters, asked)
	if err != nil {
		return claim{}, err
	}
	choose := exactly(draft, vnetField)
	if !draft.cidr().IsValid() {
		if err := m.restoreClaims(ctx, clusters, vnets); err != nil {
			return claim{}, err
		}
		length := m.vnetLength(p.Cluster.Network, f)
		choose = m.globalSpace(p.Cluster, f, peered, avoidedRanges(clusters, vnets, length)).lowest(draft, length)
	}
	c, err := m.acquire(ctx, request{by: p.Object, draft: draft, choose: choose})
	if err != nil {
		return claim{}, err
	}
	return c, m.reportOverlap(ctx, p, c, vnets)
}

// reportOverlap only warns: subscriptions are full of VNets that will never be peered.
func (m *IPAM) reportOverlap(ctx context.Context, p *scope.Infrastructure, c claim, vnets []*azureVNet) error {
	cidr := c.cidr()
	used := usedByVNets(slices.DeleteFunc(slices.Clone(vnets), func(v *azureVNet) bool {
		return v.ID.Equal(c.resource()) || !slices.ContainsFunc(v.ranges(), cidr.Overlaps)
	}))
	if len(used) == 0 && !c.allocated() {
		others, err := m.known(ctx, inScope(globalScope))
		if err != nil {
			return err
		}
		used = others.filter(func(other claim) bool { return other.Name != c.Name && other.cidr().Overlaps(cidr) }).uses()
	}
	if u, overlaps := used.overlapping(cidr); overlaps {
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

// avoidedRanges returns the ranges of all VNets in Azure and in specs. Those of their subnets
// are for a block of the prefix length that has to lie within a larger VNet's range.
func avoidedRanges(clusters []cluster, vnets []*azureVNet, length int) (avoided []netip.Prefix) {
	for _, v := range vnets {
		before := len(avoided)
		avoided = append(avoided, v.ranges()...)
		if slices.ContainsFunc(avoided[before:], func(r netip.Prefix) bool { return r.Bits() < length }) {
			for _, s := range v.Properties.Subnets {
				avoided = append(avoided, s.ranges()...)
			}
		}
	}
	for _, c := range clusters {
		avoided = append(avoided, parseAll(c.Spec.NetworkSpec.Vnet.CIDRBlocks)...)
		for _, s := range c.Spec.NetworkSpec.Subnets {
			avoided = append(avoided, parseAll(s.CIDRBlocks)...)
		}
	}
	return avoided
}

// usedByVNets covers their subnets too, which Azure keeps within them.
func usedByVNets(vnets []*azureVNet) uses {
	var all uses
	for _, v := range vnets {
		all = append(all, usedBy("the VNet "+string(v.ID), v.ranges()...)...)
	}
	return all
}
