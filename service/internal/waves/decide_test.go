package waves

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

const old, next, later = "v1.35.1", "v1.36.3", "v1.37.2"

var (
	now       = time.Date(2027, time.March, 3, 12, 0, 0, 0, time.UTC) // A Wednesday.
	yesterday = now.Add(-24 * time.Hour)
)

// scene is a policy with the waves canary (a, and an hour's soak) and rest (b, c and d, two at a time). All is idle since yesterday.
type scene struct {
	Input
	a, b, c, d *Cluster
}

func newScene() *scene {
	s := &scene{Input: Input{
		Policy:   model.RolloutPolicy{Name: "fleet", Waves: []model.Wave{{Name: "canary", MaxConcurrent: 1, Soak: time.Hour}, {Name: "rest", MaxConcurrent: 2}}},
		Clusters: [][]Cluster{{idle("a")}, {idle("d"), idle("c"), idle("b")}},
		Last:     v1alpha1.RolloutPolicyStatus{Waves: []v1alpha1.WaveStatus{{Name: "canary", HealthySince: metav1.NewTime(yesterday)}, {Name: "rest"}}},
		Now:      now,
	}}
	s.a, s.b, s.c, s.d = &s.Clusters[0][0], &s.Clusters[1][2], &s.Clusters[1][1], &s.Clusters[1][0]
	return s
}

func idle(name string) Cluster {
	return Cluster{Key: client.ObjectKey{Namespace: "n", Name: name}, Summary: Summary{Policy: "fleet", Masters: old, Workers: old}, Ready: true, Since: yesterday}
}

func change(setting, from, to string, at time.Time) state.Change {
	return state.Change{Difference: model.Difference{Setting: setting, From: from, To: to}, Masters: true, At: at}
}

func ask(c state.Change, clusters ...*Cluster) {
	for _, cluster := range clusters {
		cluster.Pending, cluster.Ready = append(cluster.Pending, c), false
	}
}

func upgrade(clusters ...*Cluster) {
	ask(change("version", old, next, now.Add(-time.Minute)), clusters...)
}

// canaryIsDone has the canary upgraded since yesterday, and the rest waiting.
func (s *scene) canaryIsDone() {
	s.a.Masters, s.a.Workers = next, next
	upgrade(s.b, s.c, s.d)
}

func (s *scene) admit(wave int, clusters ...*Cluster) {
	for _, c := range clusters {
		s.Last.Waves[wave].Admitted = append(s.Last.Waves[wave].Admitted, v1alpha1.AdmittedCluster{Namespace: "n", Name: c.Key.Name, Version: next})
	}
}

func weekends(t *testing.T) model.Window {
	window, err := model.WindowOf(&metav1.ObjectMeta{Annotations: map[string]string{model.WindowAnnotation: "0 2 * * SAT 4h"}})
	require.NoError(t, err)
	return window
}

