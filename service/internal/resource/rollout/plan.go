package rollout

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

// maxDeleting bounds the drains that one reconcile looks after.
const maxDeleting = 50

// Input is all that decides what becomes of a group's machines.
type Input struct {
	Spec   model.NodeGroup
	Window model.Window
	// Observed holds the machines with their nodes.
	scope.Observed
	Record state.NodeGroup
	Now    time.Time
	// Partial says that Spec lacks what VMs are made from. HasModel says that VMs can be added all the same, from a Uniform set's model.
	Partial, HasModel bool
	// Stopped says that the cluster hibernates.
	Stopped bool
	// Unadmitted says that a RolloutPolicy holds the spec's changes, or that the masters must have them first.
	Unadmitted bool
}

// noSuccessor reports whether a machine that is deleted now would stay missing until the spec is mended.
func (s Input) noSuccessor() bool { return s.Partial && !s.HasModel }

// Plan is the next step towards a group's spec.
type Plan struct {
	// Replicas is how many machines the group should have.
	Replicas int
	// Add is how many machines to ask for.
	Add int
	// Remove are the machines that must now begin to leave.
	Remove []Removal
	// CancelDeletion are those that were leaving, and stay after all.
	CancelDeletion []scope.Worker
	// Outdated are the machines that a later step of the roll will remove.
	Outdated []Removal
	// Held counts those of them that wait for the maintenance window, for a RolloutPolicy, or for a pause to end.
	Held int
	// Size is the record's next.
	Size int
	// RepairBlocked says why a machine that is due for repair stays, if one does.
	RepairBlocked error
}

// Removal is a machine that must go, and why.
type Removal struct {
	scope.Worker
	Cause model.Cause
	// Why completes the sentence "it is deleted because".
	Why string
}

// Decide returns the next step. It is pure, and serves both orchestration modes.
func Decide(s Input) Plan {
	d := decision{Input: s, hash: s.Spec.Hash()}
	for _, w := range s.Workers {
		if w.Staying() {
			d.staying = append(d.staying, w)
		}
	}
	d.size()
	if s.Stopped {
		d.stop()
		return d.Plan
	}
	d.cancelDeletions()
	d.replaceEvicted()
	d.scaleIn()
	if !s.noSuccessor() {
		d.repair()
	}
	d.roll()
	return d.Plan
}

type decision struct {
	Input
	Plan
	hash    string
	staying []scope.Worker
}

// outdated says how a machine differs from the spec, or returns "".
func (d *decision) outdated(w scope.Worker) string {
	switch {
	case d.Partial:
		return lastOutdated(w)
	case w.Hash != d.hash:
		return d.Spec.WhyOutdated(w.Hash)
	case d.Set != "" && !w.Set.Equal(d.Set):
		return "it is not in " + d.Set.Name()
	case d.dueForRestart(w):
		return "it is older than the restart at " + d.Spec.After.Format(time.RFC3339)
	}
	return ""
}

func (s Input) dueForRestart(w scope.Worker) bool {
	return !w.Created.IsZero() && w.Created.Before(s.Spec.After) && !s.Spec.After.After(s.Now)
}

// lastOutdated returns what the Machine's status has said since the spec was last read.
func lastOutdated(w scope.Worker) string {
	if c := meta.FindStatusCondition(w.Object.Status.Conditions, clusterv1.MachineUpToDateCondition); c != nil && c.Status == metav1.ConditionFalse {
		return c.Message
	}
	return ""
}

// toReplace reports whether a rollout replaces the machine, now or later.
func (d *decision) toReplace(w scope.Worker) bool {
	return w.DeletionRequested || (!d.Spec.OnDelete && d.outdated(w) != "")
}

// size finds the replicas. Those of an autoscaled group are Azure's count, less what is the operator's doing.
func (d *decision) size() {
	d.Replicas, d.Size = d.Spec.Replicas, d.Record.Size
	if d.Spec.Autoscaled && d.Record.Model != "" {
		d.Replicas = len(d.staying) - min(d.Record.Surplus, d.Spec.Surge, count(d.staying, d.toReplace))
		// A machine that is lost during a surge comes out of the surge, or a roll that fails would shrink the pool.
		if d.Record.Surplus > 0 {
			d.Replicas = max(d.Replicas, min(d.Record.Size, len(d.staying)))
		}
		d.Size = d.Replicas
	}
}

// stop removes all machines. Replicas stays what the group comes back with: an autoscaled one's Surplus is what it then lacks.
func (d *decision) stop() {
	if d.Spec.Autoscaled && d.Record.Model != "" {
		d.Replicas = d.Record.Size // The autoscaler may ask for more, for the pods that have lost their nodes.
	}
	d.Size = d.Replicas
	for _, w := range slices.Clone(d.staying) {
		d.remove(w, model.Stopped, "the cluster hibernates")
	}
}

// cancelDeletions keeps the machines whose reason to leave the user has taken back, and those that a roll can no longer replace.
func (d *decision) cancelDeletions() {
	for _, w := range d.Workers {
		deletion := w.Record.Deletion
		optional := deletion.Cause == model.ScaledIn || deletion.Cause == model.Stopped || (deletion.Cause == model.Outdated && d.noSuccessor())
		needed := optional && len(d.staying) < d.Replicas
		reverted := deletion.Cause == model.Outdated && !d.toReplace(w)
		if (needed || reverted) && !w.DeletionRequested && !deletion.Final && !w.Deleting() {
			d.staying, d.CancelDeletion = append(d.staying, w), append(d.CancelDeletion, w)
		}
	}
}

