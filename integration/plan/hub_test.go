package plan_test

import (
	"encoding/json"
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
	"github.com/azure-operator/azure-operator/pkg/azuresim"
)

const spoke = `
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: demo}
spec: {infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureCluster, name: demo}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureCluster
metadata: {name: demo}
spec:
  location: westeurope
  networkSpec:
    vnet: {name: demo-vnet, cidrBlocks: [%s], peerings: [{remoteVnetName: %s}]}
`

func TestAPlanShowsIPv6RangesAndTheWritesToAHubInAnotherSubscription(t *testing.T) {
	scenario.Long(t)
	p := newPlanner(t)
	group := "/subscriptions/" + p.Sim.AddSubscription() + "/resourceGroups/network"
	hub := group + "/providers/Microsoft.Network/virtualNetworks/hub"
	world.Put(p.World, group, json.RawMessage(`{"location": "westeurope"}`))
	world.Put(p.World, hub, json.RawMessage(`{"location": "westeurope", "properties": {"addressSpace": {"addressPrefixes": ["172.31.0.0/20"]}}}`))
	p.Sim.Assign(p.reader, azuresim.Role{Actions: []string{"*/read"}}, hub)
	inHub := func(planned plan) (changes []string) {
		require.Empty(t, planned.Problems)
		for _, r := range planned.Resources {
			if strings.HasPrefix(r.ID, hub) {
				changes = append(changes, r.Action+" "+path.Base(r.ID))
			}
		}
		return changes
	}
	half := "hub-To-demo-vnet-" + p.Subscription[:8]

	manifests := fmt.Sprintf(spoke, "172.31.16.0/20, 'fd31::/56'", hub)
	creation := p.plan(manifests)
	assert.Equal(t, []string{"create " + half}, inHub(creation))
	assert.Contains(t, fmt.Sprint(creation.Ranges), "{create fd31::/64}")

	p.apply(manifests)
	p.AwaitReady(p.Example("demo").AzureCluster)
	assert.Empty(t, p.plan(manifests).Resources)
	assert.Equal(t, []string{"update " + half}, inHub(p.plan(fmt.Sprintf(spoke, "172.31.16.0/20, 'fd31::/56', 172.31.32.0/20", hub))))
}
