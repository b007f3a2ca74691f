package ipam

import (
	"context"
	"net/netip"
	"slices"

	"github.com/giantswarm/microerror"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

const peeringsField = "spec.networkSpec.vnet.peerings"

// peered is a cluster's VNet and the VNets that its spec peers it with, as Azure has them.
type peered struct {
	id model.ID
	// vnet may not exist yet.
	vnet azureVNet
	// peers are those that exist. One may be another cluster's, which waits for this one.
	peers []azureVNet
	// unlisted are the VNet's peerings that the spec does not have, and that will stay because they are someone else's.
	unlisted []azurePeering
}

func (m *IPAM) readPeered(ctx context.Context, p *scope.Infrastructure, vnet azureVNet) (peered, error) {
	n := peered{id: p.Cluster.Network.VNet.ID, vnet: vnet}
	listed := remotesOf(p.Cluster.Network)
	for _, id := range listed {
		remote, err := readVNet(ctx, p.Azure, id)
		if err != nil {
			return n, azure.ReadPeer.Explain(err, id)
		}
		if remote.exists() {
			n.peers = append(n.peers, remote)
		}
	}
	for _, peering := range vnet.Properties.VirtualNetworkPeerings {
		if !slices.ContainsFunc(listed, peering.remote().Equal) && !m.deps.OwnedIDs(p).Has(peering.ID) {
			n.unlisted = append(n.unlisted, peering)
		}
	}
	return n, nil
}

func remotesOf(n model.Network) (remotes []model.ID) {
	for _, peering := range n.Peerings {
		remotes = append(remotes, peering.Forward.Remote)
	}
	return remotes
}

// used returns what Azure does not let the VNet overlap: its peers, and their other peers.
// Those may be in subscriptions that the operator cannot list.
func (n peered) used() uses {
	all := usedByPeerings(n.id, n.unlisted)
	for _, peer := range n.peers {
		all = append(all, n.usedThrough(peer)...)
	}
	return all
}

func (n peered) usedThrough(peer azureVNet) uses {
	others := slices.DeleteFunc(slices.Clone(peer.Properties.VirtualNetworkPeerings), func(p azurePeering) bool { return p.remote().Equal(n.id) })
	return append(usedByVNets([]*azureVNet{&peer}), usedByPeerings(peer.ID, others)...)
}

func usedByPeerings(hub model.ID, peerings []azurePeering) uses {
	var all uses
	for _, p := range peerings {
		all = append(all, usedBy("the VNet "+string(p.remote())+peerOf(hub), parseAll(p.Properties.RemoteAddressSpace.AddressPrefixes)...)...)
	}
	return all
}

func peerOf(hub model.ID) string { return " (a peer of " + hub.Name() + ")" }

// connected reports whether Azure has accepted both halves of the peering with a VNet.
func (n peered) connected(remote model.ID) bool {
	return slices.ContainsFunc(n.vnet.Properties.VirtualNetworkPeerings, func(p azurePeering) bool {
		return p.remote().Equal(remote) && p.Properties.PeeringState == "Connected"
	})
}

// check refuses a peering that Azure would refuse, given the VNet's ranges.
func (n peered) check(ranges []netip.Prefix) error {
	for i, peer := range n.peers {
		if n.connected(peer.ID) {
			continue
		}
		if err := checkPeering(n.id, union(ranges, n.vnet.ranges()), n.usedThrough(peer)); err != nil {
			return err
		}
		others := usedByPeerings(n.id, n.unlisted)
		for _, other := range slices.Delete(slices.Clone(n.peers), i, i+1) {
			others = append(others, usedBy("the VNet "+string(other.ID)+peerOf(n.id), other.ranges()...)...)
		}
		if err := checkPeering(peer.ID, peer.ranges(), others); err != nil {
			return err
		}
	}
	return nil
}

func checkPeering(vnet model.ID, ranges []netip.Prefix, taken uses) error {
	for _, cidr := range ranges {
		if u, overlaps := taken.overlapping(cidr); overlaps {
			return chain.Stalled(reason.RangeInUse, "%s: %s of the VNet %s overlaps %s, so Azure would refuse the peering: remove it, or peer VNets with other ranges",
				peeringsField, cidr, vnet, u)
		}
	}
	return nil
}

// unpeerable is the stall for a range that is not in Azure yet, and so can still be changed.
func unpeerable(c claim, u use) error {
	return chain.Stalled(reason.RangeInUse, "%s: %s of the VNet %s overlaps %s, so Azure would refuse the peering: write another range, or remove the field to have one allocated",
		vnetField, c.cidr(), c.resource(), u)
}

// recordPeers adds the peerings that Azure does not have yet to the VNet's claims, unless the claim of
// another VNet stands against one. Should two processes do so at once, Azure refuses the later peering.
func (m *IPAM) recordPeers(ctx context.Context, p *scope.Infrastructure, n peered, held claims) error {
	remotes := remotesOf(p.Cluster.Network)
	unrecorded := func(remote model.ID) bool {
		return !n.connected(remote) && slices.ContainsFunc(held, func(c claim) bool { return !slices.Contains(c.peers(), remote.Key()) })
	}
	if !slices.ContainsFunc(remotes, unrecorded) {
		return nil
	}
	if err := m.globalLock.Acquire(ctx, 1); err != nil {
		return microerror.Mask(err)
	}
	defer m.globalLock.Release(1)

	all, err := m.knownIn(ctx, globalScope)
	if err == nil {
		all, err = m.refresh(ctx, all, inScope(globalScope))
	}
	if err != nil {
		return err
	}
	own := all.filter(func(c *parsedClaim) bool { return held.named(c.Name).exists() })
	for _, c := range own {
		if err := checkPeering(n.id, []netip.Prefix{c.cidr()}, all.peeredWith(c.withPeers(remotes)).uses()); err != nil {
			return err
		}
	}
	for _, c := range own {
		if err := m.setPeers(ctx, c.claim, c.withPeers(remotes).peers()); err != nil {
			return err
		}
	}
	return nil
}

// forgetPeers takes the peerings that have left the spec off the VNet's claims.
func (m *IPAM) forgetPeers(ctx context.Context, n model.Network, held claims) error {
	for _, c := range held {
		kept := slices.DeleteFunc(c.peers(), func(key string) bool { return !slices.ContainsFunc(remotesOf(n), model.ID(key).Equal) })
		if len(kept) == len(c.peers()) {
			continue
		}
		if err := m.setPeers(ctx, c, kept); err != nil {
			return err
		}
	}
	return nil
}

func (m *IPAM) setPeers(ctx context.Context, c claim, keys []string) error {
	stored := c.DeepCopy() // It may be the cache's.
	return m.deps.Edit(ctx, stored, func() { annotatePeers(stored, keys) })
}
