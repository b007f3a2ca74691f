package ipam

import (
	"net/netip"
	"slices"
	"strings"
)

// parsedClaim is a claim with what a search among thousands compares.
type parsedClaim struct {
	prefix      netip.Prefix
	isExclusive bool
	resourceKey string
	peerKeys    []string

	claim
}

func (c claim) parsed() *parsedClaim {
	return &parsedClaim{prefix: c.cidr(), isExclusive: c.exclusive(), resourceKey: c.resource().Key(), peerKeys: c.peers(), claim: c}
}

// scopeClaims are claims of one scope, in the order of their names. They are shared, and must not be changed.
type scopeClaims []*parsedClaim

func (cs claims) parsed() scopeClaims {
	all := make(scopeClaims, len(cs))
	for i, c := range cs {
		all[i] = c.parsed()
	}
	return all
}

func (cs scopeClaims) search(name string) (int, bool) {
	return slices.BinarySearchFunc(cs, name, func(c *parsedClaim, name string) int { return strings.Compare(c.Name, name) })
}

// named returns a copy of the claim of that name, or the zero claim.
func (cs scopeClaims) named(name string) claim {
	if i, found := cs.search(name); found {
		return claim{*cs[i].DeepCopy()}
	}
	return claim{}
}

// find returns a copy of the first claim that matches, or the zero claim.
func (cs scopeClaims) find(match func(*parsedClaim) bool) claim {
	if i := slices.IndexFunc(cs, match); i >= 0 {
		return claim{*cs[i].DeepCopy()}
	}
	return claim{}
}

func (cs scopeClaims) filter(keep func(*parsedClaim) bool) scopeClaims {
	return slices.DeleteFunc(slices.Clone(cs), func(c *parsedClaim) bool { return !keep(c) })
}

func (cs scopeClaims) ranges() []netip.Prefix {
	ranges := make([]netip.Prefix, len(cs))
	for i, c := range cs {
		ranges[i] = c.prefix
	}
	return ranges
}

func (cs scopeClaims) uses() uses {
	all := make(uses, len(cs))
	for i, c := range cs {
		all[i] = use{c.prefix, c.holder()}
	}
	return all
}
