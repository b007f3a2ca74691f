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

// describeMachines says what the machines of each object are, such as "2 x Standard_D4s_v5, 1 x Standard_D8s_v5".
// During a rollout that differs from what the spec asks for.
func describeMachines(machines []capi.Machine) map[key]string {
	counts := map[key]map[variant]int{}
	for _, m := range machines {
		if m.Spec.ProviderID == "" {
			continue // A master's Machine is created before its VM.
		}
		manager := key{m.Labels[machine.KindLabel], m.Namespace, m.Labels[machine.NameLabel]}
		if counts[manager] == nil {
			counts[manager] = map[variant]int{}
		}
		// The manager's conditions report a record that cannot be read.
		record, _ := state.MachineOf(&m)
		counts[manager][variant{cmp.Or(record.Value().Size, "unknown size"), m.Spec.Version}]++
	}
	descriptions := map[key]string{}
	for manager, variants := range counts {
		descriptions[manager] = describeVariants(variants)
	}
	return descriptions
}

// describeVariants names versions only if they differ.
func describeVariants(counts map[variant]int) string {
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
