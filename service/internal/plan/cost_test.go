package plan

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// upgrade raises the version of the example's master and workers.
var upgrade = []string{"v1.36.3", "v1.37.2"}

const machinesOfExample = 3

// measured is a plan, and how many values it allocated. That follows all work, and unlike time it repeats.
type measured struct {
	planned
	allocations float64
}

func measure(t *testing.T, f fleet, request Request) measured {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	result := f.plan(t, request)
	runtime.ReadMemStats(&after)
	return measured{result, float64(after.Mallocs - before.Mallocs)}
}

func TestAClusterCostsNoMoreAmongMany(t *testing.T) {
	const few, many = 2, 12
	empty := emptyFleet(t)
	empty.plan(t, examples(t, 1)) // It compiles the schemas.
	costs := map[string][]measured{}
	for _, clusters := range []int{few, many} {
		created := measure(t, empty, examples(t, clusters))
		upgraded := measure(t, created.after, examples(t, clusters, upgrade...))
		for name, m := range map[string]measured{"new": created, "upgrade": upgraded} {
			require.Len(t, m.Machines, clusters*machinesOfExample, name)
			costs[name] = append(costs[name], m)
		}
	}
	for name, c := range costs {
		assert.Equal(t, c[0].reconciles*many/few, c[1].reconciles, name)
		assert.Less(t, c[1].allocations/many, 1.05*c[0].allocations/few, name)
	}
}

// BenchmarkPlan leaves out the requests to the management cluster and, for clusters that exist, those to Azure.
func BenchmarkPlan(b *testing.B) {
	for _, clusters := range []int{20, 80, 320, MaxClusters} {
		b.Run(fmt.Sprint(clusters), func(b *testing.B) {
			empty := emptyFleet(b)
			var existing fleet
			run := func(name string, request Request, from *fleet, machines int) {
				b.Run(name, func(b *testing.B) {
					if *from == (fleet{}) {
						existing = empty.plan(b, examples(b, clusters)).after
					}
					b.ReportAllocs()
					var result planned
					for b.Loop() {
						result = from.plan(b, request)
					}
					require.Len(b, result.Machines, machines)
					b.ReportMetric(float64(result.reconciles), "reconciles/op")
					if from == &empty {
						existing = result.after
					}
				})
			}
			run("new", examples(b, clusters), &empty, clusters*machinesOfExample)
			run("unchanged", examples(b, clusters), &existing, 0)
			run("upgrade", examples(b, clusters, upgrade...), &existing, clusters*machinesOfExample)
			run("upgrade-one", examples(b, 1, upgrade...), &existing, machinesOfExample)
		})
	}
}
