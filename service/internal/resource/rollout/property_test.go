package rollout_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/resource/rollout"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/workload"
)

var badHash = model.Machine{Size: "bad"}.Hash()

// vms is a pool whose machines take their time, in an Azure that sometimes refuses.
type vms struct {
	rollout.Input
	random *rand.Rand
	made   int
}

func (f *vms) leaves(w scope.Worker) bool { return !w.Staying() }

func (f *vms) serving() int {
	return len(slices.DeleteFunc(slices.Clone(f.Workers), func(w scope.Worker) bool { return !w.Node.Ready || f.leaves(w) }))
}

func (f *vms) add(n int) {
	for range n {
		w := worker(f.made, f.Spec.Hash())
		w.Node = workload.Node{}
		f.Workers, f.made = append(f.Workers, w), f.made+1
	}
}

// step makes one reconcile, and lets some time go by. Machines of the size "bad" never join.
func (f *vms) step() {
	plan := rollout.Decide(f.Input)
	apply(&f.Input, plan)
	if f.random.IntN(4) > 0 {
		f.add(plan.Add)
		f.Record.Surplus += plan.Add
	}
	f.Workers = slices.DeleteFunc(f.Workers, func(w scope.Worker) bool { return f.leaves(w) && f.random.IntN(3) == 0 })
	for i, w := range f.Workers {
		if w.Hash != badHash && f.random.IntN(3) == 0 {
			f.Workers[i].Node = workload.Node{Name: w.ComputerName, Ready: true}
		}
	}
}

func TestAnyRollKeepsItsPromiseAndEnds(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		replicas := 1 + random.IntN(12)
		f := vms{Input: input(replicas, strings.Repeat("old ", replicas)), random: random, made: replicas}
		f.Spec.Surge = random.IntN(4)
		f.Spec.Unavailable = max(random.IntN(3), 1-f.Spec.Surge)
		f.Spec.DeletePolicy = []model.DeletePolicy{model.OldestFirst, model.NewestFirst, model.AnyFirst}[random.IntN(3)]
		f.Spec.Autoscaled, f.Record.Model = random.IntN(2) == 0, "any"

		const edits, steps = 40, 250
		for i := range steps {
			if i < edits && random.IntN(6) == 0 {
				f.Spec.Size = []string{"a", "b", "bad"}[random.IntN(3)]
			} else if i == edits {
				f.Spec.Size = "a"
			}
			if i < edits && random.IntN(8) == 0 {
				for j := range f.Workers {
					f.Workers[j].DeletionRequested = f.Workers[j].DeletionRequested || random.IntN(2) == 0
				}
			}
			f.step()
			require.GreaterOrEqual(t, f.serving(), replicas-f.Spec.Unavailable, "seed %d, step %d", seed, i)
			require.LessOrEqual(t, len(f.Workers), replicas+f.Spec.Surge, "seed %d, step %d", seed, i)
		}

		require.Len(t, f.Workers, replicas, "seed %d", seed)
		require.Equal(t, replicas, f.serving(), "seed %d", seed)
		plan := rollout.Decide(f.Input)
		require.Empty(t, summary(plan), "seed %d", seed)
		require.Empty(t, plan.Outdated, "seed %d", seed)
	}
}
