//go:build unix

package ipam

import (
	"fmt"
	"net/netip"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	clocktesting "k8s.io/utils/clock/testing"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
)

// BenchmarkAllocation allocates a cluster's VNet and subnet among so many clusters, each with its claim and its VNet
// in Azure, at 250 a subscription. Allocations are a second apart on the operator's clock. Run it with -benchtime 60x.
func BenchmarkAllocation(b *testing.B) {
	for _, clusters := range []int{100, 2500} {
		b.Run(fmt.Sprint(clusters), func(b *testing.B) {
			w := newWorld(b)
			w.populate(clusters)
			d, clock := w.watchingDaemon(interceptor.Funcs{}), clocktesting.NewFakePassiveClock(time.Now())
			d.deps.Clock = clock
			var cpu time.Duration
			requests, received, n := d.requests.Load(), d.received.Load(), 0
			for b.Loop() {
				b.StopTimer()
				name := fmt.Sprint("new", n)
				w.apply(name)
				p := d.clusterScope(name)
				clock.SetTime(clock.Now().Add(time.Second))
				b.StartTimer()

				before := cpuTime(b)
				require.NoError(b, d.VNet().EnsureCreated(b.Context(), p))
				cpu, n = cpu+cpuTime(b)-before, n+1
			}
			for unit, total := range map[string]int64{
				"cpu-µs/op": cpu.Microseconds(), "api-requests/op": d.requests.Load() - requests, "api-B/op": d.received.Load() - received,
				"azure-requests/op": int64(w.cloud.requests), "listed-vnets/op": int64(w.cloud.listed),
			} {
				b.ReportMetric(float64(total)/float64(n), unit)
			}
		})
	}
}

// populate makes clusters whose VNets have been allocated and built. It leaves out the claims of their subnets.
func (w *world) populate(clusters int) {
	var writes errgroup.Group
	writes.SetLimit(8)
	for i := range clusters {
		name, at := fmt.Sprint("c", i), fmt.Sprintf("%08d%s", 11111111+i/250, subscription[8:])
		second := i / 16
		if second >= 96 {
			second += 16 // The services have 10.96.0.0/12.
		}
		start := netip.AddrFrom4([4]byte{10, byte(second), byte(i % 16 * 16)})
		cidr, subnet, id := netip.PrefixFrom(start, 20), netip.PrefixFrom(start, 24).String(), vnetID(at, name, name+"-vnet")
		w.cloud.put(id, nil, cidr.String()).subnets["nodes"] = fakeSubnet{cidr: subnet}
		writes.Go(func() error {
			w.apply(name, withRanges(cidr.String()), withSubnet("nodes", subnet), func(infra *infrav1.AzureCluster) { infra.Spec.SubscriptionID = at })
			c := network{Namespace: w.namespace, Name: name}.vnetClaim(id, ipv4, nil).with(cidr, w.settings.IPAM.CIDR)
			c.Labels[allocatedLabel] = "true"
			delete(c.Labels, tentativeLabel)
			return user.Create(w.Context(), &c.AddressRange)
		})
	}
	require.NoError(w, writes.Wait())
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
