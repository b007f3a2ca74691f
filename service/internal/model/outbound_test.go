package model_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// withInfrastructure merges the text into the example's AzureCluster.
func withInfrastructure(t *testing.T, text string) *manifests {
	t.Helper()
	m := example(t)
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), &m.infra))
	return m
}

const (
	firewall = "metadata: {annotations: {azure-operator.dev/default-route: ' 10.200.0.4'}}\n"
	private  = "spec: {networkSpec: {apiServerLB: {type: Internal}}}"
)

func TestTheOutboundTypeDecidesWhatSubnetsLinkTo(t *testing.T) {
	for name, tc := range map[string]struct {
		manifest                                   string
		want                                       model.OutboundType
		nodesGateway, mastersGateway, mastersTable string
	}{
		"a NAT gateway by default":           {"{}", model.OutboundNATGateway, "demo-node-natgw", "", "demo-node-routetable"},
		"private masters share it":           {private, model.OutboundNATGateway, "demo-node-natgw", "demo-node-natgw", "demo-node-routetable"},
		"unless they have a load balancer":   {"spec: {networkSpec: {apiServerLB: {type: Internal}, controlPlaneOutboundLB: {}}}", model.OutboundNATGateway, "demo-node-natgw", "", "demo-node-routetable"},
		"the annotation, in any case":        {"metadata: {annotations: {azure-operator.dev/outbound: loadbalancer}}", model.OutboundLoadBalancer, "", "", "demo-node-routetable"},
		"nodeOutboundLB asks for one":        {"spec: {networkSpec: {nodeOutboundLB: {}}}", model.OutboundLoadBalancer, "", "", "demo-node-routetable"},
		"IPv6 needs one":                     {"spec: {networkSpec: {vnet: {cidrBlocks: ['fd00:1::/56']}}}", model.OutboundLoadBalancer, "", "", "demo-node-routetable"},
		"so does an edge zone":               {"spec: {extendedLocation: {name: Los Angeles, type: EdgeZone}}", model.OutboundLoadBalancer, "", "", "demo-node-routetable"},
		"a default route is enough":          {firewall + private, model.OutboundUserDefinedRouting, "", "", "demo-node-routetable"},
		"public masters stay off the route ": {firewall, model.OutboundUserDefinedRouting, "", "", "demo-controlplane-routetable"},
	} {
		t.Run(name, func(t *testing.T) {
			r := withInfrastructure(t, tc.manifest).mustRead(t)
			n := r.cluster.Network
			masters := n.LinksOf(n.ControlPlane.ID)
			assert.Equal(t, tc.want, n.OutboundType)
			assert.Equal(t, []string{tc.nodesGateway, tc.mastersGateway, tc.mastersTable},
				[]string{n.LinksOf(r.pool.Subnet.ID).NATGateway.Name(), masters.NATGateway.Name(), masters.RouteTable.Name()})
		})
	}
}

func TestMoreFrontendsLeaveTheFirstAsItIs(t *testing.T) {
	one := withNetwork(t, "nodeOutboundLB: {}").mustRead(t).cluster
	three := withNetwork(t, "nodeOutboundLB: {frontendIPsCount: 3}").mustRead(t).cluster
	require.NoError(t, one.CheckChange(three.Placement))
	var names []string
	for _, id := range three.Network.Outbound.PublicIPs() {
		names = append(names, id.Name())
	}
	assert.Equal(t, []string{one.Network.Outbound.PublicIPs()[0].Name(), "pip-demo-node-outbound-2", "pip-demo-node-outbound-3"}, names)
}

func TestWhatMachinesAreBuiltAroundCannotChange(t *testing.T) {
	built := example(t).mustRead(t).cluster
	for manifest, want := range map[string]string{
		firewall: `metadata.annotations[azure-operator.dev/outbound] cannot change from "NatGateway" to "UserDefinedRouting"`,
		"spec: {networkSpec: {vnet: {cidrBlocks: ['fd00:1::/56']}}}":                                       "the IP families of the network cannot change",
		"spec: {extendedLocation: {name: perth, type: EdgeZone}}":                                          "spec.extendedLocation.name cannot change",
		"spec: {networkSpec: {apiServerLB: {frontendIPs: [{name: a}, {name: b, privateIP: 10.0.0.100}]}}}": "frontendIPs[1].name cannot change",
	} {
		assert.ErrorContains(t, built.CheckChange(withInfrastructure(t, manifest).mustRead(t).cluster.Placement), want)
	}
}

func TestWhatIsWrongWithOutboundAccessOrABastionIsNamedByItsPath(t *testing.T) {
	const edge = "extendedLocation: {name: perth, type: EdgeZone}"
	for _, c := range []struct{ want, manifest string }{
		{"outbound]: \"Firewall\" is not supported", "metadata: {annotations: {azure-operator.dev/outbound: Firewall}}"},
		{"default-route]: \"10.0.0.0/8\" is not an IPv4 address", "metadata: {annotations: {azure-operator.dev/default-route: 10.0.0.0/8}}"},
		{"default-route]: a default route takes precedence", "metadata: {annotations: {azure-operator.dev/default-route: 10.0.0.4, azure-operator.dev/outbound: NatGateway}}"},
		{"nodeOutboundLB: with the outbound type UserDefinedRouting", firewall + "spec: {networkSpec: {nodeOutboundLB: {}}}"},
		{"subnets[0].routeTable.name: a public API cannot", firewall + "spec: {networkSpec: {subnets: [{name: m, role: control-plane, routeTable: {name: demo-node-routetable}}]}}"},
		{"outbound]: an edge zone has no NAT", "metadata: {annotations: {azure-operator.dev/outbound: NatGateway}}\nspec: {" + edge + "}"},
		{"natGateway.name: an edge zone has no NAT", "spec: {" + edge + ", networkSpec: {subnets: [{name: a, role: node, natGateway: {name: g}}]}}"},
		{"azureBastion: an edge zone has no Bastion", "spec: {" + edge + ", bastionSpec: {azureBastion: {}}}"},
		{"azureBastion.subnet.cidrBlocks", "spec: {bastionSpec: {azureBastion: {subnet: {cidrBlocks: [10.255.255.224/28]}}}}"},
		{"azureBastion.subnet.name", "spec: {bastionSpec: {azureBastion: {subnet: {name: mine}}}}"},
		{"azureBastion.enableTunneling", "spec: {bastionSpec: {azureBastion: {enableTunneling: true}}}"},
	} {
		t.Run(c.want, func(t *testing.T) {
			_, err := withInfrastructure(t, c.manifest).read()
			assert.ErrorContains(t, err, c.want)
		})
	}
}
