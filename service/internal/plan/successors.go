package plan

import (
	"slices"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/azure/overlay"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// successors are the new machines, each of which can replace one that goes.
type successors struct {
	made  []overlay.Machine
	taken []bool
	// byID and byOwner hold indexes of made.
	byID    map[string][]int
	byOwner map[azure.Owner][]int
}

func successorsAmong(made []overlay.Machine) successors {
	s := successors{made: made, taken: make([]bool, len(made)), byID: map[string][]int{}, byOwner: map[azure.Owner][]int{}}
	for i, m := range made {
		s.byID[m.ID.Key()], s.byOwner[m.Owner] = append(s.byID[m.ID.Key()], i), append(s.byOwner[m.Owner], i)
	}
	return s
}

// take returns the successor that a deletion names, or else the machine with the old one's ID, or else the first of its owner's.
func (s successors) take(old overlay.Machine, deletion scope.Deletion) (overlay.Machine, bool) {
	choices := [][]int{s.byID[deletion.Successor.Key()]}
	if deletion.Cause != model.ScaledIn {
		choices = append(choices, s.byID[old.ID.Key()])
	}
	if deletion.Cause != model.ScaledIn && deletion.Cause != model.Stopped {
		choices = append(choices, s.byOwner[old.Owner])
	}
	for _, indexes := range choices {
		if at := slices.IndexFunc(indexes, func(i int) bool { return !s.taken[i] }); at >= 0 {
			s.taken[indexes[at]] = true
			return s.made[indexes[at]], true
		}
	}
	return overlay.Machine{}, false
}
