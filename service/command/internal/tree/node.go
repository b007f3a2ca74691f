// Package tree shows each cluster and database with its parts: their state, their progress and what they wait for.
package tree

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	capiv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1" //nolint:staticcheck // The Azure kinds carry its conditions.

	"github.com/azure-operator/azure-operator/service/internal/observed"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// Node is one object. Its JSON form is the output of `status -o json`.
type Node struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	State     State  `json:"state"`
	// Version is the one that a Cluster's masters run.
	Version  string `json:"version,omitempty"`
	Location string `json:"location,omitempty"`
	// Wave is a Cluster's, after the name of its RolloutPolicy.
	Wave     string `json:"wave,omitempty"`
	Progress string `json:"progress,omitempty"`
	// Machines sums up all of a Cluster's.
	Machines string `json:"machines,omitempty"`
	Reason   string `json:"reason,omitempty"`
	Message  string `json:"message,omitempty"`
	Children []Node `json:"children,omitempty"`

	labels labels.Set
	// policy names a wave's.
	policy string
}

// healthy reports whether the node and all below it are as their manifests ask, or only wait for their turn, and have no warning.
func (n Node) healthy() bool {
	return n.healthyWithin(n.State == Reconciling && slices.Contains(holds, reason.Reason(n.Reason)))
}

// holds are the reasons of a cluster that may not replace machines yet.
var holds = []reason.Reason{reason.WaitingForWindow, reason.WaitingForWave}

func (n Node) healthyWithin(held bool) bool {
	why := reason.Reason(n.Reason)
	waits := held && n.State == Reconciling && (slices.Contains(holds, why) || why == reason.WaitingForMasters)
	return (waits || ((n.State == Ready || n.State == Hibernated) && n.Message == "")) &&
		!slices.ContainsFunc(n.Children, func(child Node) bool { return !child.healthyWithin(held) })
}

// State sums an object up in a word.
type State string

// The states. Those that are also conditions have the condition's name.
const (
	Ready       State = "Ready"
	Reconciling State = "Reconciling"
	Stalled     State = "Stalled"
	Pending     State = "Pending"
	Paused      State = "Paused"
	Hibernated  State = "Hibernated"
	Deleting    State = "Deleting"
	Missing     State = "Missing"
	Gone        State = "Gone"
)

// describe reads what all kinds have in common.
func describe(kind string, object metav1.Object, conditions []metav1.Condition) Node {
	state, why := judge(object, conditions)
	node := Node{Kind: kind, Namespace: object.GetNamespace(), Name: object.GetName(), State: state, labels: object.GetLabels()}
	if why != nil {
		node.Reason, node.Message = why.Reason, why.Message
	}
	return node
}

// judge returns an object's state, and the condition that explains it.
func judge(object metav1.Object, conditions []metav1.Condition) (State, *metav1.Condition) {
	find := func(state State, status metav1.ConditionStatus) *metav1.Condition {
		if c := meta.FindStatusCondition(conditions, string(state)); c != nil && c.Status == status {
			return c
		}
		return nil
	}
	stalled, reconciling := find(Stalled, metav1.ConditionTrue), find(Reconciling, metav1.ConditionTrue)
	ready := meta.FindStatusCondition(conditions, string(Ready))
	waiting := cmp.Or(find(Ready, metav1.ConditionFalse), find(Ready, metav1.ConditionUnknown), reconciling)
	paused := find(Paused, metav1.ConditionTrue)

	switch {
	case paused != nil:
		return Paused, paused
	case object.GetDeletionTimestamp() != nil:
		return Deleting, cmp.Or(stalled, waiting)
	case ready == nil:
		return Pending, &metav1.Condition{Message: "the operator, which has not seen it yet"}
	case (ready.ObservedGeneration != 0 && ready.ObservedGeneration < object.GetGeneration()) || observed.EarlierGeneration(object, conditions):
		return Pending, &metav1.Condition{Message: "the operator, which has not seen the latest change yet"}
	case stalled != nil:
		return Stalled, stalled
	case waiting != nil:
		return Reconciling, waiting
	case find(Hibernated, metav1.ConditionTrue) != nil:
		return Hibernated, nil
	}
	return Ready, nil
}

func standard(conditions capiv1beta1.Conditions) []metav1.Condition {
	converted := make([]metav1.Condition, len(conditions))
	for i, c := range conditions {
		converted[i] = metav1.Condition{Type: string(c.Type), Status: metav1.ConditionStatus(c.Status), Reason: c.Reason, Message: c.Message}
	}
	return converted
}
