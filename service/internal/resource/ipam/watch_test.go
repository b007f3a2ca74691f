package ipam

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/watch"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
)

// heldBy lets a watch deliver events only while gate is unlocked.
func heldBy(gate *sync.Mutex) interceptor.Funcs {
	return interceptor.Funcs{Watch: func(ctx context.Context, c client.WithWatch, list client.ObjectList, options ...client.ListOption) (watch.Interface, error) {
		events, err := c.Watch(ctx, list, options...)
		if err != nil {
			return nil, err
		}
		return watch.Filter(events, func(e watch.Event) (watch.Event, bool) {
			gate.Lock()
			defer gate.Unlock()
			return e, true
		}), nil
	}}
}

func TestAWatchThatIsBehindGivesNoOverlap(t *testing.T) {
	for name, catchesUp := range map[string]bool{"it catches up": true, "it hangs": false} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			var gate sync.Mutex
			d := w.watchingDaemon(heldBy(&gate))
			gate.Lock()
			release := sync.OnceFunc(gate.Unlock)
			defer release()
			w.setAside("earlier", 0)
			d.beforeWrite = func(int64) error {
				if catchesUp {
					release()
				}
				return nil
			}
			w.apply("a")
			assert.Equal(t, "10.0.16.0/20", d.allocate("a")[0])
		})
	}
}

// fillAzure gives the subscription more than manyVNets, all outside the pool.
func (w *world) fillAzure() {
	for i := range manyVNets + 1 {
		w.cloud.put(vnetID(subscription, "x", fmt.Sprint("other-", i)), nil, fmt.Sprintf("172.16.%d.0/24", i))
	}
}

func (d *daemon) awaitClaims(n int) {
	require.Eventually(d.w, func() bool {
		all, _ := d.store.claims(globalScope)
		return len(all) == n
	}, time.Minute, 10*time.Millisecond)
}

func TestAnAllocationReadsNoOtherClaimFromTheAPIServer(t *testing.T) {
	w := newWorld(t)
	d := w.watchingDaemon(interceptor.Funcs{})
	received := func(name string) int64 {
		w.apply(name)
		before := d.received.Load()
		d.allocate(name)
		return d.received.Load() - before
	}
	alone := received("a")
	for n := range 100 {
		w.setAside(fmt.Sprint("aside-", n), 100+n)
	}
	d.awaitClaims(101)
	assert.Less(t, received("b"), 2*alone)
}

func TestWhenManyVNetsAreListedAgain(t *testing.T) {
	w := newWorld(t)
	w.fillAzure()
	d, clock := w.watchingDaemon(interceptor.Funcs{}), clocktesting.NewFakePassiveClock(time.Now())
	d.deps.Clock = clock
	next := func(name string) string {
		w.apply(name)
		return d.build(name).ranges[0]
	}
	next("a")

	t.Log("not at once, and a range in a new spec is avoided all the same")
	w.apply("written", withRanges("10.0.16.0/20"))
	require.Eventually(t, func() bool {
		return slices.Contains(avoidedRanges(ipv4, 20, d.specs.all()), netip.MustParsePrefix("10.0.16.0/20"))
	}, time.Minute, 10*time.Millisecond)
	assert.Equal(t, "10.0.32.0/20", next("b"))
	assert.Equal(t, 1, w.cloud.lists)

	t.Log("once the listing is old")
	w.cloud.put(vnetID(subscription, "x", "late"), nil, "10.0.48.0/20")
	clock.SetTime(clock.Now().Add(surveyTTL))
	assert.Equal(t, "10.0.64.0/20", next("c"))
	assert.Equal(t, 2, w.cloud.lists)

	t.Log("once claims are lost")
	w.loseClaims()
	d.awaitClaims(0)
	assert.Equal(t, "10.0.80.0/20", next("d"))
	assert.Len(t, w.claims().global(), 4)
}

func TestFewVNetsAreListedForEachAllocationButOnceForADryRun(t *testing.T) {
	for dryRun, lists := range map[bool]int{false: 3, true: 1} {
		t.Run(fmt.Sprint(dryRun), func(t *testing.T) {
			w := newWorld(t)
			d := w.watchingDaemon(interceptor.Funcs{})
			d.deps.DryRun = dryRun
			for _, name := range w.applyMany(3) {
				d.allocate(name)
			}
			assert.Equal(t, lists, w.cloud.lists)
		})
	}
}