func TestWhichClustersAreAdmitted(t *testing.T) {
	const stalled = "is stalled (QuotaExceeded)"
	resize := func(from, to string, at time.Time) state.Change { return change("vmSize", from, to, at) }
	for name, test := range map[string]struct {
		given    func(*scene)
		admitted string
		phase    v1alpha1.RolloutPhase
		message  string
	}{
		"none at rest":              {func(*scene) {}, "", "Idle", "selected clusters: 4"},
		"the first wave is first":   {func(s *scene) { upgrade(s.a, s.b, s.c, s.d) }, "a", "Progressing", "replacing the machines of n/a"},
		"maxConcurrent, by name":    {(*scene).canaryIsDone, "b c", "Progressing", "n/d waits for another cluster to finish"},
		"none by an invalid policy": {func(s *scene) { upgrade(s.a); s.Invalid = errors.New("wrong") }, "", "Halted", "wrong"},
		"none that another policy decides for": {
			func(s *scene) { upgrade(s.a, s.b); s.a.Policy = "another" }, "", "Waiting", "n/a waits for the RolloutPolicy another"},

		"an admission lasts between masters and workers": {
			func(s *scene) { s.canaryIsDone(); s.admit(1, s.c, s.d); s.c.Pending = nil }, "c d", "Progressing", "n/b waits"},
		"it ends once the cluster is Ready": {
			func(s *scene) { s.canaryIsDone(); s.admit(1, s.c, s.d); s.c.Pending, s.c.Ready = nil, true }, "b d", "Progressing", ""},
		"it outlasts the status": {
			func(s *scene) {
				s.canaryIsDone()
				s.d.Pending[0].Admitted, s.Last.Waves[1] = true, v1alpha1.WaveStatus{}
			}, "b d", "Progressing", ""},
		"it does not cover a further upgrade": {
			func(s *scene) { s.a.Masters = next; s.admit(1, s.b); ask(change("version", old, later, now), s.b) }, "b", "Progressing", "n/b waits for the wave canary to run v1.37.2"},

		"the soak begins when the wave is done": {
			func(s *scene) { s.canaryIsDone(); s.Last.Waves[0].HealthySince = metav1.Time{} }, "", "Soaking", "the soak ends at 2027-03-03T13:00:00Z"},
		"it begins again after an outage that no decision saw": {
			func(s *scene) { s.canaryIsDone(); s.a.Since = now.Add(-time.Minute) }, "", "Soaking", "12:59:00Z"},
		"a wave that hibernates does not soak": {
			func(s *scene) {
				s.canaryIsDone()
				s.a.Hibernating, s.Last.Waves[0].HealthySince = true, metav1.NewTime(now)
			}, "", "Waiting", "n/a hibernates and so cannot soak"},
		"it may hibernate afterwards": {func(s *scene) { s.canaryIsDone(); s.a.Hibernating = true }, "b c", "Progressing", ""},

		"a closed window uses no admission":   {func(s *scene) { s.canaryIsDone(); s.b.Window = weekends(t) }, "c d", "Progressing", "opens at 2027-03-06T02:00:00Z"},
		"it holds later waves":                {func(s *scene) { upgrade(s.a, s.b); s.a.Window = weekends(t) }, "", "Waiting", "n/a waits for its maintenance window"},
		"so does a pause":                     {func(s *scene) { upgrade(s.a, s.b); s.a.Paused = true }, "", "Waiting", "n/a is paused: resume it, or annotate it"},
		"and a cluster that has not reported": {func(s *scene) { s.canaryIsDone(); s.a.Incomplete = true }, "", "Waiting", "n/a has not reported"},

		"a stall halts later waves": {func(s *scene) { s.canaryIsDone(); s.a.Problem = stalled }, "", "Halted", "n/a is stalled (QuotaExceeded): repair it or revert its change, or annotate it with azure-operator.dev/skip-rollout=true"},
		"and its own":               {func(s *scene) { s.canaryIsDone(); s.admit(1, s.c); s.c.Problem = stalled }, "c", "Halted", "n/c is stalled"},
		"but not earlier ones":      {func(s *scene) { upgrade(s.a); s.b.Problem = stalled }, "a", "Progressing", ""},
		"nor an idle policy":        {func(s *scene) { s.a.Problem = stalled }, "", "Idle", ""},
		"a fix gets through":        {func(s *scene) { s.canaryIsDone(); s.d.Problem = stalled }, "d", "Halted", "n/d is stalled"},
		"a change that was there before the problem is no fix": {
			func(s *scene) { s.canaryIsDone(); s.d.Problem, s.d.Since = stalled, now }, "", "Halted", "n/d is stalled"},
		"a broken cluster does not overtake earlier waves": {func(s *scene) { upgrade(s.a, s.b); s.b.Problem = stalled }, "a", "Halted", "n/b is stalled"},
		"a skipped cluster halts nothing and frees its place": {
			func(s *scene) { s.canaryIsDone(); s.admit(1, s.b); s.b.Problem, s.b.Skipped = stalled, true }, "b c d", "Progressing", ""},
		"it does not begin itself": {func(s *scene) { upgrade(s.a, s.b); s.a.Skipped = true }, "b", "Progressing", ""},
		"a new cluster halts nothing": {
			func(s *scene) {
				s.canaryIsDone()
				s.d.Pending, s.d.Creating, s.d.Problem = nil, true, "is not Available"
			}, "b c", "Progressing", ""},
		"it does not stand for its wave": {func(s *scene) { s.canaryIsDone(); s.a.Creating = true }, "", "Waiting", "n/a is being created"},
		"an empty wave is passed":        {func(s *scene) { upgrade(s.b); s.Clusters[0] = nil }, "b", "Progressing", ""},

		"a version waits for earlier waves": {func(s *scene) { upgrade(s.b) }, "", "Waiting",
			"n/b waits for the wave canary to run v1.36.3, but the masters of n/a run v1.35.1"},
		"which is said before any soak": {func(s *scene) { upgrade(s.b); s.a.Since = now }, "", "Waiting", "to run v1.36.3"},
		"a later one will do":           {func(s *scene) { upgrade(s.b); s.a.Masters = later }, "b", "Progressing", ""},
		"that of workers waits for workers": {
			func(s *scene) { upgrade(s.b); s.a.Masters, s.b.Pending[0].Masters = next, false }, "", "Waiting", "the workers of n/a run v1.35.1"},
		"another change waits too, and says what to do": {func(s *scene) { ask(resize("2", "4", now), s.b) }, "", "Waiting",
			"annotate it with azure-operator.dev/approve-rollout=2027-03-03T12:00:00Z"},
		"until it is approved":        {func(s *scene) { ask(resize("2", "4", now), s.b); s.b.Approved = now }, "b", "Progressing", ""},
		"an old approval does not do": {func(s *scene) { ask(resize("2", "4", now), s.b); s.b.Approved = yesterday }, "", "Waiting", ""},
		"the same value may follow at any time": {
			func(s *scene) {
				ask(resize("2", "4", now), s.b)
				s.a.Done = []state.Change{resize("2", "4", yesterday)}
			}, "b", "Progressing", ""},
		"another value, if the clusters differed and changed together": {
			func(s *scene) {
				ask(resize("8", "16", yesterday), s.b)
				s.a.Done = []state.Change{resize("2", "4", yesterday)}
			}, "b", "Progressing", ""},
		"not long afterwards": {
			func(s *scene) {
				ask(resize("8", "16", now), s.b)
				s.a.Done = []state.Change{resize("2", "4", yesterday)}
			}, "", "Waiting", "vmSize"},
		"not a value that the earlier wave has given up": {
			func(s *scene) {
				ask(resize("2", "3", yesterday), s.b)
				s.a.Done = []state.Change{resize("3", "4", yesterday)}
			}, "", "Waiting", "vmSize"},
		"a value that the wave runs will do, however it got it": {
			func(s *scene) { ask(resize("2", "4", now), s.b); s.a.MastersValues = []string{"4"} }, "b", "Progressing", ""},
		"not if only its workers run it": {
			func(s *scene) { ask(resize("2", "4", now), s.b); s.a.WorkersValues = []string{"4"} }, "", "Waiting", "vmSize"},
		"an admission for masters does not cover workers": {
			func(s *scene) { upgrade(s.b); s.admit(1, s.b); s.a.Masters, s.b.Pending[0].Masters = next, false }, "b", "Progressing", "the workers of n/a run v1.35.1"},
		"an approved change is a fix": {
			func(s *scene) { s.canaryIsDone(); s.d.Problem, s.d.Since, s.d.Approved = stalled, now, now }, "d", "Halted", "n/d is stalled"},
		"deleting the cluster that halts a wave releases nothing": {
			func(s *scene) { upgrade(s.b); s.Clusters[0], s.Last.Waves[0].Phase = nil, "Halted" }, "", "Halted", "its last cluster went"},
		"but what is approved": {
			func(s *scene) {
				upgrade(s.b, s.c)
				s.Clusters[0], s.Last.Waves[0].Phase, s.c.Approved = nil, "Halted", now
			}, "c", "Halted", ""},
		"a revert needs no admission": {
			func(s *scene) { ask(resize("4", "2", now), s.b); s.b.Pending[0].Revert = true }, "", "Idle", ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene()
			test.given(s)
			status := Status(s.Input, Decide(s.Input), 1)
			assert.Equal(t, test.admitted, strings.Join(admittedIn(status.Waves), " "))
			assert.Equal(t, test.phase, status.Phase)
			assert.Contains(t, status.Conditions[0].Message, test.message)

			s.Last = status
			assert.Equal(t, status, Status(s.Input, Decide(s.Input), 1), "a second decision changes nothing")
		})
	}
}

