package ipam

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// exclusive reports whether a claim is any but that on a VNet's written range. No two of them in a scope may overlap.
func (c claim) exclusive() bool {
	return c.Spec.Scope != globalScope || c.allocated() || c.Labels[networkLabel] == ""
}

// isForSameResource reports whether two clusters each claim a range for the same VNet or subnet.
func (c *parsedClaim) isForSameResource(other *parsedClaim) bool {
	return c.resourceKey == other.resourceKey && c.Labels[networkLabel] != other.Labels[networkLabel]
}

// conflicting returns a claim of the scope that cannot be confirmed together with mine, or the zero claim.
func (cs scopeClaims) conflicting(mine claim) claim {
	if !mine.exists() {
		return claim{}
	}
	c := mine.parsed()
	near := cs.near(c)
	apart := func(other *parsedClaim) bool {
		return (c.isExclusive && other.isExclusive) || c.resourceKey == other.resourceKey || near.Has(other.resourceKey)
	}
	return cs.find(func(other *parsedClaim) bool {
		return ((c.prefix.Overlaps(other.prefix) && apart(other)) || c.isForSameResource(other)) && c.Name != other.Name
	})
}

// peeredWith returns the claims of the VNets that are near c's.
func (cs scopeClaims) peeredWith(c claim) scopeClaims {
	near := cs.near(c.parsed())
	if len(near) == 0 {
		return nil
	}
	return cs.filter(func(other *parsedClaim) bool { return near.Has(other.resourceKey) })
}

// near returns the keys of the VNets that are to be peered with c's, or with one of its peers.
// Either VNet's claim may record a peering. For c's own VNet, only c counts.
func (cs scopeClaims) near(c *parsedClaim) sets.Set[string] {
	others := cs.filter(func(other *parsedClaim) bool { return len(other.peerKeys) > 0 && other.resourceKey != c.resourceKey })
	peers := others.peersOf(sets.New(c.resourceKey)).Insert(c.peerKeys...)
	return peers.Union(others.peersOf(peers)).Delete(c.resourceKey)
}

// peersOf returns the keys of the VNets whose peering with one of vnets is recorded in a claim.
func (cs scopeClaims) peersOf(vnets sets.Set[string]) sets.Set[string] {
	peers := sets.New[string]()
	for _, c := range cs {
		if vnets.Has(c.resourceKey) {
			peers.Insert(c.peerKeys...)
		}
		if vnets.HasAny(c.peerKeys...) {
			peers.Insert(c.resourceKey)
		}
	}
	return peers
}

// peers returns the keys of the IDs of the VNets that the claim's is to be peered with.
func (c claim) peers() []string { return strings.Fields(c.Annotations[peersAnnotation]) }

func (c claim) withPeers(remotes []model.ID) claim {
	keys := make([]string, len(remotes))
	for i, remote := range remotes {
		keys[i] = remote.Key()
	}
	c.AddressRange = *c.DeepCopy()
	annotatePeers(&c.AddressRange, keys)
	return c
}

func annotatePeers(r *v1alpha1.AddressRange, keys []string) {
	model.Annotate(r, peersAnnotation, strings.Join(slices.Sorted(slices.Values(keys)), " "))
}
