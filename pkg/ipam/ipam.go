// Package ipam is the arithmetic of cutting address ranges out of larger ones.
// It keeps no state: callers say what is in use.
//
// Used ranges may come in any order, repeat, nest, reach outside the parent or
// be of the other address family. Invalid ones are ignored.
package ipam

import (
	"crypto/sha256"
	"math"
	"math/bits"
	"net/netip"
	"slices"

	"go4.org/netipx"
)

const (
	// ReservedAddresses is how many addresses of each subnet Azure keeps for itself.
	ReservedAddresses = 5
	// SmallestSubnet is the prefix length of Azure's smallest IPv4 subnet.
	SmallestSubnet = 29
	// IPv6Subnet is the prefix length of every IPv6 subnet in Azure.
	IPv6Subnet = 64
	// UniqueLocalLength is the prefix length of what UniqueLocal returns.
	UniqueLocalLength = 40
)

// UniqueLocal returns a range of unique local IPv6 addresses that depends on the name alone.
// It is larger than RFC 4193's /48, which would hold only 256 VNets of 256 subnets.
func UniqueLocal(name string) netip.Prefix {
	sum, address := sha256.Sum256([]byte(name)), [16]byte{0xfd}
	copy(address[1:], sum[:])
	return netip.PrefixFrom(netip.AddrFrom16(address), UniqueLocalLength).Masked()
}

// Lowest returns the lowest aligned block of the prefix length that lies within
// parent and overlaps nothing used, and whether there is one.
func Lowest(parent netip.Prefix, length int, used []netip.Prefix) (netip.Prefix, bool) {
	block := netip.PrefixFrom(parent.Masked().Addr(), length)
	if !Covers(parent, block) {
		return netip.Prefix{}, false
	}
	for _, u := range touching(parent, used) {
		if u.Overlaps(block) {
			// Both are aligned, so one holds the other, and the next block starts after the larger.
			larger := netip.PrefixFrom(u.Addr(), min(u.Bits(), length))
			block = netip.PrefixFrom(netipx.PrefixLastIP(larger).Next(), length)
		}
	}
	if !Covers(parent, block) {
		return netip.Prefix{}, false
	}
	return block, true
}

// LowestAvoiding is Lowest for a block that should not overlap the avoided ranges either. While there
// is none, it stops avoiding the largest of them, whose addresses are the least likely to be in use.
func LowestAvoiding(parent netip.Prefix, length int, used, avoided []netip.Prefix) (netip.Prefix, bool) {
	avoided = slices.DeleteFunc(slices.Clone(avoided), func(a netip.Prefix) bool { return !a.Overlaps(parent) || Covers(a, parent) })
	for {
		if block, ok := Lowest(parent, length, slices.Concat(used, avoided)); ok || len(avoided) == 0 {
			return block, ok
		}
		largest := slices.MinFunc(avoided, func(a, b netip.Prefix) int { return a.Bits() - b.Bits() })
		avoided = slices.DeleteFunc(avoided, func(a netip.Prefix) bool { return a.Bits() == largest.Bits() })
	}
}

// Fullness returns the share of parent's addresses that are used, from 0 to 1.
func Fullness(parent netip.Prefix, used []netip.Prefix) float64 {
	var share float64
	var counted netip.Prefix
	for _, u := range touching(parent, used) {
		if !counted.Overlaps(u) {
			share += math.Ldexp(1, parent.Bits()-u.Bits())
			counted = u
		}
	}
	return min(share, 1)
}

// Covers reports whether all of inner lies within outer.
func Covers(outer, inner netip.Prefix) bool {
	return outer.Overlaps(inner) && outer.Bits() <= inner.Bits()
}

// LengthFor returns the prefix length of the smallest Azure IPv4 subnet with
// room for so many hosts, or 0 if none has.
func LengthFor(hosts int) int {
	last := uint64(max(hosts, 0)) + ReservedAddresses - 1
	return max(0, min(32-bits.Len64(last), SmallestSubnet))
}

// touching returns the used ranges that overlap parent in ascending order, each before those within it.
func touching(parent netip.Prefix, used []netip.Prefix) []netip.Prefix {
	found := make([]netip.Prefix, 0, len(used))
	for _, u := range used {
		if u.Overlaps(parent) {
			found = append(found, u.Masked())
		}
	}
	slices.SortFunc(found, func(a, b netip.Prefix) int {
		if order := a.Addr().Compare(b.Addr()); order != 0 {
			return order
		}
		return a.Bits() - b.Bits()
	})
	return found
}
