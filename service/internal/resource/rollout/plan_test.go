package rollout_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/resource/rollout"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/workload"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

// situation describes a pool at its size. Each word is a machine, oldest first, named by its
// position from 0: "new" or "old", and then any of the traits below, joined by plus signs.
func situation(replicas int, machines string) rollout.Input {
	s := rollout.Input{Now: noon, Observed: scope.Observed{Current: true}, Record: model.PoolRecord{Size: replicas, Machines: map[string]model.MachineRecord{}}}
	s.Spec = model.NodeGroup{
		Replicas: replicas, Strategy: model.Strategy{Surge: 1, DeletePolicy: model.OldestFirst},
		Repair: model.Repair{Enabled: true, JoinTimeout: 20 * time.Minute, NotReadyTimeout: 10 * time.Minute, MaxUnhealthy: 1},
	}
	for i, word := range strings.Fields(machines) {
		w, known := worker(i, s.Spec.Hash()), model.MachineRecord{}
		for trait := range strings.SplitSeq(word, "+") {
			map[string]func(){
				"new":      func() {},
				"old":      func() { w.Hash = "earlier" },
				"marked":   func() { w.Node.DeleteFirst = true },
				"cordoned": func() { w.Node.Cordoned = true },
				"booting":  func() { w.Node, known.Unready = workload.Node{}, noon.Add(-19*time.Minute) },
				"lost":     func() { w.Node, known.Unready = workload.Node{}, noon.Add(-20*time.Minute) },
				"ailing":   func() { w.Node.Ready, known.Unready = false, noon.Add(-9*time.Minute) },
				"broken":   func() { w.Node.Ready, known.Unready = false, noon.Add(-10*time.Minute) },
				"bare":     func() { w.Node.Problem = "waits for a pod network" },
				"failed":   func() { w.State = "Failed" },
				"off":      func() { w.Power = "deallocated" },
				"deleting": func() { w.State = "Deleting" },
				"rolled":   func() { known.Deletion.Cause = model.Outdated },
				"scaled":   func() { known.Deletion.Cause = model.ScaledIn },
				"repaired": func() { known.Deletion.Cause = model.Unhealthy },
				"final":    func() { known.Deletion.Final = true },
			}[trait]()
		}
		s.Workers, s.Record.Machines[w.Key()] = append(s.Workers, w), known
	}
	return s
}

func worker(i int, hash string) scope.Worker {
	name := fmt.Sprint(i)
	return scope.Worker{
		Machine: scope.Machine{ComputerName: name, State: "Succeeded", Node: workload.Node{Name: name, Ready: true}},
		VMID:    name, Hash: hash, Created: noon.Add(time.Duration(i) * time.Second),
	}
}

func summary(p rollout.Plan) string {
	var words []string
	for _, w := range p.CancelDeletion {
		words = append(words, "keep "+w.ComputerName)
	}
	for _, r := range p.Remove {
		words = append(words, fmt.Sprintf("%s %s", r.Cause, r.ComputerName))
	}
	if p.Add > 0 {
		words = append(words, fmt.Sprint("add ", p.Add))
	}
	if p.RepairBlocked != nil {
		words = append(words, chain.OutcomeOf(p.RepairBlocked).Reason)
	}
	return strings.Join(words, ", ")
}

