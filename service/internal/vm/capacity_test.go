package vm

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/azure-operator/azure-operator/service/internal/azure"
)

func TestATemplatesStatusDescribesANodeOfItsSize(t *testing.T) {
	for name, c := range map[string]struct {
		size azure.Size
		want string
	}{
		"x64": {
			azure.Size{Cores: 4, UsableCores: 4, MemoryMiB: 16384, Architecture: "x64"},
			`{"capacity": {"cpu": "4", "memory": "16Gi"}, "nodeInfo": {"architecture": "amd64", "operatingSystem": "linux"}}`,
		},
		"Arm, and a fraction of a GiB": {
			azure.Size{Cores: 2, UsableCores: 2, MemoryMiB: 3584, Architecture: "Arm64"},
			`{"capacity": {"cpu": "2", "memory": "3584Mi"}, "nodeInfo": {"architecture": "arm64", "operatingSystem": "linux"}}`,
		},
		"constrained cores, and no architecture": {azure.Size{Cores: 8, UsableCores: 2, MemoryMiB: 65536}, `{"capacity": {"cpu": "2", "memory": "64Gi"}}`},
		"no memory":                              {azure.Size{Cores: 2, UsableCores: 2}, `{}`},
	} {
		assert.JSONEq(t, c.want, jsonOf(t, TemplateStatus(c.size)), name)
	}
}
