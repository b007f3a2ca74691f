package waves

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

// Cluster is all that a policy knows of one.
type Cluster struct {
	Key client.ObjectKey
	Summary
	model.RolloutOverrides

	// Window is read only while a change is pending.
	Window              model.Window
	Ready               bool
	Paused, Hibernating bool
	// Problem completes a sentence about a cluster that is not healthy.
	Problem string
	// Since is when the Problem began, or else when the cluster became Available.
	Since time.Time
}

// Group returns the clusters of each wave. It leaves out those that are being deleted, and other providers'.
func Group(policy model.RolloutPolicy, all iter.Seq[*clusterv1.Cluster]) [][]Cluster {
	clusters := make([][]Cluster, len(policy.Waves))
	for obj := range all {
		if i := policy.WaveOf(obj); i >= 0 && obj.DeletionTimestamp == nil && model.RefersTo(obj.Spec.InfrastructureRef, model.KindAzureCluster) {
			clusters[i] = append(clusters[i], clusterOf(obj))
		}
	}
	return clusters
}

func clusterOf(obj *clusterv1.Cluster) Cluster {
	conditions := obj.Status.Conditions
	summary, found := SummaryOf(obj)
	c := Cluster{
		Key: client.ObjectKeyFromObject(obj), Summary: summary, RolloutOverrides: model.RolloutOverridesOf(obj),
		Paused:      ptr.Deref(obj.Spec.Paused, false) || metav1.HasAnnotation(obj.ObjectMeta, clusterv1.PausedAnnotation),
		Hibernating: meta.FindStatusCondition(conditions, scope.ConditionHibernated) != nil,
	}
	if ready := meta.FindStatusCondition(conditions, chain.ConditionReady); ready != nil {
		// A group that the user has paused must not keep its cluster's admission.
		c.Ready = (ready.Status == metav1.ConditionTrue || ready.Reason == string(reason.RolloutPaused)) && ready.ObservedGeneration == obj.Generation
	}
	if len(c.Pending) > 0 {
		c.Window = model.WindowOrClosed(obj)
	}
	available := meta.FindStatusCondition(conditions, clusterv1.AvailableCondition)
	c.Incomplete = c.Incomplete || !found || available == nil
	c.readHealth(available, meta.FindStatusCondition(conditions, chain.ConditionStalled))
	return c
}

func (c *Cluster) readHealth(available, stalled *metav1.Condition) {
	if available != nil && !c.Hibernating {
		if c.Since = available.LastTransitionTime.Time; available.Status != metav1.ConditionTrue {
			c.Problem = "is not Available"
		}
	}
	if stalled != nil && stalled.Status == metav1.ConditionTrue {
		if c.Problem == "" || stalled.LastTransitionTime.Time.Before(c.Since) {
			c.Since = stalled.LastTransitionTime.Time
		}
		c.Problem = "is stalled (" + stalled.Reason + ")"
	}
}

// counts reports whether other clusters depend on this one.
func (c Cluster) counts() bool { return !c.Skipped && !c.Creating }

// approved reports whether the user has approved all the changes that wait.
func (c Cluster) approved() bool {
	return !slices.ContainsFunc(c.Pending, func(change state.Change) bool { return change.Waits() && change.At.After(c.Approved) })
}

// hasFix reports whether a change has reached the cluster since its problem began, or the user has approved one.
func (c Cluster) hasFix() bool {
	since := func(change state.Change) bool { return change.Waits() && !change.At.Before(c.Since) }
	return c.Problem != "" && (c.approved() || slices.ContainsFunc(c.Pending, since))
}

// stopped says why the cluster replaces no machine whatever the policy decides, or returns "".
func (c Cluster) stopped() string {
	switch {
	case c.Paused:
		return "is paused"
	case c.Hibernating:
		return "hibernates"
	}
	return ""
}

// orSkip is the last remedy for a cluster that holds others up.
const orSkip = "or annotate it with " + model.SkipRolloutAnnotation + "=true"

func byName(clusters []Cluster) (sorted []*Cluster) {
	for i := range clusters {
		sorted = append(sorted, &clusters[i])
	}
	slices.SortFunc(sorted, func(a, b *Cluster) int {
		return cmp.Or(cmp.Compare(a.Key.Namespace, b.Key.Namespace), cmp.Compare(a.Key.Name, b.Key.Name))
	})
	return sorted
}
