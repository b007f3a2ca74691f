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
	"github.com/azure-operator/azure-operator/service/internal/state"
	"github.com/azure-operator/azure-operator/service/internal/workload"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

// input describes a group at its size. Each word is a machine, oldest first, named by its
// position from 0: "new" or "old", and then any of the traits below, joined by plus signs.
func input(replicas int, machines string) rollout.Input {
	s := rollout.Input{Now: noon, Observed: scope.Observed{Current: true}, Record: state.NodeGroup{Size: replicas}}
	s.Spec = model.NodeGroup{
		Replicas: replicas, Strategy: model.Strategy{Surge: 1, DeletePolicy: model.OldestFirst},
		Repair: model.Repair{Enabled: true, JoinTimeout: 20 * time.Minute, NotReadyTimeout: 10 * time.Minute, MaxUnhealthy: 1},
	}
	for i, word := range strings.Fields(machines) {
		w := worker(i, s.Spec.Hash())
		known := &w.Record
		for trait := range strings.SplitSeq(word, "+") {
			map[string]func(){
				"new":       func() {},
				"old":       func() { w.Hash = "earlier" },
				"marked":    func() { w.DeleteFirst = true },
				"cordoned":  func() { w.Node.Cordoned = true },
				"booting":   func() { w.Node, known.UnreadySince = workload.Node{}, noon.Add(-19*time.Minute) },
				"lost":      func() { w.Node, known.UnreadySince = workload.Node{}, noon.Add(-20*time.Minute) },
				"ailing":    func() { w.Node.Ready, known.UnreadySince = false, noon.Add(-9*time.Minute) },
				"broken":    func() { w.Node.Ready, known.UnreadySince = false, noon.Add(-10*time.Minute) },
				"bare":      func() { w.Node.Problem = "waits for a pod network" },
				"failed":    func() { w.State = "Failed" },
				"off":       func() { w.Power = "deallocated" },
				"deleting":  func() { w.State = "Deleting" },
				"rolled":    func() { known.Deletion.Cause = model.Outdated },
				"scaled":    func() { known.Deletion.Cause = model.ScaledIn },
				"repaired":  func() { known.Deletion.Cause = model.Unhealthy },
				"deleted":   func() { w.DeletionRequested = true },
				"exempt":    func() { w.SkipRepair = true },
				"checked":   func() { w.Health.Checked = true },
				"unhealthy": func() { w.Health.Checked, w.Health.Finding = true, "has a full disk" },
				"blocked":   func() { w.Health.Blocked = "too many are" },
				"final":     func() { known.Deletion.Final = true },
			}[trait]()
		}
		s.Workers = append(s.Workers, w)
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

// apply records a plan, as the resource does.
func apply(s *rollout.Input, plan rollout.Plan) {
	s.Record = plan.Apply(*s)
	for i, w := range s.Workers {
		if pending, ok := s.Record.Pending[state.VMKey(w.VMID)]; ok {
			s.Workers[i].Record.Deletion = pending.Deletion
		}
	}
	s.Record.Pending = nil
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
		return func(s *rollout.Input) { s.Record.Repairs = state.Repairs{Count: n, Last: noon.Add(-ago)} }
	}
	autoscaled := func(surplus int) change {
		return func(s *rollout.Input) { s.Spec.Autoscaled, s.Record.Model, s.Record.Surplus = true, "any", surplus }
	}
	newestFirst := func(s *rollout.Input) { s.Spec.DeletePolicy = model.NewestFirst }
	usersAddOns := func(s *rollout.Input) { s.Spec.Repair.UsersAddOns = true }
	paused := func(s *rollout.Input) { s.Spec.Paused = true }
	onDelete := func(s *rollout.Input) { s.Spec.OnDelete = true }
	restart := func(after, now time.Duration) change {
		return func(s *rollout.Input) { s.Spec.After, s.Now = noon.Add(after), noon.Add(now) }
	}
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
		{"idle", "new new new", "", nil},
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

		{"no roll while paused", "old old old", "", []change{paused}},
		{"OnDelete leaves outdated machines", "old old old", "", []change{onDelete}},
		{"until one is deleted", "old old+deleted old new", "Deleted 1", []change{onDelete}},
		{"a restart takes the older machines", "new new new new", "Outdated 0", []change{restart(time.Second, time.Hour)}},
		{"once its time has come", "new new new", "", []change{restart(time.Hour, time.Minute)}},

		{"a deleted Machine gets its successor first", "new new+deleted new", "add 1", nil},
		{"and then goes, outside the window too", "old old+deleted old new", "Deleted 1", []change{closed}},
		{"all deleted at once go one at a time", "new+deleted new+deleted new+deleted new", "Deleted 0", nil},
		{"but not while no successor can be made", "new+deleted new new", "", []change{refused, bounds(0, 1)}},
		{"nor on the strength of an unready one that has to stay", "old+ailing old+deleted old", "", []change{closed, bounds(0, 1)}},
		{"a deleted Machine goes first in a scale-in", "new new+marked new+deleted", "ScaledIn 2", []change{scaled(2)}},
		{"and is not kept by scaling back", "new+scaled+deleted new new", "add 1", nil},

		{"a health check finds a Ready machine unhealthy", "new+unhealthy new new", "Unhealthy 0, add 1", []change{noRepair}},
		{"it replaces the default timeouts", "new+broken+checked new new", "", nil},
		{"and the default limit", "new+broken+unhealthy new+broken+unhealthy new", "Unhealthy 0, add 1", nil},
		{"with its own", "new+unhealthy+blocked new new", "TooManyUnhealthy", nil},
		{"which holds no machine of another check", "new+unhealthy+blocked new+unhealthy new", "Unhealthy 1, add 1", nil},
		{"skip-remediation", "new+broken+exempt new new", "", nil},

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
		{"evictions have no limits", "new+off new+off new", "Evicted 0, Evicted 1, add 1", []change{spot, noRepair}},

		{"the autoscaler's count is followed up", "new new new new new", "", []change{autoscaled(0)}},
		{"and down", "new", "", []change{autoscaled(0)}},
		{"its machine is no surge", "old old old new", "add 1", []change{autoscaled(0)}},
		{"ours is", "old old old new", "Outdated 0", []change{autoscaled(1)}},
		{"a repair is made up for", "new new", "add 1", []change{autoscaled(-1)}},
		{"a stale record costs no machine", "new new new", "", []change{autoscaled(40)}},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := input(3, c.machines)
			for _, change := range c.changes {
				change(&s)
			}
			assert.Equal(t, c.plan, summary(rollout.Decide(s)))
		})
	}
}

func TestALargePoolShrinksInSteps(t *testing.T) {
	s := input(120, strings.Repeat("old ", 120))
	s.Spec.Replicas, s.Current = 10, false
	var steps []int
	for plan := rollout.Decide(s); len(plan.Remove) > 0; plan = rollout.Decide(s) {
		steps = append(steps, len(plan.Remove))
		apply(&s, plan)
		s.Workers = slices.DeleteFunc(s.Workers, func(w scope.Worker) bool { return !w.Staying() })
	}
	assert.Equal(t, []int{50, 50, 10}, steps)
}
