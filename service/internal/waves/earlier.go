package waves

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

// results is what a wave's clusters run. It is indexed, so that a later wave's are each compared with it in constant time.
type results struct {
	wave model.Wave
	// emptied says that the wave has lost its last cluster while it was halted.
	emptied bool
	// oldestMasters and oldestWorkers are the clusters with the oldest versions. They are nil if no cluster counts.
	oldestMasters, oldestWorkers *Cluster
	done                         map[setting]*values
	// mastersValues and workersValues are those that any of its clusters runs.
	mastersValues, workersValues sets.Set[string]
}

type setting struct {
	masters bool
	name    string
}

// values are those that a setting has been changed from and to, and when it last was.
type values struct {
	from, to sets.Set[string]
	latest   time.Time
}

func resultsOf(wave model.Wave, counted []*Cluster) results {
	r := results{wave: wave, done: map[setting]*values{}, mastersValues: sets.New[string](), workersValues: sets.New[string]()}
	for _, c := range counted {
		r.mastersValues.Insert(c.MastersValues...)
		r.workersValues.Insert(c.WorkersValues...)
		if r.oldestMasters == nil || newer(r.oldestMasters.Masters, c.Masters) {
			r.oldestMasters = c
		}
		if r.oldestWorkers == nil || newer(r.oldestWorkers.Workers, c.Workers) {
			r.oldestWorkers = c
		}
		for _, change := range c.Done {
			key := setting{change.Masters, change.Setting}
			if r.done[key] == nil {
				r.done[key] = &values{from: sets.New[string](), to: sets.New[string]()}
			}
			v := r.done[key]
			v.from.Insert(change.From)
			v.to.Insert(change.To)
			v.latest = latest(v.latest, change.At)
		}
	}
	return r
}

// lacks says why the wave has not had a later cluster's change, and what the user can do. It returns "" if it has.
func (r results) lacks(change state.Change) string {
	if r.emptied {
		return fmt.Sprintf("waits for the wave %s, whose last cluster went while it was unhealthy: give the wave another, or annotate this cluster with %s", r.wave.Name, approval(change))
	}
	if r.oldestMasters == nil {
		return ""
	}
	role, oldest, runs := roleOf(change), r.oldestWorkers, r.oldestWorkers.Workers
	if change.Masters {
		oldest, runs = r.oldestMasters, r.oldestMasters.Masters
	}
	var why string
	switch {
	case change.Setting == model.VersionSetting && newer(change.To, runs):
		why = fmt.Sprintf("waits for the wave %s to run %s, but the %s of %s run %s: upgrade or skip that cluster first", r.wave.Name, change.To, role, oldest.Key, runs)
	case change.Setting != model.VersionSetting && !r.had(change):
		why = fmt.Sprintf("waits for the wave %s to get the same change of the %s' %s: make it there first", r.wave.Name, role, change.Setting)
	default:
		return ""
	}
	return why + ", or if it is meant for this cluster alone, annotate it with " + approval(change)
}

func approval(change state.Change) string {
	return model.ApproveRolloutAnnotation + "=" + change.At.Format(time.RFC3339)
}

// had reports whether a cluster of the wave runs the same value, or has been changed to it. Where the wave had other values to begin with, as with smaller
// VMs, any value will do, if the wave had not finished soaking it when the change reached the later cluster.
func (r results) had(change state.Change) bool {
	if (change.Masters && r.mastersValues.Has(change.To)) || (!change.Masters && r.workersValues.Has(change.To)) {
		return true
	}
	v := r.done[setting{change.Masters, change.Setting}]
	return v != nil && (v.to.Has(change.To) || (!v.from.HasAny(change.From, change.To) && !change.At.After(v.latest.Add(r.wave.Soak))))
}

func roleOf(change state.Change) string {
	if change.Masters {
		return "masters"
	}
	return "workers"
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
