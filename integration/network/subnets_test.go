package network_test

import (
	"fmt"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
)

func TestWhatASubnetHasForItselfComesAndGoes(t *testing.T) {
	scenario.Long(t)
	w := open(t)
	put(w, w.Group("shared"), "location: westeurope")
	table, server := w.Network("shared", "routeTables/egress"), w.Group("shared")+"/providers/Microsoft.DBforMySQL/flexibleServers/"+w.Namespace
	w.PutServer(server)
	m := w.Example("demo")
	m.AzureCluster.Spec.BastionSpec.AzureBastion = &infrav1.AzureBastion{Subnet: infrav1.SubnetSpec{
		SubnetClassSpec: infrav1.SubnetClassSpec{Name: "AzureBastionSubnet", Role: infrav1.SubnetBastion},
	}}
	m.AzureCluster.Spec.NetworkSpec = networkSpec(w, fmt.Sprintf(`
subnets:
- {name: general, role: node, routeTable: {id: %s}, securityGroup: {name: general}, natGateway: {name: general}}
- name: payments
  role: node
  securityGroup: {name: payments, securityRules: [{name: web, priority: 200, direction: Inbound, protocol: Tcp}]}
  natGateway: {name: payments, zones: ["2"]}
  serviceEndpoints: [{service: Microsoft.Storage, locations: [West Europe]}]
  privateEndpoints: [{name: database, manualApproval: true, privateLinkServiceConnections: [{privateLinkServiceID: %s, groupIDs: [mysqlServer]}]}]`, table, server))
	w.Create(m.Cluster, m.AzureCluster)
	assert.Contains(t, w.AwaitStalled(m.AzureCluster, "ResourceNotFound"), "the resource group shared has no routeTables/egress")
	assert.Empty(t, w.AzureWrites())
	put(w, table, "location: westeurope")
	before := w.Resources()
	w.AwaitReady(m.AzureCluster)

	id := w.Network("demo", "virtualNetworks/demo-vnet/subnets/payments")
	payments := world.Get[armnetwork.Subnet](w, id).Properties
	assert.Equal(t, []string{w.Network("demo", "networkSecurityGroups/payments"), table, w.Network("demo", "natGateways/payments")},
		[]string{*payments.NetworkSecurityGroup.ID, *payments.RouteTable.ID, *payments.NatGateway.ID})
	assert.Contains(t, rulesOf(w, *payments.NetworkSecurityGroup.ID), "web")
	assert.Empty(t, rulesOf(w, w.Network("demo", "networkSecurityGroups/general")))
	assert.Equal(t, []*string{new("2")}, world.Get[armnetwork.NatGateway](w, *payments.NatGateway.ID).Zones)
	assert.Equal(t, []string{"database"}, ofType(w, "privateEndpoints"))
	assert.Equal(t, []string{"demo-azure-bastion"}, ofType(w, "bastionHosts"))
	assertAtRest(w)
	world.Update(w, id, func(s *armnetwork.Subnet) {
		s.Properties.ServiceEndpoints = append(s.Properties.ServiceEndpoints, &armnetwork.ServiceEndpointPropertiesFormat{Service: new("Microsoft.KeyVault")})
	})

	spec := &m.AzureCluster.Spec
	w.Edit(m.AzureCluster, func() { spec.NetworkSpec.Subnets[1].PrivateEndpoints[0].ManualApproval = false })
	assert.Contains(t, w.AwaitStalled(m.AzureCluster, "ImmutableField"), "give it another name")

	w.Edit(m.AzureCluster, func() {
		was := spec.NetworkSpec.Subnets[1]
		spec.NetworkSpec.Subnets[1] = infrav1.SubnetSpec{SubnetClassSpec: infrav1.SubnetClassSpec{Name: was.Name, Role: was.Role, CIDRBlocks: was.CIDRBlocks}}
		spec.BastionSpec.AzureBastion = nil
	})
	for _, path := range []string{
		"networkSecurityGroups/payments", "natGateways/payments", "publicIPAddresses/pip-payments", "privateEndpoints/database",
		"bastionHosts/demo-azure-bastion", "publicIPAddresses/demo-azure-bastion-pip", "virtualNetworks/demo-vnet/subnets/AzureBastionSubnet",
	} {
		awaitExists(w, w.Network("demo", path), false)
	}
	w.AwaitReady(m.AzureCluster)
	payments = world.Get[armnetwork.Subnet](w, id).Properties
	assert.Equal(t, w.Network("demo", "natGateways/general"), *payments.NatGateway.ID)
	require.Len(t, payments.ServiceEndpoints, 1)
	assert.Equal(t, "Microsoft.KeyVault", *payments.ServiceEndpoints[0].Service)
	assertAtRest(w)

	w.Delete(m.Cluster)
	w.AwaitGone(m.Cluster)
	assert.Subset(t, before, w.Resources())
	assert.Contains(t, w.Resources(), table)
	assert.NotContains(t, w.Resources(), w.Group("demo"))
}
