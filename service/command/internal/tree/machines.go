package tree

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	capi "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/service/internal/machine"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

// variant is what status tells machines apart by.
type variant struct{ size, version string }

// machineCounts holds the machines of each Cluster, and of each object that manages some.
type machineCounts map[key]map[variant]int

func countMachines(machines []capi.Machine) machineCounts {
	counts := machineCounts{}
	for i := range machines {
		m := &machines[i]
		if m.Spec.ProviderID == "" {
			continue // A master's Machine is created before its VM.
		}
		// The manager's conditions report a record that cannot be read.
		record, _ := state.MachineOf(m)
		v := variant{cmp.Or(record.Value().Size, "unknown size"), m.Spec.Version}
		for _, owner := range []key{managerOf(m), {kindCluster, m.Namespace, m.Spec.ClusterName}} {
			if counts[owner] == nil {
				counts[owner] = map[variant]int{}
			}
			counts[owner][v]++
		}
	}
	return counts
}

func managerOf(m *capi.Machine) key {
	return key{m.Labels[machine.KindLabel], m.Namespace, m.Labels[machine.NameLabel]}
}

// describe says what an object's machines are, such as "2 x Standard_D4s_v5, 1 x Standard_D8s_v5", with their
// versions if those differ. During a rollout that is not what the spec asks for.
func (c machineCounts) describe(owner key) string {
	counts := c[owner]
	if len(counts) == 0 {
		return ""
	}
	variants := slices.SortedFunc(maps.Keys(counts), func(a, b variant) int {
		return cmp.Or(cmp.Compare(a.version, b.version), cmp.Compare(a.size, b.size))
	})
	mixed := variants[0].version != variants[len(variants)-1].version
	texts := make([]string, len(variants))
	for i, v := range variants {
		if texts[i] = fmt.Sprintf("%d x %s", counts[v], v.size); mixed {
			texts[i] += " at " + cmp.Or(v.version, "an unknown version")
		}
	}
	return join(texts...)
}
