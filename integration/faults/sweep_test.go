package faults_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/pkg/azuresim"
)

// reference is a scenario, and what it is like when nothing goes wrong.
type reference struct {
	scenario
	sim     *azuresim.Simulator
	writes  []write
	results []result
}

func runClean(t *testing.T, s scenario) reference {
	clean := reference{scenario: s, sim: world.StartAzure(t, !s.real)}
	runParallel(t, "clean", func(t *testing.T) {
		t.Run("run", func(t *testing.T) {
			r := newRun(t, clean.sim, s, nil, none)
			clean.results = r.play(s.phases, nil)
			r.Stop()
			clean.writes = r.writes.landed
		})
	})
	return clean
}

// runWithFaults runs the scenario with a fault at each of the chosen writes, and returns those that it never came to.
func (clean reference) runWithFaults(t *testing.T, chosen choice) []write {
	defer func() {
		if t.Failed() {
			for w, f := range chosen {
				t.Logf("fault %s at %s", f, w)
			}
		}
	}()
	r := newRun(t, clean.sim, clean.scenario, chosen, none)
	r.play(clean.phases, clean.results)
	r.Stop()
	return slices.Collect(maps.Keys(r.writes.chosen))
}

// partition shares writes out among runs, so that those of one run are far apart. A later fault
// cannot hide an earlier one's harm, since only an operator that has got past that comes to it.
func partition(writes []write, runs int) [][]write {
	parts := make([][]write, min(cmp.Or(runs, len(writes)), len(writes)))
	for i, w := range writes {
		parts[i%len(parts)] = append(parts[i%len(parts)], w)
	}
	return parts
}

func TestSweep(t *testing.T) {
	onlyInFull(t)
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) { sweep(t, runClean(t, s)) })
	}
}

func sweep(t *testing.T, clean reference) {
	left := map[fault][]write{crash: clean.writes, lostResponse: clean.writes, refusal: clean.writes}
	left = clean.round(t, "first", left, func(writes []write) [][]write { return partition(writes, *spacing) })
	// A run may never come to a write: an earlier fault leads it another way, or a status is written less often.
	left = clean.round(t, "second", left, func(writes []write) [][]write {
		statuses, others := split(writes, write.isStatus)
		return append(partition(others, *spacing), partition(statuses, min(*spacing, 1))...)
	})

	for _, p := range clean.phases {
		count := func(writes []write) int {
			return len(slices.DeleteFunc(slices.Clone(writes), func(w write) bool { return w.phase != p.name }))
		}
		t.Logf("%s %s: %d writes, of which %d met no crash, %d no lost response and %d no refusal", clean.name, p.name,
			count(clean.writes), count(left[crash]), count(left[lostResponse]), count(left[refusal]))
	}
	for _, f := range faults {
		_, others := split(left[f], write.isStatus)
		for _, w := range others {
			t.Logf("never met the fault %q: %s", f, w)
			assert.False(t, strings.HasPrefix(w.what, string(world.Azure)) && !w.isPoll(), "writes to Azure do not depend on timing: %s", w)
		}
	}
}

// round gives each fault to its writes, and returns those that no run came to.
func (clean reference) round(t *testing.T, name string, chosen map[fault][]write, share func([]write) [][]write) map[fault][]write {
	var mu sync.Mutex
	missed := map[fault][]write{}
	runParallel(t, name, func(t *testing.T) {
		for _, f := range faults {
			for i, part := range share(chosen[f]) {
				t.Run(fmt.Sprint(f, i), func(t *testing.T) {
					unreached := clean.runWithFaults(t, choose(part, f))
					mu.Lock()
					defer mu.Unlock()
					missed[f] = append(missed[f], unreached...)
				})
			}
		}
	})
	for f, unreached := range missed {
		missed[f], _ = split(clean.writes, func(w write) bool { return slices.Contains(unreached, w) })
	}
	return missed
}

func split(writes []write, test func(write) bool) (yes, no []write) {
	for _, w := range writes {
		if test(w) {
			yes = append(yes, w)
		} else {
			no = append(no, w)
		}
	}
	return yes, no
}

// TestAimed makes one run with a fault at the writes that -aim names.
func TestAimed(t *testing.T) {
	f, pattern, aimed := strings.Cut(*aim, "/")
	if !aimed {
		t.Skip("-aim is not given")
	}
	require.Contains(t, faults, fault(f))
	clean := runClean(t, short)
	chosen := slices.DeleteFunc(slices.Clone(clean.writes), func(w write) bool { return !regexp.MustCompile(pattern).MatchString(w.String()) })
	require.NotEmpty(t, chosen, "no write matches %s", pattern)
	t.Run("faulty", func(t *testing.T) { assert.Empty(t, clean.runWithFaults(t, choose(chosen, fault(f)))) })
}

// TestSample is one run with faults of every kind, and one of chaos, through a short scenario.
func TestSample(t *testing.T) {
	const size = 18
	clean := runClean(t, short)
	rand.New(rand.NewPCG(*seed, 0)).Shuffle(len(clean.writes), reflect.Swapper(clean.writes))
	runParallel(t, "faulty", func(t *testing.T) {
		t.Run("faults", func(t *testing.T) {
			assert.Less(t, len(clean.runWithFaults(t, choose(clean.writes[:size], faults...))), size/2, "too few faults were met")
		})
		t.Run("chaos", func(t *testing.T) { clean.chaos(t, *seed, 4) })
	})
}
