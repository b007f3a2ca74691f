package ipam_test

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/pkg/ipam"
)

// The model's world is the 1,024 addresses from 10.0.0.0, which it takes one by one.
const worldSize = 1 << 10

func address(n int) netip.Addr {
	return netip.AddrFrom4([4]byte{10, byte(n >> 16), byte(n >> 8), byte(n)})
}

// randomCase has used ranges that nest, repeat, cover the parent, lie outside it and are not masked.
func randomCase(seed uint64) (parent netip.Prefix, length int, used []netip.Prefix) {
	r := rand.New(rand.NewPCG(seed, 0))
	parent = netip.PrefixFrom(address(r.IntN(worldSize)), 22+r.IntN(5)).Masked()
	for range r.IntN(24) {
		used = append(used, netip.PrefixFrom(address(r.IntN(worldSize)), 32-r.IntN(1+r.IntN(12))))
	}
	return parent, 22 + r.IntN(11), used
}

func freeAddresses(parent netip.Prefix, used []netip.Prefix) (free [worldSize]bool) {
	for n := range free {
		free[n] = parent.Contains(address(n)) && !slices.ContainsFunc(used, func(u netip.Prefix) bool { return u.Contains(address(n)) })
	}
	return free
}

func TestLowestAgreesWithBruteForce(t *testing.T) {
	outcomes := map[bool]int{}
	for seed := range uint64(3000) {
		parent, length, used := randomCase(seed)
		free, size := freeAddresses(parent, used), 1<<(32-length)
		var want netip.Prefix
		for start := 0; start < worldSize && !want.IsValid(); start += size {
			if !slices.Contains(free[start:start+size], false) {
				want = netip.PrefixFrom(address(start), length)
			}
		}
		got, ok := ipam.Lowest(parent, length, used)
		require.Equal(t, want, got, "seed %d: a /%d in %s beside %s", seed, length, parent, used)
		require.Equal(t, want.IsValid(), ok, "seed %d", seed)
		outcomes[ok]++
	}
	assert.Greater(t, min(outcomes[true], outcomes[false]), 500, "the cases should include both outcomes")
}

func TestAvoidedRangesAreOverlappedOnlyWithoutOtherRoomAndTheLargestFirst(t *testing.T) {
	overlapped := 0
	for seed := range uint64(3000) {
		parent, length, all := randomCase(seed)
		used, avoided := all[:len(all)/4], all[len(all)/4:]
		got, ok := ipam.LowestAvoiding(parent, length, used, avoided)
		_, possible := ipam.Lowest(parent, length, used)
		require.Equal(t, possible, ok, "seed %d", seed)
		require.False(t, slices.ContainsFunc(used, got.Overlaps), "seed %d", seed)

		for _, a := range avoided {
			if a.Overlaps(got) {
				overlapped++
				noLarger := slices.DeleteFunc(slices.Clone(avoided), func(b netip.Prefix) bool { return b.Bits() < a.Bits() })
				_, room := ipam.Lowest(parent, length, slices.Concat(used, noLarger))
				require.False(t, room, "seed %d: %s overlaps %s", seed, got, a)
			}
		}
	}
	assert.Greater(t, overlapped, 100)
}

func TestFullnessAgreesWithBruteForce(t *testing.T) {
	for seed := range uint64(1000) {
		parent, _, used := randomCase(seed)
		size := 1 << (32 - parent.Bits())
		taken := size
		for _, free := range freeAddresses(parent, used) {
			if free {
				taken--
			}
		}
		require.InDelta(t, float64(taken)/float64(size), ipam.Fullness(parent, used), 1e-12, "seed %d", seed)
	}
}

func TestLowestAtTheEdges(t *testing.T) {
	for _, c := range []struct {
		name, parent string
		length       int
		used         []string
		want         string
	}{
		{"the last block of all", "255.255.255.0/24", 25, []string{"255.255.255.0/25"}, "255.255.255.128/25"},
		{"everything", "0.0.0.0/0", 0, nil, "0.0.0.0/0"},
		{"other families and invalid ranges", "10.0.0.0/8", 20, []string{"::/0", "nonsense"}, "10.0.0.0/20"},
		{"IPv6", "fd00::/48", 64, []string{"fd00::/63"}, "fd00:0:0:2::/64"},
		{"a parent that is not masked", "10.0.0.9/24", 25, nil, "10.0.0.0/25"},
		{"a length beyond the address", "10.0.0.0/8", 33, nil, ""},
		{"a negative length", "10.0.0.0/8", -1, nil, ""},
		{"an invalid parent", "", 0, nil, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			parse := func(text string) netip.Prefix { p, _ := netip.ParsePrefix(text); return p }
			var used []netip.Prefix
			for _, u := range c.used {
				used = append(used, parse(u))
			}
			got, ok := ipam.Lowest(parse(c.parent), c.length, used)
			assert.Equal(t, parse(c.want), got)
			assert.Equal(t, c.want != "", ok)
		})
	}
}

func TestLengthForLeavesAzureItsFiveAddresses(t *testing.T) {
	for hosts, want := range map[int]int{-1: 29, 0: 29, 3: 29, 4: 28, 11: 28, 12: 27, 251: 24, 252: 23, 1019: 22, 1020: 21} {
		assert.Equal(t, want, ipam.LengthFor(hosts), "%d hosts", hosts)
	}
}

// BenchmarkLowest takes the hardest case: shuffled ranges, each followed by a gap that is too small.
func BenchmarkLowest(b *testing.B) {
	for _, n := range []int{1000, 10000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			used := make([]netip.Prefix, n)
			for i, place := range rand.New(rand.NewPCG(1, 0)).Perm(n) {
				used[i] = netip.PrefixFrom(address(place<<9), 24)
			}
			var got netip.Prefix
			for b.Loop() {
				got, _ = ipam.Lowest(netip.MustParsePrefix("10.0.0.0/8"), 23, used)
			}
			require.Equal(b, netip.PrefixFrom(address(n<<9), 23), got)
		})
	}
}

func TestEachNameHasAUniqueLocalRangeOfItsOwn(t *testing.T) {
	// The first bytes of `printf production | sha256sum`. Another range would split an installation's VNets over two.
	assert.Equal(t, "fdab:8e18:ef00::/40", ipam.UniqueLocal("production").String())
	assert.False(t, ipam.UniqueLocal("production").Overlaps(ipam.UniqueLocal("staging")))
}
