package tree

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

const (
	kindPolicy = "RolloutPolicy"
	// kindWave is a part of a policy, and no object of its own.
	kindWave = "Wave"
)

// withPolicies gives each Cluster among the roots its wave, and puts their policies before them.
// If the scope is everything, that includes the policies which select no cluster.
func (s Scope) withPolicies(roots []Node, policies []v1alpha1.RolloutPolicy) []Node {
	used := map[string]bool{}
	for i, root := range roots {
		if root.Kind != kindCluster || root.State == Missing {
			continue
		}
		if policy, wave := model.PolicyOf(&metav1.ObjectMeta{Labels: root.labels}, policies); policy != nil {
			roots[i].Wave, used[policy.Name] = policy.Name+"/"+wave, true
		}
	}
	nodes := []Node{}
	for i := range policies {
		if everything := s.Namespace == "" && s.Cluster == "" && s.Selector == nil; everything || used[policies[i].Name] {
			nodes = append(nodes, describePolicy(&policies[i]))
		}
	}
	slices.SortFunc(nodes, compare)
	return append(nodes, roots...)
}

func describePolicy(policy *v1alpha1.RolloutPolicy) Node {
	node := describe(kindPolicy, policy, policy.Status.Conditions)
	if node.Progress = string(policy.Status.Phase); policy.Status.Wave != "" {
		node.Progress += " at " + policy.Status.Wave
	}
	for _, wave := range policy.Status.Waves {
		child := Node{Kind: kindWave, Name: wave.Name, State: Reconciling, Progress: progressOf(wave), Message: wave.Message, policy: policy.Name}
		switch wave.Phase {
		case v1alpha1.RolloutIdle:
			child.State, child.Message = Ready, ""
		case v1alpha1.RolloutHalted:
			child.State = Stalled
		}
		node.Children = append(node.Children, child)
	}
	return node
}

func progressOf(wave v1alpha1.WaveStatus) string {
	admitted := len(wave.Admitted)
	text := fmt.Sprintf("%s, %d/%d done", wave.Phase, int(wave.Clusters-wave.Waiting)-admitted, wave.Clusters)
	if admitted > 0 {
		text += fmt.Sprintf(", %d under way", admitted)
	}
	if wave.Skipped > 0 {
		text += fmt.Sprintf(", %d skipped", wave.Skipped)
	}
	return text
}
