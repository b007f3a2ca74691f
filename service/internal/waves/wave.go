package waves

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// wave is one wave during a decision.
type wave struct {
	v1alpha1.WaveStatus

	spec model.Wave
	// all are its clusters, by name. counted are those that others depend on, and unhealthy is the first of them with a problem.
	all, counted []*Cluster
	unhealthy    *Cluster
	results      results

	admitted map[*Cluster]v1alpha1.AdmittedCluster
	// concurrent counts the admitted clusters that are not skipped.
	concurrent int
	// whyWaiting is a sentence about the first cluster that waits. A skipped one is the last choice.
	whyWaiting  string
	onlySkipped bool
	// unfinished is a sentence about a cluster that keeps the soak from beginning.
	unfinished string
	// soakAwaited says that a cluster of a later wave waits for the soak to end.
	soakAwaited bool
}

func (w *wave) add(c *Cluster, admission v1alpha1.AdmittedCluster) {
	if _, admitted := w.admitted[c]; !admitted && !c.Skipped {
		w.concurrent++
	}
	admission.Namespace, admission.Name = c.Key.Namespace, c.Key.Name
	w.admitted[c] = admission
}

// soak begins, continues or ends the time for which the wave has been done and healthy.
func (w *wave) soak(last v1alpha1.RolloutPolicyStatus, now time.Time) {
	if w.unfinished = w.whyUnfinished(); w.unfinished != "" || len(w.counted) == 0 {
		return
	}
	since := now.Add(time.Second - 1).Truncate(time.Second) // The status keeps whole seconds, and rounding down would shorten the soak.
	if i := slices.IndexFunc(last.Waves, func(s v1alpha1.WaveStatus) bool { return s.Name == w.Name }); i >= 0 {
		since = cmp.Or(last.Waves[i].HealthySince.Time, since)
	}
	// These may have come and gone between two decisions.
	for _, c := range w.counted {
		since = latest(since, c.Since)
		for _, change := range c.Done {
			since = latest(since, change.At)
		}
	}
	w.HealthySince = metav1.NewTime(since)
	if w.soaking(now) && !slices.ContainsFunc(w.counted, func(c *Cluster) bool { return c.stopped() == "" }) {
		first := w.counted[0]
		w.HealthySince, w.unfinished = metav1.Time{}, fmt.Sprintf("%s %s and so cannot soak: resume it, %s", first.Key, first.stopped(), orSkip)
	}
}

func (w *wave) whyUnfinished() string {
	if w.unhealthy != nil {
		return fmt.Sprintf("%s %s: repair it or revert its change, %s", w.unhealthy.Key, w.unhealthy.Problem, orSkip)
	}
	for _, c := range w.counted {
		_, admitted := w.admitted[c]
		switch {
		case !admitted && !c.Incomplete && len(c.Pending) == 0:
		case c.stopped() != "":
			return fmt.Sprintf("%s %s: resume it, %s", c.Key, c.stopped(), orSkip)
		case c.Incomplete:
			return fmt.Sprintf("%s has not reported its machines: see that an operator reconciles it, %s", c.Key, orSkip)
		default:
			return c.Key.String() + " is not done"
		}
	}
	if i := slices.IndexFunc(w.all, func(c *Cluster) bool { return !c.Skipped }); i >= 0 && len(w.counted) == 0 {
		return fmt.Sprintf("%s is being created: wait for it, %s", w.all[i].Key, orSkip)
	}
	return ""
}

func (w *wave) soakEnds() time.Time { return w.HealthySince.Add(w.spec.Soak) }

func (w *wave) soaking(now time.Time) bool {
	return w.spec.Soak > 0 && !w.HealthySince.IsZero() && now.Before(w.soakEnds())
}

// describe completes the status. laterWait says that a later wave has clusters that wait.
func (w *wave) describe(laterWait bool) {
	var names []string
	for _, c := range w.all {
		if admission, admitted := w.admitted[c]; admitted {
			w.Admitted, names = append(w.Admitted, admission), append(names, c.Key.String())
		}
	}
	_, unhealthyIsAdmitted := w.admitted[w.unhealthy]
	switch {
	case w.unhealthy != nil && (unhealthyIsAdmitted || laterWait || w.Waiting > 0):
		w.Phase, w.Message = v1alpha1.RolloutHalted, w.unfinished
	case w.results.emptied && laterWait:
		w.Phase, w.Message = v1alpha1.RolloutHalted, "its last cluster went while it was unhealthy: give the wave another, or revert or approve the changes that wait in later waves"
	case w.soakAwaited:
		w.Phase, w.Message = v1alpha1.RolloutSoaking, "the soak ends at "+w.soakEnds().UTC().Format(time.RFC3339)
	case len(w.Admitted) > 0:
		w.Phase, w.Message = v1alpha1.RolloutProgressing, "replacing the machines of "+scope.Some(names)
	case w.Waiting > 0:
		w.Phase = v1alpha1.RolloutWaiting
	case w.Clusters == 0:
		w.Phase, w.Message = v1alpha1.RolloutIdle, "it selects no cluster"
	default:
		w.Phase = v1alpha1.RolloutIdle
	}
	w.Message = strings.Trim(w.Message+"; "+w.whyWaiting, "; ")
}
