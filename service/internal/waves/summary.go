package waves

import (
	"cmp"
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

// Summary is a Cluster's annotation. It lets any shard decide from Clusters alone.
type Summary struct {
	// Policy is the one that decides for the cluster.
	Policy string `json:"policy"`
	Wave   string `json:"wave"`
	// Admitted is a copy of the policy's entry. Its change wakes the masters and the groups, and it outlasts the policy's status.
	Admitted *v1alpha1.AdmittedCluster `json:"admitted,omitempty"`

	// Creating lasts until a new cluster is first Available.
	Creating bool `json:"creating,omitempty"`
	// Incomplete says that the masters or a group have yet to report.
	Incomplete bool `json:"incomplete,omitempty"`
	// Masters is the version that all masters run. Workers is the newest that a whole group runs, or the masters' if there are no workers.
	Masters string `json:"masters,omitempty"`
	Workers string `json:"workers,omitempty"`
	// MastersValues and WorkersValues are the digests of the settings that the masters, or a whole group, run.
	MastersValues []string `json:"mastersValues,omitempty"`
	WorkersValues []string `json:"workersValues,omitempty"`

	Pending []state.Change `json:"pending,omitempty"`
	Done    []state.Change `json:"done,omitempty"`
}

// SummaryOf reports false if the Cluster has none. Its next reconcile replaces one that is damaged.
func SummaryOf(cluster metav1.Object) (Summary, bool) { return read[Summary](cluster) }

func read[V any](obj metav1.Object) (value V, found bool) {
	text, found := obj.GetAnnotations()[model.RolloutAnnotation]
	if !found || json.Unmarshal([]byte(text), &value) != nil {
		return *new(V), false
	}
	return value, true
}

// Summarize returns the Summary of a Cluster in a wave of the policy. masters is nil if there are none yet.
func Summarize(cluster *clusterv1.Cluster, policy *v1alpha1.RolloutPolicy, wave string, masters *infrav1.AzureMachine, groups []metav1.Object) Summary {
	last, _ := SummaryOf(cluster)
	s := Summary{Policy: policy.Name, Wave: wave, Masters: last.Masters}
	if admitted, found := admissionsIn(policy.Status.Waves)[client.ObjectKeyFromObject(cluster)]; found {
		s.Admitted = &admitted
	} else if len(policy.Status.Waves) == 0 {
		s.Admitted = last.Admitted
	}
	// The last version stays while the masters are restored or replaced, which makes no new cluster.
	if masters != nil {
		s.Masters = cmp.Or(masters.Annotations[model.RunningVersionAnnotation], s.Masters)
	}
	s.Creating = (last.Creating || s.Masters == "") && !meta.IsStatusConditionTrue(cluster.Status.Conditions, clusterv1.AvailableCondition)
	if s.Creating || masters == nil {
		s.Incomplete = true
		return s
	}
	s.MastersValues = s.add(masters).Values
	for _, group := range groups {
		record := s.add(group)
		s.Workers, s.WorkersValues = newest(s.Workers, record.Version), append(s.WorkersValues, record.Values...)
	}
	s.WorkersValues = slices.Compact(slices.Sorted(slices.Values(s.WorkersValues)))
	s.Workers, s.Pending, s.Done = cmp.Or(s.Workers, s.Masters), distinct(s.Pending), distinct(s.Done)
	return s
}

func (s *Summary) add(obj metav1.Object) state.Rollout {
	record, found := read[state.Rollout](obj)
	s.Incomplete, s.Done = s.Incomplete || !found, append(s.Done, record.Done...)
	if !record.Exempt {
		s.Pending = append(s.Pending, record.Pending...)
	}
	return record
}

// distinct keeps the latest of the changes that several groups share. Its order does not depend on theirs.
func distinct(changes []state.Change) []state.Change {
	kind := func(a, b state.Change) int {
		return cmp.Or(trueFirst(a.Masters, b.Masters), cmp.Compare(a.Setting, b.Setting), cmp.Compare(a.To, b.To), cmp.Compare(a.From, b.From),
			trueFirst(a.Revert, b.Revert), trueFirst(a.Admitted, b.Admitted))
	}
	slices.SortFunc(changes, func(a, b state.Change) int { return cmp.Or(kind(a, b), b.At.Compare(a.At)) })
	return slices.CompactFunc(changes, func(a, b state.Change) bool { return kind(a, b) == 0 })
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
