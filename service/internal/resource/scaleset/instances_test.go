package scaleset

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
	"github.com/azure-operator/azure-operator/service/internal/vm"
)

func TestANewInstanceHasTheHashOfTheModelThatItWasMadeFrom(t *testing.T) {
	for _, c := range []struct{ why, recorded, model, known, hash string }{
		{"a set from before there were hashes has none", "", "", "", ""},
		{"the first model", "", "A", "", "A"},
		{"a model that has not changed", "A", "A", "1", "A"},
		{"one that came while the model changed may be of either", "A", "B", "1", unknownHash},
		{"a record from an old backup says nothing", "A", "B", "7", "B"},
	} {
		f := instances{
			seen:     azure.Resource{Tags: map[string]string{vm.HashTag: c.model}},
			observed: scope.Observed{Workers: []scope.Worker{{VMID: "1"}, {VMID: "2"}}},
		}
		assert.Equal(t, c.hash, f.hashOfNew(state.NodeGroup{Model: c.recorded, Size: 2}, sets.New(c.known)), c.why)
	}
}
