package model

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
)

const (
	// SkipRolloutAnnotation on a Cluster has its RolloutPolicy go on without it.
	SkipRolloutAnnotation = Prefix + "skip-rollout"
	// ApproveRolloutAnnotation on a Cluster holds a time. The changes that had reached it by then need not have been in earlier waves.
	ApproveRolloutAnnotation = Prefix + "approve-rollout"
	// RolloutAnnotation is set by the operator while a RolloutPolicy selects a cluster: on the Cluster, its AzureMachine and its groups.
	RolloutAnnotation = Prefix + "rollout"
)

// RolloutPolicy is an order in which clusters replace machines.
type RolloutPolicy struct {
	Name  string
	Waves []Wave
}

// Wave is a set of clusters that get a change before those of the next.
type Wave struct {
	Name          string
	Selector      labels.Selector
	MaxConcurrent int
	Soak          time.Duration
}

// NewRolloutPolicy reads a policy. Its error is an *InvalidError, and comes with a policy all the same:
// a selector that cannot be read matches every cluster, since it may be meant for any.
func NewRolloutPolicy(obj *v1alpha1.RolloutPolicy) (RolloutPolicy, error) {
	var p validator
	policy := RolloutPolicy{Name: obj.Name}
	for i, wave := range obj.Spec.Waves {
		path := specPath.Child("waves").Index(i).Child("selector")
		selector, err := metav1.LabelSelectorAsSelector(&wave.Selector)
		if err != nil {
			p.add(path, "%v", err)
			selector = labels.Everything()
		}
		if i > 0 && err == nil && obj.Spec.Waves[i-1].Selector.Size() == 0 {
			p.add(path, "the wave %s before it selects every cluster: give that one a selector, or put it last", obj.Spec.Waves[i-1].Name)
		}
		policy.Waves = append(policy.Waves, Wave{Name: wave.Name, Selector: selector, MaxConcurrent: max(1, int(wave.MaxConcurrent)), Soak: wave.Soak.Duration})
	}
	return policy, p.err()
}

// WaveOf returns the index of a Cluster's wave, or -1 if it is in none.
func (p RolloutPolicy) WaveOf(cluster metav1.Object) int {
	return slices.IndexFunc(p.Waves, func(w Wave) bool { return w.Selector.Matches(labels.Set(cluster.GetLabels())) })
}

// PolicyOf returns the policy that decides for a Cluster, and the name of its wave there. Of several
// that select it, that is the first by name, so no two wait for each other. It is nil if none does.
func PolicyOf(cluster metav1.Object, policies []v1alpha1.RolloutPolicy) (first *v1alpha1.RolloutPolicy, wave string) {
	for i := range policies {
		policy, _ := NewRolloutPolicy(&policies[i]) // The policy's status reports a mistake.
		if at := policy.WaveOf(cluster); at >= 0 && (first == nil || policy.Name < first.Name) {
			first, wave = &policies[i], policy.Waves[at].Name
		}
	}
	return first, wave
}

// RolloutOverrides are what a Cluster's annotations ask of its RolloutPolicy.
type RolloutOverrides struct {
	Skipped  bool
	Approved time.Time
}

// RolloutOverridesOf leaves out an annotation that is wrong, which the Cluster reports.
func RolloutOverridesOf(cluster metav1.Object) RolloutOverrides {
	return new(validator).rolloutOverrides(cluster)
}

func (p *validator) rolloutOverrides(cluster metav1.Object) RolloutOverrides {
	return RolloutOverrides{
		Skipped:  p.switchedOn(cluster.GetAnnotations(), SkipRolloutAnnotation, false),
		Approved: p.time(cluster, ApproveRolloutAnnotation),
	}
}
