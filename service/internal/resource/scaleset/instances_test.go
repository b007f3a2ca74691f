package scaleset

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/machines"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

func TestEachMachineKeepsTheHashThatItWasMadeFrom(t *testing.T) {
	record := model.PoolRecord{Machines: map[string]model.MachineRecord{}}
	for _, list := range []struct{ why, model, machines, hashes string }{
		{"a set from before there were hashes is as wanted", "", "1", "wanted"},
		{"and its machines take the first", "A", "1 2", "A A"},
		{"one that came while the model changed may be of either", "B", "1 2 3", "A A unknown"},
		{"a later one is of the new model", "B", "2 3 4", "A unknown B"},
		{"going back changes no machine", "A", "2 3 4", "A unknown B"},
	} {
		f := instances{seen: azure.Resource{Tags: map[string]string{machines.HashTag: list.model}}}
		for id := range strings.FieldsSeq(list.machines) {
			f.observed.Workers = append(f.observed.Workers, scope.Worker{VMID: id})
		}
		f.note(&record, "wanted")
		var hashes []string
		for _, w := range f.observed.Workers {
			hashes = append(hashes, w.Hash)
		}
		assert.Equal(t, list.hashes, strings.Join(hashes, " "), list.why)
	}
}
