package ipam

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/pkg/ipam"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// use is a range that is not free, and whose it is.
type use struct {
	cidr netip.Prefix
	by   string
}

func (u use) String() string { return fmt.Sprintf("%s of %s", u.cidr, u.by) }

type uses []use

func usedBy(by string, ranges ...netip.Prefix) uses {
	all := make(uses, len(ranges))
	for i, cidr := range ranges {
		all[i] = use{cidr, by}
	}
	return all
}

func usedByKubernetes(k model.Kubernetes) uses {
	return append(usedBy("the Cluster's spec.clusterNetwork.pods", k.Pods...), usedBy("the Cluster's spec.clusterNetwork.services", k.Services...)...)
}

func (us uses) overlapping(cidr netip.Prefix) (use, bool) {
	for _, u := range us {
		if u.cidr.Overlaps(cidr) {
			return u, true
		}
	}
	return use{}, false
}

// space is what ranges are cut from.
type space struct {
	parents []netip.Prefix
	// used is what is not free, claims apart.
	used uses
	// avoided may be overlapped if there is no other room. So may the claims on VNets' written ranges.
	avoided []netip.Prefix
	// name says what the parents are, and remedy what to do when they are full.
	name, remedy string
}

// lowest returns the choice of the lowest free block of a prefix length.
func (s space) lowest(draft claim, length int) func(scopeClaims) (claim, error) {
	return func(others scopeClaims) (claim, error) {
		if conflicting := others.find(draft.parsed().isForSameResource); conflicting.exists() {
			return claim{}, nameConflict(conflicting)
		}
		taken := append(others.filter(func(c *parsedClaim) bool { return c.isExclusive }), others.peeredWith(draft)...)
		used := taken.ranges()
		for _, u := range s.used {
			used = append(used, u.cidr)
		}
		avoided := append(others.filter(func(c *parsedClaim) bool { return !c.isExclusive }).ranges(), s.avoided...)
		for _, parent := range slices.SortedFunc(slices.Values(s.parents), netip.Prefix.Compare) {
			if block, ok := ipam.LowestAvoiding(parent, length, used, avoided); ok {
				chosen := draft.with(block, parent)
				chosen.Labels[allocatedLabel] = "true"
				return chosen, nil
			}
		}
		return claim{}, s.exhausted(length, append(taken.uses(), s.used...))
	}
}

func (s space) exhausted(length int, used uses) error {
	var covering []string
	for _, parent := range s.parents {
		if i := slices.IndexFunc(used, func(u use) bool { return ipam.Covers(u.cidr, parent) }); i >= 0 {
			covering = append(covering, fmt.Sprintf(" (%s covers all of %s)", used[i], parent))
		}
	}
	return chain.Stalled(reason.RangesExhausted, "no /%d is free in %s, %s%s: %s", length, join(s.parents), s.name, strings.Join(covering, ""), s.remedy)
}

// exactly returns the choice of a range that the user wrote in a field.
func exactly(wanted claim, field string) func(scopeClaims) (claim, error) {
	return func(others scopeClaims) (claim, error) {
		if conflicting := others.find(wanted.parsed().isForSameResource); conflicting.exists() {
			return claim{}, nameConflict(conflicting)
		}
		switch other := others.conflicting(wanted); {
		case !other.exists():
			return wanted.with(wanted.cidr()), nil
		case wanted.exclusive() || other.resource().Equal(wanted.resource()):
			return claim{}, inUse(field, wanted.cidr(), use{other.cidr(), other.holder()})
		default:
			return claim{}, unpeerable(wanted, use{other.cidr(), other.holder()})
		}
	}
}

// asBuilt returns the choice of a range that Azure has already.
func asBuilt(wanted claim) func(scopeClaims) (claim, error) {
	return func(scopeClaims) (claim, error) { return wanted.with(wanted.cidr()), nil }
}

func inUse(field string, cidr netip.Prefix, u use) error {
	return chain.Stalled(reason.RangeInUse, "%s: %s overlaps %s: write another range, or remove the field to have one allocated", field, cidr, u)
}

func nameConflict(conflicting claim) error {
	return chain.Stalled(reason.NameInUse, "%s is about to make %s: use another name or resource group, or name it in the manifest to share it once it exists",
		conflicting.holder(), conflicting.resource().Describe())
}
