package plan_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/internal/scenario"
)

func TestAPlanShowsTheOrderOfARolloutPolicy(t *testing.T) {
	scenario.Long(t)
	p := newPlanner(t)
	cluster := func(name, stage string) string {
		labelled := edit(t, example(t, "cluster.yaml"), "kind: Cluster\nmetadata:\n", "kind: Cluster\nmetadata:\n  labels: {stage: "+stage+"}\n")
		return strings.ReplaceAll(labelled, "demo", name) + "---\n"
	}
	canary, shop, policy := cluster("first", "canary"), cluster("shop", "production"), example(t, "rolloutpolicy.yaml")
	p.kubectl(canary+shop, "apply", "-f", "-")
	p.AwaitReady(&clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: "first"}}, &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: "shop"}})
	order := func(manifests string) (messages []string) {
		planned := p.plan(strings.ReplaceAll(manifests, "v1.36.3", "v1.37.2"))
		require.NotEmpty(t, planned.Machines, planned.text)
		for _, note := range planned.Notes {
			if note.Reason == "RolloutOrder" {
				messages = append(messages, note.Object+": "+strings.ReplaceAll(note.Message, p.Namespace+"/", ""))
			}
		}
		return messages
	}

	assert.Empty(t, order(canary+shop))
	assert.Equal(t, []string{
		"RolloutPolicy fleet: wave 1 of 2, canary, replaces the machines of first, 1 at a time, and then soaks for 1h0m0s",
		"RolloutPolicy fleet: wave 2 of 2, production, replaces the machines of shop, 5 at a time",
	}, order(shop+canary+policy))

	p.kubectl(policy, "apply", "-f", "-")
	defer p.kubectl(policy, "delete", "-f", "-")
	alone := order(shop)
	require.Len(t, alone, 1)
	assert.Contains(t, alone[0], "It waits until the wave canary has the same change of the masters' version")
}
