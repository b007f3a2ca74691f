package plan_test

import (
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/internal/scenario"
)

func TestAPlanNamesWhatANetworkGainsAndLoses(t *testing.T) {
	scenario.Long(t)
	cluster := func(more string) string {
		return edit(t, example(t, "cluster.yaml"), "  name: demo\nspec:\n  location: westeurope\n", "  name: demo\nspec:\n  location: westeurope\n"+more)
	}
	// It has all ranges, or a second apply would remove those that the operator has written.
	const network = `  networkSpec:
    nodeOutboundLB: {frontendIPsCount: %d}
    vnet: {name: demo-vnet, cidrBlocks: [172.30.0.0/20]}
    subnets:
    - {name: masters, role: control-plane, cidrBlocks: [172.30.0.0/24]}
    - {name: demo-workers, role: node, cidrBlocks: [172.30.1.0/24]}
    - {name: payments, role: node, cidrBlocks: [172.30.2.0/24]%s}
`
	plain := cluster(fmt.Sprintf(network, 1, ""))
	l := &life{planner: newPlanner(t), cluster: plain}
	l.apply()

	l.cluster = cluster("  bastionSpec: {azureBastion: {subnet: {name: AzureBastionSubnet, role: bastion, cidrBlocks: [172.30.3.0/26]}}}\n" + fmt.Sprintf(network, 2,
		", securityGroup: {name: payments}, natGateway: {name: payments}, serviceEndpoints: [{service: Microsoft.Sql, locations: [westeurope]}]"))
	gained := l.apply()
	assert.Empty(t, gained.Machines)
	assert.Contains(t, gained.changes(), "create "+strings.ToLower(l.Network("demo", "bastionHosts/demo-azure-bastion")))

	l.cluster = plain
	lost := l.apply()
	assert.Empty(t, lost.Machines)
	assert.Contains(t, lost.changes(), "delete "+strings.ToLower(l.Network("demo", "publicIPAddresses/pip-payments")))
}

func TestThePlanOfTheTutorial(t *testing.T) {
	scenario.Long(t)
	p := newPlanner(t)
	p.PutHub("10.200.0.0/16")
	planned := p.plan(example(t, "tutorial.yaml"))
	require.Empty(t, planned.Problems)
	assert.Empty(t, planned.Waits)
	assert.Len(t, planned.Machines, 8)
	for _, r := range planned.Resources {
		assert.NotEqual(t, "publicIPAddresses", path.Base(path.Dir(r.ID)))
	}
}
