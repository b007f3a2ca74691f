package adoption_test

import (
	"encoding/json"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"
	"github.com/stretchr/testify/assert"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"

	"github.com/azure-operator/azure-operator/integration/internal/capz"
	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
)

func TestUpstreamsMachinesGiveWayAtTheNextChange(t *testing.T) {
	for name, options := range map[string]capz.Options{
		"three masters":     {Masters: 3, Workers: 2, PoolWorkers: 1},
		"no zones":          {Location: "northcentralus", Workers: 1, PoolWorkers: 1, Edit: withBootstrapExtension},
		"service principal": {ServicePrincipal: true, Workers: 1, PoolWorkers: 1},
		"private":           {Private: true, Workers: 1, PoolWorkers: 1},
	} {
		t.Run(name, func(t *testing.T) {
			options.Version = "v1.35.4"
			upgrade(newCluster(t, options))
		})
	}
}

func TestAClusterInTheUsersVNetGivesWayAndLeavesIt(t *testing.T) {
	w := newWorld(t)
	vnet := w.Network("network", "virtualNetworks/demo-vnet")
	world.Put(w, w.Group("network"), armresources.ResourceGroup{Location: new("westeurope")})
	world.Put(w, vnet, json.RawMessage(`{"location": "westeurope", "properties": {"addressSpace": {"addressPrefixes": ["172.20.0.0/16"]}, "subnets": [
		{"name": "control-plane-subnet", "properties": {"addressPrefix": "172.20.0.0/24"}},
		{"name": "node-subnet", "properties": {"addressPrefix": "172.20.1.0/24"}}]}}`))
	upgrade(build(w, capz.Options{Version: "v1.35.4", Private: true, Workers: 1, PoolWorkers: 1, Edit: func(m *capz.Manifests) {
		m.AzureCluster.Spec.BastionSpec.AzureBastion = nil
		network := &m.AzureCluster.Spec.NetworkSpec
		network.Vnet.ResourceGroup, network.Subnets[1].ID = "network", vnet+"/subnets/node-subnet"
		network.APIServerLB.FrontendIPs = []infrav1.FrontendIP{{Name: "api", FrontendIPClass: infrav1.FrontendIPClass{PrivateIPAddress: "172.20.0.100"}}}
	}}))
	assert.Len(t, world.Get[armnetwork.VirtualNetwork](w, vnet).Properties.Subnets, 2)
}

func TestASuccessorJoinsUpstreamsRealEtcd(t *testing.T) {
	scenario.Long(t)
	w := world.NewOn(t, world.StartAzure(t, false), capz.WorkloadIdentity, world.WithWebhooks)
	upgrade(build(w, capz.Options{Version: "v1.35.4", Workers: 1, PoolWorkers: 1}))
}

func withBootstrapExtension(m *capz.Manifests) {
	m.MasterTemplate.Spec.Template.Spec.DisableVMBootstrapExtension = new(false)
	m.AzureMachinePool.Spec.Template.DisableVMBootstrapExtension = new(false)
}

func upgrade(c *cluster) {
	t, azure, before := c.T, c.snapshot(), c.nodes()
	c.follow(stepAdopt)
	assert.Equal(t, azure, c.snapshot())
	c.WriteData("demo", "precious")

	c.Edit(c.controlPlane, func() { c.controlPlane.Spec.Version = "v1.36.3" })
	c.Edit(c.deployment, func() { c.deployment.Spec.Template.Spec.Version = "v1.36.3" })
	c.Edit(c.pool, func() { c.pool.Spec.Template.Spec.Version = "v1.36.3" })
	c.wait()

	after := c.nodes()
	assert.Len(t, after, len(before))
	for name := range before {
		assert.NotContains(t, after, name)
		c.awaitGoneFromAzure(name)
	}
	assert.Equal(t, []string{"precious"}, c.Data("demo"))
	c.AwaitReady(c.masters)
	assert.Contains(t, c.AwaitEvent(c.masters, "ReplacingMaster"), "is replaced by demo-master-")
	c.Await(func() error {
		lb := world.Get[armnetwork.LoadBalancer](c.World, c.Network("demo", "loadBalancers/"+c.upstream.AzureCluster.Spec.NetworkSpec.APIServerLB.Name))
		return world.Unless(len(lb.Properties.InboundNatRules) == 0, "upstream's rules for SSH are left")
	})
	c.delete()
}
