package topology

import (
	"slices"
	"strings"
)

// keepAllocatedRanges copies into each cidrBlocks of wanted the live ranges of an IP family that it lacks. The operator
// has allocated those. A list of ranges is applied as a whole, so the two would otherwise undo each other's writes.
func keepAllocatedRanges(wanted, live any) {
	switch fields := wanted.(type) {
	case map[string]any:
		liveFields, _ := live.(map[string]any)
		for name, value := range fields {
			if ranges, ok := value.([]any); ok && name == "cidrBlocks" {
				fields[name] = withOtherFamily(ranges, itemsOf(liveFields[name]))
			} else {
				keepAllocatedRanges(value, liveFields[name])
			}
		}
	case []any:
		for _, item := range fields {
			if i := slices.IndexFunc(itemsOf(live), func(other any) bool { return nameOf(other) == nameOf(item) }); i >= 0 {
				keepAllocatedRanges(item, itemsOf(live)[i])
			}
		}
	}
}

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
