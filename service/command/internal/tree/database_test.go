package tree

import (
	"testing"

	"github.com/stretchr/testify/assert"

	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
)

func TestDatabasesAndRulesHangBelowTheirNearestParent(t *testing.T) {
	rule := func(name, group, server, cluster string) azurev1.MySQLFirewallRule {
		return azurev1.MySQLFirewallRule{ObjectMeta: named(name), Spec: azurev1.MySQLFirewallRuleSpec{ResourceGroup: group, Server: server, ClusterName: cluster}}
	}
	var d databases
	d.groups.Items = []azurev1.ResourceGroup{{ObjectMeta: named("data")}}
	d.servers.Items = []azurev1.MySQLServer{{ObjectMeta: named("db"), Spec: azurev1.MySQLServerSpec{ResourceGroup: "Data"}}}
	d.schemas.Items = []azurev1.MySQLDatabase{{ObjectMeta: named("orders"), Spec: azurev1.MySQLDatabaseSpec{ResourceGroup: "data", Server: "DB"}}}
	d.rules.Items = []azurev1.MySQLFirewallRule{rule("egress", "data", "db", "demo"), rule("near", "data", "theirs", ""), rule("far", "theirs", "theirs", "")}
	for only, want := range map[string][]string{
		"":      {"ResourceGroup/data", "├─ MySQLServer/db", "│  ├─ MySQLDatabase/orders", "│  └─ MySQLFirewallRule/egress", "└─ MySQLFirewallRule/near", "MySQLFirewallRule/far"},
		"demo":  {"ResourceGroup/data", "└─ MySQLServer/db", "   └─ MySQLFirewallRule/egress"},
		"other": nil,
	} {
		var lines []string
		for _, r := range inDefault.rows(d.build(only)) {
			lines = append(lines, r.branch+r.name())
		}
		assert.Equal(t, want, lines, only)
	}
}
