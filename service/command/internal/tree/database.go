package tree

import (
	"slices"
	"strings"

	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
)

const (
	kindGroup    = "ResourceGroup"
	kindServer   = "MySQLServer"
	kindDatabase = "MySQLDatabase"
	kindRule     = "MySQLFirewallRule"
)

type databases struct {
	groups  azurev1.ResourceGroupList
	servers azurev1.MySQLServerList
	schemas azurev1.MySQLDatabaseList
	rules   azurev1.MySQLFirewallRuleList
}

// build hangs each object below its nearest parent, and none is missing for not being an
// object. For one cluster, it gives only the rules that follow it, with their parents.
func (d *databases) build(only string) []Node {
	var all []Node
	exists := map[key]bool{}
	parents := map[key]key{} // A root's is zero.
	add := func(node Node, progress string, candidates ...key) {
		node.Progress = progress
		if i := slices.IndexFunc(candidates, func(k key) bool { return exists[k] }); i >= 0 {
			parents[node.key()] = candidates[i]
		}
		all, exists[node.key()] = append(all, node), true
	}
	for _, g := range d.groups.Items {
		node := describe(kindGroup, &g, g.Status.Conditions)
		node.Location = g.Spec.Location
		add(node, g.Spec.Location)
	}
	for _, s := range d.servers.Items {
		add(describe(kindServer, &s, s.Status.Conditions), s.Spec.SKU.Name, key{kindGroup, s.Namespace, strings.ToLower(s.Spec.ResourceGroup)})
	}
	for _, s := range d.schemas.Items {
		add(describe(kindDatabase, &s, s.Status.Conditions), "", parentsOf(s.Namespace, s.Spec.ResourceGroup, s.Spec.Server)...)
	}
	for _, r := range d.rules.Items {
		if only == "" || strings.EqualFold(r.Spec.ClusterName, only) {
			add(describe(kindRule, &r, r.Status.Conditions), r.Status.Range, parentsOf(r.Namespace, r.Spec.ResourceGroup, r.Spec.Server)...)
		}
	}

	// Children come after their parents, so each is whole by the time that it is handed up.
	children := map[key][]Node{}
	for _, node := range slices.Backward(all) {
		node.Children = slices.SortedFunc(slices.Values(children[node.key()]), compare)
		if parent := parents[node.key()]; only == "" || node.Kind == kindRule || len(node.Children) > 0 {
			children[parent] = append(children[parent], node)
		}
	}
	return slices.SortedFunc(slices.Values(children[key{}]), compare)
}

// parentsOf returns the possible parents of a database or a rule, the nearest first.
func parentsOf(namespace, group, server string) []key {
	return []key{{kindServer, namespace, strings.ToLower(server)}, {kindGroup, namespace, strings.ToLower(group)}}
}
