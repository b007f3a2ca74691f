package rollout

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// maxDeleting bounds the drains that one reconcile looks after.
const maxDeleting = 50

// Input is all that decides what becomes of a pool's machines.
type Input struct {
	Spec   model.NodeGroup
	Window model.Window
	// Observed holds the machines with their nodes.
	scope.Observed
	Record model.PoolRecord
	Now    time.Time
}

// Plan is the next step towards a pool's spec.
type Plan struct {
	// Replicas is how many machines the pool should have.
	Replicas int
	// Add is how many machines to ask for.
	Add int
	// Remove are the machines that must now begin to leave.
	Remove []Removal
	// CancelDeletion are those that were leaving, and stay after all.
	CancelDeletion []scope.Worker
	// Outdated are the machines that a later step of the roll will remove.
	Outdated []Removal
	// Size is the record's next.
	Size int
	// RepairBlocked says why a machine that is due for repair stays, if one does.
	RepairBlocked error
}

// Removal is a machine that must go, and why.
type Removal struct {
	scope.Worker
	Cause model.Cause
	// Why completes the sentence "it goes because".
	Why string
}

// Decide returns the next step. It is pure, and serves both orchestration modes.
func Decide(s Input) Plan {
	d := decision{Input: s, hash: s.Spec.Hash()}
	for _, w := range s.Workers {
		if !w.Deleting() && s.deletionOf(w).Cause == "" {
			d.staying = append(d.staying, w)
		}
	}
	d.size()
	d.cancelDeletions()
	d.replaceEvicted()
	d.scaleIn()
	d.repair()
	d.roll()
	return d.Plan
}

type decision struct {
	Input
	Plan
	hash    string
	staying []scope.Worker
}

func (s Input) deletionOf(w scope.Worker) model.Deletion { return s.Record.Machines[w.Key()].Deletion }

// outdated says how a machine differs from the spec, or returns "".
func (d *decision) outdated(w scope.Worker) string {
	switch {
	case w.Hash != d.hash:
		return "it was made from an earlier spec"
	case d.Set != "" && !w.Set.Equal(d.Set):
		return "it is not in " + d.Set.Name()
	}
	return ""
}

func (d *decision) isOutdated(w scope.Worker) bool { return d.outdated(w) != "" }

// size finds the replicas. Those of an autoscaled pool are Azure's count, less what is the operator's doing.
func (d *decision) size() {
	d.Replicas, d.Size = d.Spec.Replicas, d.Record.Size
	if d.Spec.Autoscaled && d.Record.Model != "" {
		d.Replicas = len(d.staying) - min(d.Record.Surplus, d.Spec.Surge, count(d.staying, d.isOutdated))
		// A machine that is lost during a surge comes out of the surge, or a roll that fails would shrink the pool.
		if d.Record.Surplus > 0 {
			d.Replicas = max(d.Replicas, min(d.Record.Size, len(d.staying)))
		}
		d.Size = d.Replicas
	}
}

// cancelDeletions keeps the machines whose reason to leave the user has taken back.
func (d *decision) cancelDeletions() {
	for _, w := range d.Workers {
		deletion := d.deletionOf(w)
		needed := deletion.Cause == model.ScaledIn && len(d.staying) < d.Replicas
		reverted := deletion.Cause == model.Outdated && !d.isOutdated(w)
		if (needed || reverted) && !deletion.Final && !w.Deleting() {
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
	surge := min(max(0, len(d.staying)-max(d.Size, d.Replicas)), d.Spec.Surge, count(d.staying, d.isOutdated))
	for _, w := range d.inOrder(marked, unready, d.isOutdated) {
		surge = min(surge, count(d.staying, d.isOutdated))
		if len(d.staying)-surge <= d.Replicas || !d.remove(w, model.ScaledIn, "the pool has more machines than replicas") {
			break
		}
	}
	d.Size = max(d.Replicas, len(d.staying)-surge)
}

// roll takes outdated machines as far as the others can stand in for them, and adds what the pool then lacks.
func (d *decision) roll() {
	rolling := d.Current && !d.Window.Opens(d.Now).After(d.Now)
	// The unusable go first, so whatever is left of this is spent on usable ones only once they are all that counts.
	spare := count(d.staying, func(w scope.Worker) bool { return !unusable(w) || d.isOutdated(w) }) - max(0, d.Replicas-d.Spec.Unavailable)
	for _, w := range d.inOrder(unusable, marked) {
		switch why := d.outdated(w); {
		case why == "":
		case rolling && spare > 0 && d.remove(w, model.Outdated, why):
			spare--
		default:
			d.Outdated = append(d.Outdated, Removal{w, model.Outdated, why})
		}
	}

	lacking := d.Replicas - len(d.staying)
	if rolling {
		lacking += len(d.Outdated)
	}
	// A machine takes quota and an address until it is gone.
	d.Add = max(0, min(lacking, d.Replicas+d.Spec.Surge-len(d.Workers)))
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

func marked(w scope.Worker) bool  { return w.Node.DeleteFirst }
func unready(w scope.Worker) bool { return !w.Node.Ready }

func unusable(w scope.Worker) bool { return unready(w) || w.Node.Cordoned }

func count(workers []scope.Worker, test func(scope.Worker) bool) (n int) {
	for _, w := range workers {
		if test(w) {
			n++
		}
	}
	return n
}

// Apply returns the record as it is once the plan is decided on.
func (p Plan) Apply(s Input) model.PoolRecord {
	record := s.Record
	record.Machines, record.Size, record.Surplus = maps.Clone(record.Machines), p.Size, 0
	setDeletion := func(w scope.Worker, deletion model.Deletion) {
		known := record.Machines[w.Key()]
		known.Deletion = deletion
		record.Machines[w.Key()] = known
	}
	for _, w := range p.CancelDeletion {
		setDeletion(w, model.Deletion{})
	}
	for _, r := range p.Remove {
		setDeletion(r.Worker, model.Deletion{Cause: r.Cause, Since: s.Now})
		if r.Cause == model.Unhealthy {
			record.Repairs = nextRepair(record.Repairs, s.Now)
		}
	}
	if s.Spec.Autoscaled && record.Model != "" {
		staying := func(w scope.Worker) bool { return !w.Deleting() && record.Machines[w.Key()].Deletion.Cause == "" }
		record.Surplus = count(s.Workers, staying) - p.Replicas
	}
	return record
}
