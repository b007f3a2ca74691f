package ipam

import (
	"fmt"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/azure-operator/azure-operator/pkg/chain"
)

// untilDone repeats a reconcile as its controller would.
func untilDone(try func(string) error, name string) func() error {
	return func() (err error) {
		for range 100 {
			if err = try(name); chain.OutcomeOf(err).State != chain.StateStopped && !overtaken(err) {
				break
			}
		}
		return err
	}
}

// requireSound checks that no claims overlap, and that they are exactly what the clusters' specs mirror.
func (w *world) requireSound(clusters ...string) {
	w.Helper()
	var mirrored []string
	for _, name := range clusters {
		n := w.model(w.infra(name)).Network
		mirrored = append(mirrored, name+".vnet "+join(n.Ranges))
		for _, s := range n.Subnets() {
			mirrored = append(mirrored, fmt.Sprintf("%s.subnet.%s %s", name, s.ID.Name(), s.Range))
		}
	}
	require.ElementsMatch(w, mirrored, w.held())
	all := w.claims()
	for i, a := range all {
		for _, b := range all[:i] {
			require.False(w, a.Spec.Scope == b.Spec.Scope && a.cidr().Overlaps(b.cidr()), "%s overlaps %s", a.Name, b.Name)
		}
	}
}

func (w *world) applyMany(count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprintf("c%d", i)
		w.apply(names[i])
	}
	return names
}

func TestFiftyClustersAtOnceUnderTwoDaemons(t *testing.T) {
	for name, start := range map[string]func(*world) *daemon{
		"with stale caches": (*world).staleDaemon,
		"with watches":      func(w *world) *daemon { return w.watchingDaemon(interceptor.Funcs{}) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			names := w.applyMany(50)
			var reconciles errgroup.Group
			for _, d := range []*daemon{start(w), start(w)} {
				for _, name := range names {
					reconciles.Go(untilDone(d.tryCluster, name))
				}
			}
			require.NoError(t, reconciles.Wait())
			w.requireSound(names...)
		})
	}
}

func TestPoolsOfOneClusterAtOnceUnderTwoDaemons(t *testing.T) {
	w := newWorld(t)
	w.apply("a")
	w.daemon().build("a")
	daemons := []*daemon{w.staleDaemon(), w.staleDaemon()}
	for i := range 8 {
		w.addPool(fmt.Sprintf("a-%d", i))
	}
	var reconciles errgroup.Group
	for i := range 16 {
		reconciles.Go(untilDone(daemons[i%2].tryPool, fmt.Sprintf("a-%d", i/2)))
	}
	require.NoError(t, reconciles.Wait())
	w.requireSound("a")
	assert.Len(t, w.held(), 10)
}

// A first allocation creates and confirms two claims, and then mirrors them.
const writesOfAnAllocation = 5

func TestARivalBetweenAnyTwoWritesGivesNoOverlap(t *testing.T) {
	for _, rival := range []string{"a", "m", "z"} { // The same cluster, and one on each side of it.
		for at := range int64(writesOfAnAllocation) {
			t.Run(fmt.Sprintf("%s before write %d", rival, at+1), func(t *testing.T) {
				w := newWorld(t)
				w.apply("m")
				names := []string{"m"}
				if rival != "m" {
					w.apply(rival)
					names = append(names, rival)
				}
				d := w.staleDaemon()
				d.beforeWrite = func(n int64) error {
					if n == at+1 {
						return w.staleDaemon().tryCluster(rival)
					}
					return nil
				}
				require.NoError(t, untilDone(d.tryCluster, "m")())
				w.requireSound(names...)
			})
		}
	}
}

func TestACrashAfterAnyWriteLeaksNothing(t *testing.T) {
	for writes := range int64(writesOfAnAllocation) {
		t.Run(fmt.Sprint(writes), func(t *testing.T) {
			w := newWorld(t)
			for _, name := range []string{"resumed", "deleted"} {
				w.apply(name)
				require.ErrorIs(t, w.daemon().crashAfter(writes).tryCluster(name), errCrashed)
			}
			w.apply("other")
			d := w.daemon()
			d.allocate("other")
			d.allocate("resumed")
			d.remove("deleted")
			w.requireSound("resumed", "other")
		})
	}
}

func TestAClaimForAClusterThatAnotherDaemonLetGoIsNotLeaked(t *testing.T) {
	for name, crashes := range map[string]bool{"it is withdrawn": false, "it is swept after a crash": true} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.apply("a")
			slow := w.daemon()
			slow.beforeWrite = func(n int64) error {
				if n == 1 {
					w.daemon().remove("a")
				} else if crashes {
					return errCrashed
				}
				return nil
			}
			require.Error(t, slow.tryCluster("a"))
			assert.Equal(t, crashes, len(w.claims()) > 0)

			w.apply("b")
			assert.Equal(t, "10.0.0.0/20", w.daemon().allocate("b")[0])
			w.requireSound("b")
		})
	}
}

func TestAListingServesOnlyThoseWhoAskedBeforeItBegan(t *testing.T) {
	w := newWorld(t)
	d := w.daemon()
	w.apply("a")
	p := d.clusterScope("a")
	survey := func(asked uint64) []netip.Prefix {
		vnets, err := d.listVNets(t.Context(), &p.Base, nil, asked)
		require.NoError(t, err)
		var ranges []netip.Prefix
		for _, v := range vnets {
			ranges = append(ranges, v.ranges()...)
		}
		return ranges
	}
	first, second := d.sequence.Add(1), d.sequence.Add(1)
	survey(first)
	w.cloud.put(vnetID(subscription, "x", "late"), nil, "10.0.0.0/16")
	survey(second)
	assert.Equal(t, 1, w.cloud.lists)
	assert.Equal(t, "10.0.0.0/16", join(survey(d.sequence.Add(1))))
}