// remove reports false if too many are leaving already.
func (d *decision) remove(w scope.Worker, cause model.Cause, why string) bool {
	if len(d.Workers)-len(d.staying) >= maxDeleting {
		return false
	}
	d.Remove = append(d.Remove, Removal{w, cause, why})
	d.staying = slices.DeleteFunc(d.staying, func(other scope.Worker) bool { return other.VMID == w.VMID })
	return true
}

// scaleIn removes what is too many, but for the machines that a roll has added.
func (d *decision) scaleIn() {
	surge := min(max(0, len(d.staying)-max(d.Size, d.Replicas)), d.Spec.Surge, count(d.staying, d.toReplace))
	for _, w := range d.inOrder(requested, marked, unready, d.toReplace) {
		surge = min(surge, count(d.staying, d.toReplace))
		if len(d.staying)-surge <= d.Replicas || !d.remove(w, model.ScaledIn, "the group has more machines than replicas") {
			break
		}
	}
	d.Size = max(d.Replicas, len(d.staying)-surge)
}

// roll takes machines that are outdated or were deleted as far as the others can stand in for them, and adds what the group then lacks.
func (d *decision) roll() {
	closed := d.Spec.Paused || d.Window.Opens(d.Now).After(d.Now)
	held := func(w scope.Worker) bool { return closed || d.awaitsAdmission(w) }
	mayGo := func(w scope.Worker) bool { return d.mayGo(w, held(w)) }
	// The unusable go first, so whatever is left of this is spent on usable ones only once they are all that counts.
	spare := count(d.staying, func(w scope.Worker) bool { return !unusable(w) || mayGo(w) }) - d.leastAvailable()
	var successors int
	for _, w := range d.inOrder(unusable, requested, marked) {
		removal := Removal{w, model.Outdated, d.outdated(w)}
		if w.DeletionRequested {
			removal.Cause, removal.Why = model.Deleted, "its Machine was deleted"
		}
		switch {
		case !d.toReplace(w):
			continue
		case mayGo(w) && (spare > 0 || (d.Partial && unready(w))) && d.remove(w, removal.Cause, removal.Why):
			spare--
			continue
		case mayGo(w):
			successors++
		case held(w) && !w.DeletionRequested:
			d.Held++
		}
		d.Outdated = append(d.Outdated, removal)
	}
	// A machine takes quota and an address until it is gone.
	d.Add = max(0, min(d.Replicas-len(d.staying)+successors, d.Replicas+d.Spec.Surge-len(d.Workers)))
}

// mayGo reports whether a roll may take the machine now. Without a whole spec, it takes only those whose Machines were deleted.
func (d *decision) mayGo(w scope.Worker, held bool) bool {
	if d.Partial {
		return w.DeletionRequested
	}
	return d.Current && d.toReplace(w) && (w.DeletionRequested || !held)
}

// leastAvailable is how many usable nodes a roll leaves. Without a whole spec, only a Ready successor shows that there can be one.
func (d *decision) leastAvailable() int {
	if d.Partial {
		return d.Replicas
	}
	return max(0, d.Replicas-d.Spec.Unavailable)
}

// inOrder sorts the staying machines: by each of the tests in turn, those that pass first, and then by the delete policy.
func (d *decision) inOrder(tests ...func(scope.Worker) bool) []scope.Worker {
	return slices.SortedFunc(slices.Values(d.staying), func(a, b scope.Worker) int {
		for _, test := range tests {
			if first := test(a); first != test(b) {
				return map[bool]int{true: -1, false: 1}[first]
			}
		}
		var age int
		switch d.Spec.DeletePolicy {
		case model.OldestFirst:
			age = a.Created.Compare(b.Created)
		case model.NewestFirst:
			age = b.Created.Compare(a.Created)
		}
		return cmp.Or(age, cmp.Compare(a.VMID, b.VMID)) // Azure draws these at random.
	})
}

func marked(w scope.Worker) bool    { return w.DeleteFirst }
func requested(w scope.Worker) bool { return w.DeletionRequested }
func unready(w scope.Worker) bool   { return !w.Node.Ready }

func unusable(w scope.Worker) bool { return unready(w) || w.Node.Cordoned }

func count(workers []scope.Worker, test func(scope.Worker) bool) (n int) {
	for _, w := range workers {
		if test(w) {
			n++
		}
	}
	return n
}

// Apply returns the record as it is once the plan is decided on. The deletions that begin or are cancelled are Pending in it.
func (p Plan) Apply(s Input) state.NodeGroup {
	record := s.Record
	record.Size, record.Surplus, record.Pending = p.Size, 0, map[string]state.Machine{}
	maps.Copy(record.Pending, s.Record.Pending)
	for _, w := range p.CancelDeletion {
		record.Pending[state.VMKey(w.VMID)] = state.Machine{}
	}
	for _, r := range p.Remove {
		record.Pending[state.VMKey(r.VMID)] = state.Machine{Deletion: state.Deletion{Cause: r.Cause, Since: s.Now}}
		if r.Cause == model.Unhealthy {
			record.Repairs = nextRepair(record.Repairs, s.Now)
		}
	}
	if s.Spec.Autoscaled && record.Model != "" {
		record.Surplus = count(s.Workers, scope.Worker.Staying) + len(p.CancelDeletion) - len(p.Remove) - p.Replicas
	}
	return record
}
