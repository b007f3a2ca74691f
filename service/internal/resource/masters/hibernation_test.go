package masters

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

func TestAClusterTurnsAroundFromAnyPhase(t *testing.T) {
	for phase, want := range map[model.HibernationPhase]struct{ toStop, toStart model.HibernationPhase }{
		"":                    {model.BackingUp, ""},
		model.BackingUp:       {model.BackingUp, ""},
		model.RemovingWorkers: {model.RemovingWorkers, ""},
		model.StoppingMasters: {model.StoppingMasters, model.StartingMasters},
		model.Hibernated:      {model.Hibernated, model.StartingMasters},
		model.StartingMasters: {model.StoppingMasters, model.StartingMasters},
		model.WaitingForAPI:   {model.RemovingWorkers, model.WaitingForAPI},
	} {
		assert.Equal(t, want.toStop, turn(phase, true), phase)
		assert.Equal(t, want.toStart, turn(phase, false), phase)
	}
}

func TestHibernationWaitsForOneReplacementAndLetsNoOtherBegin(t *testing.T) {
	in := cluster("hhh", 3, "1.34.0")
	in.record.Stage, in.record.Hibernation.Phase = string(MasterInstancesUpgrading), model.BackingUp
	assert.NoError(t, in.awaitNoChange())
	assert.ErrorContains(t, in.mayReplace(in.seen.masters[0]), "once the cluster has started")
	assert.Error(t, with(in, removing(0)).awaitNoChange())
}
