package rollout_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/azure-operator/azure-operator/service/internal/resource/rollout"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

func TestAStoppedGroupLosesAllMachinesAndRemembersItsSize(t *testing.T) {
	for name, autoscaled := range map[string]bool{"fixed": false, "autoscaled": true} {
		s := input(3, "new old+broken new+exempt")
		s.Stopped, s.Spec.Paused, s.Spec.Autoscaled, s.Record.Model = true, true, autoscaled, "hash"
		plan := rollout.Decide(s)
		assert.Len(t, plan.Remove, 3, name)
		assert.Zero(t, plan.Add, name)
		apply(&s, plan)

		// The cluster autoscaler adds one for the pods that have no node.
		s.Workers = []scope.Worker{worker(7, s.Spec.Hash())}
		plan = rollout.Decide(s)
		assert.Len(t, plan.Remove, 1, name)
		apply(&s, plan)

		s.Workers, s.Stopped = nil, false
		plan = rollout.Decide(s)
		assert.Equal(t, []int{3, 3}, []int{plan.Replicas, plan.Add}, name)
	}
}

func TestAStartKeepsTheMachinesThatAreStillBeingDrained(t *testing.T) {
	s := input(2, "new new")
	s.Stopped = true
	apply(&s, rollout.Decide(s))
	s.Stopped = false
	plan := rollout.Decide(s)
	assert.Len(t, plan.CancelDeletion, 2)
	assert.Zero(t, plan.Add)
}
