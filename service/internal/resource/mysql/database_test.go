package mysql

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/azure-operator/azure-operator/service/internal/reason"
)

func TestWhenADatabaseIsUsedOrCreated(t *testing.T) {
	for name, tc := range map[string]struct {
		state databaseState
		stall reason.Reason
	}{
		"a new one is created":               {},
		"also after an interrupted attempt":  {state: databaseState{owned: true, adopts: true}},
		"ours is used":                       {state: databaseState{exists: true, owned: true, seen: true}},
		"someone else's is not":              {databaseState{exists: true}, reason.NameInUse},
		"unless it is adopted":               {state: databaseState{exists: true, adopts: true}},
		"one to adopt is not created empty":  {databaseState{adopts: true}, reason.NothingToAdopt},
		"one that has existed is not either": {databaseState{owned: true, seen: true, adopts: true}, reason.DatabaseDataLost},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, tc.stall, reason.Of(tc.state.check(idOf(serverScope()).Child("databases", "orders"))))
		})
	}
}
