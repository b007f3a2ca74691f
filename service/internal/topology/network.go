package topology

import (
	"cmp"
	"slices"
	"strings"
)

// completeNetwork adds to the wanted spec of an AzureCluster what the live one has, and a class leaves to the operator.
func completeNetwork(wanted, live any) {
	switch fields := wanted.(type) {
	case map[string]any:
		liveFields, _ := live.(map[string]any)
		for name, value := range fields {
			if ranges, ok := value.([]any); ok && name == "cidrBlocks" {
				fields[name] = withOtherFamily(ranges, itemsOf(liveFields[name]))
				continue
			}
			// An AzureCluster needs these two names, and its template has no field for them. An empty one is derived.
			if resource, ok := value.(map[string]any); ok && (name == "vnet" || name == "securityGroup") {
				resource["name"] = cmp.Or(nameOf(resource), nameOf(liveFields[name]))
			}
			completeNetwork(value, liveFields[name])
		}
	case []any:
		for _, item := range fields {
			var liveItem any
			if i := slices.IndexFunc(itemsOf(live), func(other any) bool { return nameOf(other) == nameOf(item) }); i >= 0 {
				liveItem = itemsOf(live)[i]
			}
			completeNetwork(item, liveItem)
		}
	}
}

// withOtherFamily adds the live ranges of an IP family that wanted lacks, which the operator has allocated.
// A list of ranges is applied as a whole, so the two would otherwise undo each other's writes.
func withOtherFamily(wanted, live []any) []any {
	all := slices.Clone(wanted)
	for _, cidr := range live {
		if !slices.ContainsFunc(wanted, func(w any) bool { return isIPv6(w) == isIPv6(cidr) }) {
			all = append(all, cidr)
		}
	}
	return all
}

func isIPv6(cidr any) bool {
	text, _ := cidr.(string)
	return strings.Contains(text, ":")
}

func itemsOf(list any) []any {
	items, _ := list.([]any)
	return items
}

func nameOf(item any) string {
	fields, _ := item.(map[string]any)
	name, _ := fields["name"].(string)
	return name
}
