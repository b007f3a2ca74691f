package ipam

import (
	"context"
	"slices"
	"strings"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

func (m *IPAM) ensureNetwork(ctx context.Context, p *scope.Infrastructure) error {
	held, err := m.known(ctx, networkOf(&p.Base).selector())
	if err != nil {
		return err
	}
	settled, err := m.settled(ctx, p, held)
	if err != nil {
		return err
	}
	n := p.Cluster.Network
	if settled {
		p.OwnVNet = len(held.global()) > 0
	} else if n, err = m.allocateNetwork(ctx, p); err != nil {
		return err
	}
	if err := m.checkUsable(ctx, p, n, held.global()); err != nil {
		return err
	}
	if settled {
		err = m.forgetPeers(ctx, n, held.global())
	} else {
		err = m.deps.Edit(ctx, p.AzureCluster, func() { mirrorNetwork(p, n) })
	}
	if err != nil {
		return err
	}
	p.Network.Set(n)
	return nil
}

// settled reports whether the spec and the claims agree, and leave nothing to allocate.
func (m *IPAM) settled(ctx context.Context, p *scope.Infrastructure, held claims) (bool, error) {
	n := p.Cluster.Network
	if !vnetSettled(p, held) || slices.ContainsFunc(held, func(c claim) bool { return m.stale(p, c) }) {
		return false, nil
	}
	// Once the spec has been applied, the subnets exist and keep their sizes.
	var needs demands
	if !p.Applied() {
		var err error
		if needs, err = m.demandsOn(ctx, p); err != nil {
			return false, err
		}
	}
	return !slices.ContainsFunc(m.subnetRequests(p, n, held, needs), func(r subnetRequest) bool { return !r.settled() || r.outgrown() }), nil
}

func vnetSettled(p *scope.Infrastructure, held claims) bool {
	n := p.Cluster.Network
	if len(ipv4.among(n.Ranges)) == 0 || slices.ContainsFunc(n.Ranges, model.IsIPv6) != n.DualStack {
		return false
	}
	if shared := held.named(networkOf(&p.Base).subnetName(n.ControlPlane.ID.Name(), ipv4)).Annotations[sharedAnnotation]; shared != "" {
		return shared == join(n.Ranges)
	}
	return sameRanges(n.Ranges, held.global().ranges())
}

// stale reports whether a claim is from an earlier spec with IPv6, a VNet's from an unfinished
// attempt or another placement, or that of a subnet which has left both the spec and Azure.
func (m *IPAM) stale(p *scope.Infrastructure, c claim) bool {
	n := p.Cluster.Network
	switch {
	case ipv6.has(c) && !n.DualStack:
		return true
	case c.Spec.Scope == globalScope:
		return !c.holds(n.VNet.ID)
	}
	s, _ := n.Subnet(c.Spec.Holder.Subnet)
	return unlisted(p, c) && !m.deps.OwnedIDs(p).Has(s.ID)
}

// unlisted reports whether a claim is for a subnet that is no pool's, and has left the spec.
func unlisted(p *scope.Infrastructure, c claim) bool {
	n, name := p.Cluster.Network, c.Spec.Holder.Subnet
	s, listed := n.Subnet(name)
	return c.Spec.Scope != globalScope && !listed && !isPool(p, name) && !s.ID.Equal(n.Bastion.Subnet.ID)
}

func isPool(p *scope.Infrastructure, subnet string) bool {
	return slices.Contains(p.Pools, strings.ToLower(subnet))
}

// allocateNetwork brings the claims in line with the spec and Azure, and returns the network with their ranges.
func (m *IPAM) allocateNetwork(ctx context.Context, p *scope.Infrastructure) (model.Network, error) {
	n := p.Cluster.Network
	held, err := m.prune(ctx, p)
	if err != nil {
		return n, err
	}
	vnet, err := readVNet(ctx, p.Azure, n.VNet.ID)
	if err != nil {
		return n, err
	}
	parent := subnetParent{scope: &p.Base, cluster: p.Cluster, vnet: vnet, ownedIDs: m.deps.OwnedIDs(p).All()}
	controlPlane := held.named(networkOf(&p.Base).subnetName(n.ControlPlane.ID.Name(), ipv4))
	if err := chain.Join(parent.checkVNet(), parent.checkName(n.ControlPlane, controlPlane)); err != nil {
		return n, err
	}

	if parent.shared() {
		parent.ranges = vnet.ranges()
		n.Ranges, err = m.shareVNet(ctx, n, vnet, held.global())
	} else {
		n.Ranges, err = m.claimVNet(ctx, p, vnet, held.global())
		parent.ranges = n.Ranges
	}
	if err != nil {
		return n, err
	}
	return m.claimSubnets(ctx, p, parent, n, held)
}

// prune withdraws the cluster's stale claims, and returns the others.
func (m *IPAM) prune(ctx context.Context, p *scope.Infrastructure) (claims, error) {
	all, err := list(ctx, m.deps.Live, networkOf(&p.Base).selector())
	if err != nil {
		return nil, err
	}
	// After the list, so that none of these claims was made for a later spec than ours.
	if err := m.checkCurrent(ctx, p.Object); err != nil {
		return nil, err
	}
	var held, stale claims
	for _, c := range all {
		// The cache may not have shown us a pool yet.
		ofPool := c.Spec.Holder.Kind == model.KindAzureMachinePool
		if m.stale(p, c) && (!ofPool || m.abandoned(ctx, c)) {
			stale = append(stale, c)
		} else {
			held = append(held, c)
		}
	}
	return held, chain.Join(m.withdraw(ctx, stale...), m.sweep(ctx))
}

// releaseNetwork frees all the cluster's ranges. Its pools and its VNet are gone by now.
func (m *IPAM) releaseNetwork(ctx context.Context, p *scope.Infrastructure) error {
	held, err := list(ctx, m.deps.Live, networkOf(&p.Base).selector())
	if err != nil {
		return err
	}
	return chain.Join(m.withdraw(ctx, held...), m.sweep(ctx))
}
