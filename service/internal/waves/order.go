package waves

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

// Order describes, with a sentence for each wave that has any, how a policy would admit the clusters that have planned changes.
func Order(policy model.RolloutPolicy, clusters [][]Cluster, planned map[client.ObjectKey][]state.Change) (sentences []string) {
	var earlier []plannedWave
	for i, spec := range policy.Waves {
		w := planWave(spec, clusters[i], planned)
		if len(w.names) > 0 {
			sentence := fmt.Sprintf("wave %d of %d, %s, replaces the machines of %s, %d at a time", i+1, len(policy.Waves), spec.Name, strings.Join(w.names, ", "), spec.MaxConcurrent)
			if spec.Soak > 0 && i+1 < len(policy.Waves) {
				sentence += ", and then soaks for " + spec.Soak.String()
			}
			sentences = append(sentences, sentence+w.waitsFor(earlier))
		}
		earlier = append(earlier, w)
	}
	return sentences
}

type plannedWave struct {
	results
	// names are those of the clusters that change, and settings what changes in any.
	names    []string
	changes  []state.Change
	settings sets.Set[setting]
}

func planWave(spec model.Wave, clusters []Cluster, planned map[client.ObjectKey][]state.Change) plannedWave {
	w := plannedWave{settings: sets.New[setting]()}
	var counted []*Cluster
	for _, c := range byName(clusters) {
		if c.counts() {
			counted = append(counted, c)
		}
		if len(planned[c.Key]) == 0 {
			continue
		}
		name := c.Key.String()
		if c.Skipped {
			name += " (once it is no longer skipped)"
		}
		w.names, w.changes = append(w.names, name), append(w.changes, planned[c.Key]...)
		for _, change := range planned[c.Key] {
			w.settings.Insert(setting{change.Masters, change.Setting})
		}
	}
	w.results = resultsOf(spec, counted)
	return w
}

// waitsFor tells of the first change that an earlier wave has not had, and that the plan does not give it.
func (w plannedWave) waitsFor(earlier []plannedWave) string {
	for _, e := range earlier {
		for _, change := range w.changes {
			if !e.settings.Has(setting{change.Masters, change.Setting}) && e.lacks(change) != "" {
				return fmt.Sprintf(". It waits until the wave %s has the same change of the %s' %s, or its clusters have the annotation %s",
					e.wave.Name, roleOf(change), change.Setting, model.ApproveRolloutAnnotation)
			}
		}
	}
	return ""
}