func admittedIn(waves []v1alpha1.WaveStatus) (names []string) {
	for _, wave := range waves {
		for _, a := range wave.Admitted {
			names = append(names, a.Name)
		}
	}
	return names
}

func TestADecisionIsRepeatedWhenASoakEndsOrAWindowOpens(t *testing.T) {
	s := newScene()
	assert.Zero(t, Decide(s.Input).Recheck)
	s.canaryIsDone()
	s.b.Window = weekends(t)
	assert.Equal(t, time.Date(2027, time.March, 6, 2, 0, 0, 0, time.UTC), Decide(s.Input).Recheck)
	s.a.Since = now
	assert.Equal(t, now.Add(time.Hour), Decide(s.Input).Recheck)
}

func TestAPlanTellsTheOrder(t *testing.T) {
	s := newScene()
	planned := map[client.ObjectKey][]state.Change{s.c.Key: {change("image", "1", "2", now)}, s.b.Key: {change("image", "1", "2", now)}}
	assert.Equal(t, []string{"wave 2 of 2, rest, replaces the machines of n/b, n/c, 2 at a time. " +
		"It waits until the wave canary has the same change of the masters' image, or its clusters have the annotation azure-operator.dev/approve-rollout",
	}, Order(s.Policy, s.Clusters, planned))

	planned[s.a.Key] = planned[s.b.Key]
	assert.Equal(t, []string{
		"wave 1 of 2, canary, replaces the machines of n/a, 1 at a time, and then soaks for 1h0m0s",
		"wave 2 of 2, rest, replaces the machines of n/b, n/c, 2 at a time",
	}, Order(s.Policy, s.Clusters, planned))
}

