package waves

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

// Input is all that decides which clusters may replace machines.
type Input struct {
	Policy model.RolloutPolicy
	// Invalid says what is wrong with the policy, which then admits no further cluster.
	Invalid error
	// Clusters holds those of each wave, in any order.
	Clusters [][]Cluster
	// Last is the status that the decision replaces.
	Last v1alpha1.RolloutPolicyStatus
	Now  time.Time
}

// Decision is the next status of a policy's waves.
type Decision struct {
	Waves []v1alpha1.WaveStatus
	// Recheck is when a soak ends or a window opens, if any cluster waits for that.
	Recheck time.Time
}

// Decide is pure. It takes no admission back from a cluster that is not done, so that none can begin on one that has just ended.
func Decide(in Input) Decision {
	d := decision{Input: in, admitted: admissionsIn(in.Last.Waves)}
	for i, spec := range in.Policy.Waves {
		w := d.newWave(spec, in.Clusters[i])
		d.admit(w)
		w.soak(in.Last, in.Now)
		d.earlier = append(d.earlier, w)
	}
	var laterWait bool
	for _, w := range slices.Backward(d.earlier) {
		w.describe(laterWait)
		laterWait, d.Waves = laterWait || w.Waiting > 0, append(d.Waves, w.WaveStatus)
	}
	slices.Reverse(d.Waves)
	return d.Decision
}

type decision struct {
	Input
	Decision

	admitted map[client.ObjectKey]v1alpha1.AdmittedCluster
	// earlier are the waves that have been decided.
	earlier []*wave
}

// newWave keeps the admissions that have not ended.
func (d *decision) newWave(spec model.Wave, clusters []Cluster) *wave {
	w := &wave{spec: spec, WaveStatus: v1alpha1.WaveStatus{Name: spec.Name, Clusters: int32(len(clusters))}, admitted: map[*Cluster]v1alpha1.AdmittedCluster{}}
	w.all = byName(clusters)
	for _, c := range w.all {
		if admission, lasts := d.admissionOf(c); lasts {
			w.add(c, admission)
		}
		if c.Skipped {
			w.Skipped++
		}
		if c.counts() {
			w.counted = append(w.counted, c)
		}
	}
	if i := slices.IndexFunc(w.counted, func(c *Cluster) bool { return c.Problem != "" }); i >= 0 {
		w.unhealthy = w.counted[i]
	}
	w.results = resultsOf(spec, w.counted)
	w.results.emptied = len(clusters) == 0 && slices.ContainsFunc(d.Last.Waves, func(last v1alpha1.WaveStatus) bool {
		return last.Name == spec.Name && last.Phase == v1alpha1.RolloutHalted
	})
	return w
}

// admissionOf reports whether a cluster is still admitted. That lasts until it is Ready, which covers the gaps between its masters and
// its groups. The cluster's own record stands in for a status that was lost, and for that of another policy.
func (d *decision) admissionOf(c *Cluster) (v1alpha1.AdmittedCluster, bool) {
	admission, listed := d.admitted[c.Key]
	if len(d.Last.Waves) == 0 && c.Admitted != nil {
		admission, listed = *c.Admitted, true
	}
	begun := func(change state.Change) bool { return change.Admitted }
	admission = extend(admission, c.Pending, begun)
	done := c.Ready && c.Problem == "" && !c.Incomplete && len(c.Pending) == 0
	return admission, (listed && !done) || slices.ContainsFunc(c.Pending, begun)
}

// admit admits the waiting clusters that may begin, and counts the others.
func (d *decision) admit(w *wave) {
	for _, c := range w.all {
		admission, admitted := w.admitted[c]
		if !slices.ContainsFunc(c.Pending, state.Change.Waits) || (admitted && covers(admission, c.Pending)) {
			continue
		}
		why := cmp.Or(d.ownObstacle(c), d.earlierObstacle(c), d.waveObstacle(w, c))
		if why == "" {
			w.add(c, d.withWorkers(c, extend(admission, c.Pending, state.Change.Waits)))
			continue
		}
		if w.Waiting++; w.whyWaiting == "" || (w.onlySkipped && !c.Skipped) {
			w.whyWaiting, w.onlySkipped = c.Key.String()+" "+why, c.Skipped
		}
	}
}

// withWorkers lets the workers follow the masters to a version that earlier waves' workers run. A class raises theirs only later.
func (d *decision) withWorkers(c *Cluster, admission v1alpha1.AdmittedCluster) v1alpha1.AdmittedCluster {
	follow := state.Change{Difference: model.Difference{Setting: model.VersionSetting, To: admission.Version}}
	if c.approved() || !slices.ContainsFunc(d.earlier, func(w *wave) bool { return w.results.lacks(follow) != "" }) {
		admission.WorkersVersion = newest(admission.WorkersVersion, admission.Version)
	}
	return admission
}

// ownObstacle completes a sentence about a cluster that could not begin in any wave.
func (d *decision) ownObstacle(c *Cluster) string {
	switch {
	case d.Invalid != nil:
		return "waits for the policy to be corrected"
	case c.Policy != d.Policy.Name:
		return "waits for the RolloutPolicy " + c.Policy + ", which selects it too and is first by name"
	case c.Skipped && !c.approved():
		return "is skipped: remove its annotation " + model.SkipRolloutAnnotation + " to let it begin"
	case c.stopped() != "":
		return c.stopped() + ": resume it, " + orSkip
	}
	return ""
}

// earlierObstacle completes a sentence about a cluster that waits for an earlier wave.
func (d *decision) earlierObstacle(c *Cluster) string {
	for _, w := range d.earlier {
		if w.unfinished != "" {
			return fmt.Sprintf("waits for the wave %s, where %s", w.Name, w.unfinished)
		}
		for _, change := range c.Pending {
			if !change.Waits() || !change.At.After(c.Approved) {
				continue
			}
			if why := w.results.lacks(change); why != "" {
				return why
			}
		}
		if w.soaking(d.Now) {
			w.soakAwaited = true
			d.recheckAt(w.soakEnds())
			return fmt.Sprintf("waits for the wave %s to soak until %s", w.Name, w.soakEnds().UTC().Format(time.RFC3339))
		}
	}
	return ""
}

// waveObstacle completes a sentence about a cluster that waits for its own wave, or for its window.
func (d *decision) waveObstacle(w *wave, c *Cluster) string {
	if w.unhealthy != nil && !c.hasFix() {
		return "waits for " + w.unhealthy.Key.String() + " to be healthy"
	}
	if opens := c.Window.Opens(d.Now); opens.After(d.Now) {
		d.recheckAt(opens)
		return "waits for its maintenance window, which opens at " + opens.Format(time.RFC3339)
	}
	if _, admitted := w.admitted[c]; !admitted && w.concurrent >= w.spec.MaxConcurrent {
		return "waits for another cluster to finish"
	}
	return ""
}

func (d *decision) recheckAt(t time.Time) {
	if d.Recheck.IsZero() || t.Before(d.Recheck) {
		d.Recheck = t
	}
}
