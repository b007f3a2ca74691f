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
func (c claim) isForSameResource(other claim) bool {
	return c.resource().Equal(other.resource()) && c.Labels[networkLabel] != other.Labels[networkLabel]
}

// conflicting returns a claim of the scope that cannot be confirmed together with c, or the zero claim.
func (cs claims) conflicting(c claim) claim {
	if !c.exists() {
		return claim{}
	}
	peered, cidr := cs.peeredWith(c), c.cidr()
	return cs.find(func(other claim) bool {
		apart := (c.exclusive() && other.exclusive()) || c.resource().Equal(other.resource()) || peered.named(other.Name).exists()
		return c.Name != other.Name && ((apart && cidr.Overlaps(other.cidr())) || c.isForSameResource(other))
	})
}

// peeredWith returns the claims of the VNets that are to be peered with c's, or with one of its peers.
// Either VNet's claim may record a peering. For c's own VNet, only c counts.
func (cs claims) peeredWith(c claim) claims {
	own, peers := c.resource().Key(), map[string][]string{}
	add := func(from claim) {
		for _, remote := range from.peers() {
			vnet := from.resource().Key()
			peers[vnet], peers[remote] = append(peers[vnet], remote), append(peers[remote], vnet)
		}
	}
	add(c)
	for _, other := range cs {
		if !other.resource().Equal(c.resource()) {
			add(other)
		}
	}
	near := sets.New(peers[own]...)
	for _, hub := range peers[own] {
		near.Insert(peers[hub]...)
	}
	if near.Delete(own); len(near) == 0 {
		return nil
	}
	return cs.filter(func(other claim) bool { return near.Has(other.resource().Key()) })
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