func TestWorkersMayFollowTheMastersOnlyToAVersionThatEarlierWorkersRun(t *testing.T) {
	s := newScene()
	s.canaryIsDone()
	assert.Equal(t, next, Decide(s.Input).Waves[1].Admitted[0].WorkersVersion)
	s.a.Workers = old
	assert.Empty(t, Decide(s.Input).Waves[1].Admitted[0].WorkersVersion)
}

func TestAProblemIsAsOldAsItsFirstSignAndAPausedGroupIsNone(t *testing.T) {
	c := clusterOf(&clusterv1.Cluster{Status: clusterv1.ClusterStatus{Conditions: []metav1.Condition{
		{Type: "Available", Status: metav1.ConditionFalse, LastTransitionTime: metav1.NewTime(yesterday)},
		{Type: "Stalled", Status: metav1.ConditionTrue, Reason: "TooManyUnhealthy", LastTransitionTime: metav1.NewTime(now)},
	}}})
	assert.Equal(t, "is stalled (TooManyUnhealthy)", c.Problem)
	assert.Equal(t, yesterday, c.Since)

	paused := []metav1.Condition{{Type: "Ready", Status: metav1.ConditionFalse, Reason: "RolloutPaused"}}
	assert.True(t, clusterOf(&clusterv1.Cluster{Status: clusterv1.ClusterStatus{Conditions: paused}}).Ready)
}