func TestWhichMachinesGoAndWhy(t *testing.T) {
	type change = func(*rollout.Input)
	nights, err := model.WindowOf(&metav1.ObjectMeta{Annotations: map[string]string{model.WindowAnnotation: "0 2 * * * 2h"}})
	require.NoError(t, err)
	closed := func(s *rollout.Input) { s.Window = nights }
	refused := func(s *rollout.Input) { s.Current = false }
	bounds := func(surge, unavailable int) change {
		return func(s *rollout.Input) { s.Spec.Surge, s.Spec.Unavailable = surge, unavailable }
	}
	scaled := func(n int) change { return func(s *rollout.Input) { s.Spec.Replicas = n } }
	repaired := func(n int, ago time.Duration) change {
		return func(s *rollout.Input) { s.Record.Repairs = model.Repairs{Count: n, Last: noon.Add(-ago)} }
	}
	autoscaled := func(surplus int) change {
		return func(s *rollout.Input) { s.Spec.Autoscaled, s.Record.Model, s.Record.Surplus = true, "any", surplus }
	}
	newestFirst := func(s *rollout.Input) { s.Spec.DeletePolicy = model.NewestFirst }
	usersAddOns := func(s *rollout.Input) { s.Spec.Repair.UsersAddOns = true }
	noRepair := func(s *rollout.Input) { s.Spec.Repair.Enabled = false }
	spot := func(s *rollout.Input) {
		s.Spec.Spot.Enabled = true
		for i := range s.Workers {
			s.Workers[i].Hash = s.Spec.Hash()
		}
	}

	for _, c := range []struct {
		name, machines, plan string
		changes              []change
	}{
		{"at rest", "new new new", "", nil},
		{"a cordoned node stands in for none", "old old old new+cordoned", "", nil},
		{"a surge that the autoscaler takes back does not shrink the pool", "old old old", "add 1", []change{autoscaled(1)}},
		{"a roll begins with its surge", "old old old", "add 1", nil},
		{"an old one waits for a new one to be Ready", "old old old new+booting", "", nil},
		{"and then goes", "old old old new", "Outdated 0", nil},
		{"by the delete policy", "old old old new", "Outdated 2", []change{newestFirst}},
		{"but after those that are not Ready", "old old+ailing old new", "Outdated 1", nil},
		{"one that leaves still takes room", "old+rolled old old new", "", nil},
		{"the surge is no more than the roll needs", "old new new", "add 1", []change{bounds(3, 0)}},
		{"without a surge one goes first", "old old old", "Outdated 0", []change{bounds(0, 1)}},
		{"a second edit drops the broken surge", "old old old old+booting", "Outdated 3", nil},
		{"a reverted edit keeps the machine", "new+rolled new new old", "keep 0, Outdated 3", nil},
		{"unless its deletion has begun", "new+rolled+final new new old", "", nil},
		{"another VMO", "new new new", "add 1", []change{func(s *rollout.Input) { s.Set = "another" }}},
		{"no roll with a refused spec", "old old old", "", []change{refused, bounds(1, 1)}},
		{"no roll outside the window", "old old old", "", []change{closed, bounds(1, 1)}},
		{"the surge waits for the window too", "old old old new", "", []change{closed}},
		{"scale-in does not", "old old new", "ScaledIn 0", []change{closed, scaled(2)}},
		{"nor scale-out", "old old old", "add 2", []change{closed, scaled(5)}},
		{"nor repair", "old old+broken old", "Unhealthy 1, add 1", []change{closed}},

		{"scale-in takes the marked, then the unready", "new new+ailing new+marked", "ScaledIn 2, ScaledIn 1", []change{scaled(1)}},
		{"to zero, in mid-roll", "old old new new", "ScaledIn 0, ScaledIn 1, ScaledIn 2, ScaledIn 3", []change{scaled(0)}},
		{"scaling back keeps the machine", "new+scaled new new", "keep 0", nil},
		{"one that someone deletes is made again", "new+deleting new new", "add 1", nil},

		{"not yet due", "new+ailing new+booting new", "", nil},
		{"never joined", "new new+lost new", "Unhealthy 1, add 1", nil},
		{"failed, one at a time", "new+booting+failed new+booting+failed new+booting+failed", "Unhealthy 0, add 1", nil},
		{"failed, and serves", "new+failed new new", "", nil},
		{"too many", "new+broken new+ailing new", "TooManyUnhealthy", nil},
		{"after the last repair", "new+repaired new+broken new new", "", nil},
		{"and a pause that doubles", "new+broken new new", "WaitingToRepair", []change{repaired(3, 239*time.Second)}},
		{"which ends", "new+broken new new", "Unhealthy 0, add 1", []change{repaired(3, 4*time.Minute)}},
		{"within an hour", "new+broken new new", "Unhealthy 0, add 1", []change{repaired(99, time.Hour)}},
		{"a pod network that the user has yet to install", "new+broken+bare", "", []change{usersAddOns, scaled(1)}},
		{"one that works elsewhere", "new+broken+bare new new", "Unhealthy 0, add 1", []change{usersAddOns}},
		{"switched off", "new+broken new new", "", []change{noRepair}},
		{"evictions have no brakes", "new+off new+off new", "Evicted 0, Evicted 1, add 1", []change{spot, noRepair}},

		{"the autoscaler's count is followed up", "new new new new new", "", []change{autoscaled(0)}},
		{"and down", "new", "", []change{autoscaled(0)}},
		{"its machine is no surge", "old old old new", "add 1", []change{autoscaled(0)}},
		{"ours is", "old old old new", "Outdated 0", []change{autoscaled(1)}},
		{"a repair is made up for", "new new", "add 1", []change{autoscaled(-1)}},
		{"a stale record costs no machine", "new new new", "", []change{autoscaled(40)}},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := situation(3, c.machines)
			for _, change := range c.changes {
				change(&s)
			}
			assert.Equal(t, c.plan, summary(rollout.Decide(s)))
		})
	}
}

func TestALargePoolShrinksInSteps(t *testing.T) {
	s := situation(120, strings.Repeat("old ", 120))
	s.Spec.Replicas, s.Current = 10, false
	var steps []int
	for plan := rollout.Decide(s); len(plan.Remove) > 0; plan = rollout.Decide(s) {
		steps, s.Record = append(steps, len(plan.Remove)), plan.Apply(s)
		s.Workers = slices.DeleteFunc(s.Workers, func(w scope.Worker) bool { return s.Record.Machines[w.Key()].Deletion.Cause != "" })
	}
	assert.Equal(t, []int{50, 50, 10}, steps)
}
