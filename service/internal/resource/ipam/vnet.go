package ipam

import (
	"context"
	"net/netip"
	"slices"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

const vnetField = "spec.networkSpec.vnet.cidrBlocks"

// shareVNet returns the ranges of someone else's VNet, which nobody claims.
func (m *IPAM) shareVNet(ctx context.Context, n model.Network, vnet azureVNet, held claims) ([]netip.Prefix, error) {
	if err := m.withdraw(ctx, held...); err != nil {
		return nil, err
	}
	ranges := n.Ranges
	for _, f := range familiesOf(n) {
		switch built, written := f.among(vnet.ranges()), f.among(n.Ranges); {
		case len(built) == 0:
			return nil, chain.Stalled(reason.InvalidRange, "spec.networkSpec.vnet: %s has no %s range: add one in Azure", vnet.ID.Describe(), f)
		case len(written) == 0:
			ranges = union(ranges, built)
		case len(without(written, built)) > 0:
			return nil, chain.Stalled(reason.RangeImmutable, "%s: %s is someone else's and has %s, not %s: write that, or remove the field",
				vnetField, vnet.ID.Describe(), join(built), join(written))
		}
	}
	return ranges, nil
}

// claimVNet claims the ranges of the cluster's own VNet, and no others. It returns those of the spec first.
func (m *IPAM) claimVNet(ctx context.Context, p *scope.Infrastructure, vnet azureVNet, held claims) ([]netip.Prefix, error) {
	ranges := p.Cluster.Network.Ranges
	for _, f := range familiesOf(p.Cluster.Network) {
		claimed, err := m.claimFamily(ctx, p, f, vnet, held.filter(f.has))
		if err != nil {
			return nil, err
		}
		ranges = union(ranges, claimed)
	}
	return ranges, nil
}

// claimFamily is claimVNet for one family.
func (m *IPAM) claimFamily(ctx context.Context, p *scope.Infrastructure, f family, vnet azureVNet, held claims) ([]netip.Prefix, error) {
	n, built := p.Cluster.Network, f.among(vnet.ranges())
	wanted, err := wantedRanges(n, f, m.vnetLength(n, f), built, held)
	if err != nil {
		return nil, err
	}
	if err := p.Cluster.CheckAddedRanges(slices.Concat(built, held.ranges()), wanted); err != nil {
		return nil, chain.Stalled(reason.RangeInUse, "%v", err)
	}
	isWanted := func(c claim) bool { return slices.Contains(wanted, c.cidr()) }
	if err := m.withdraw(ctx, held.filter(func(c claim) bool { return !isWanted(c) })...); err != nil {
		return nil, err
	}
	held = held.filter(isWanted)

	if len(wanted) == 0 {
		c, err := m.claimNew(ctx, p, f, vnet, networkOf(&p.Base).vnetClaim(n.VNet.ID, f, nil))
		return []netip.Prefix{c.cidr()}, err
	}
	for _, cidr := range without(wanted, held.ranges()) {
		c := networkOf(&p.Base).vnetClaim(n.VNet.ID, f, held).with(cidr, m.poolOf(f).cidr)
		if slices.Contains(built, cidr) {
			c, err = m.claimBuilt(ctx, p.AzureCluster, c)
		} else {
			c, err = m.claimNew(ctx, p, f, vnet, c)
		}
		if err != nil {
			return nil, err
		}
		if c.cidr() != cidr {
			return nil, changed(p.Object)
		}
		held = append(held, c)
	}
	return wanted, nil
}

// wantedRanges returns the ranges of a family that the VNet should have, or none if one of the prefix length is to be allocated.
func wantedRanges(n model.Network, f family, length int, built []netip.Prefix, held claims) ([]netip.Prefix, error) {
	if written := f.among(n.Ranges); len(written) > 0 {
		// Ranges that others added to our VNet need not be in the spec.
		fixed := without(built, without(built, held.ranges()))
		if len(fixed) == 0 && len(without(built, written)) == len(built) {
			fixed = built
		}
		if dropped := without(fixed, written); len(dropped) > 0 {
			return nil, chain.Stalled(reason.RangeImmutable, "%s: cannot change from %s to %s once the VNet exists in Azure: change it back, and add a range if you need more room",
				vnetField, join(fixed), join(written))
		}
		return written, nil
	}

	// The user may be correcting a size that left no room for the subnets.
	resized := len(built) == 0 && len(held) == 1 && held[0].allocated() && held[0].cidr().Bits() != length
	switch {
	case len(held) > 0 && !resized:
		return held.ranges(), nil
	case len(built) > 0:
		return built, nil
	}
	for _, s := range subnetsOf(n) {
		if f.in(&s).IsValid() {
			return nil, chain.Stalled(reason.InvalidRange, "%s: the subnet has an %s range and the VNet has none: write one in %s too, or remove both to have them allocated",
				subnetField(s), f, vnetField)
		}
	}
	return nil, nil
}
