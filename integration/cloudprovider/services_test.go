//go:build cloudprovider

package cloudprovider_test

import (
	"fmt"
	"path"
	"slices"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
)

func TestServicesInTheClustersOwnNetwork(t *testing.T) { newCluster(t).run() }

// Here the masters' role covers only the subnets of the VNet. The existing subnet has no outbound access,
// so the operator and the cloud provider share one load balancer. The workers' identity is beyond the masters' role.
func TestServicesInSomeoneElsesNetwork(t *testing.T) {
	c := newCluster(t)
	region := map[string]string{"location": "westeurope"}
	vnet, identity := c.Network("network", "virtualNetworks/shared"), c.Group("network")+"/providers/Microsoft.ManagedIdentity/userAssignedIdentities/workers"
	world.Put(c.World, c.Group("network"), region)
	world.Put(c.World, identity, region)
	world.Put(c.World, vnet, armnetwork.VirtualNetwork{Location: new("westeurope"), Properties: &armnetwork.VirtualNetworkPropertiesFormat{
		AddressSpace: &armnetwork.AddressSpace{AddressPrefixes: []*string{new("172.16.0.0/16")}},
		Subnets:      []*armnetwork.Subnet{{Name: new("nodes"), Properties: &armnetwork.SubnetPropertiesFormat{AddressPrefix: new("172.16.1.0/24")}}},
	}})

	c.AzureCluster.Spec.NetworkSpec = infrav1.NetworkSpec{
		Vnet:    infrav1.VnetSpec{Name: "shared", ResourceGroup: "network"},
		Subnets: infrav1.Subnets{{SubnetClassSpec: infrav1.SubnetClassSpec{Name: "nodes", Role: infrav1.SubnetNode}}},
	}
	uniform := &c.AzureMachinePool.Spec
	uniform.Template.SubnetName, c.template.Spec.Template.Spec.SubnetName = "nodes", "nodes"
	uniform.Identity, uniform.UserAssignedIdentities = infrav1.VMIdentityUserAssigned, []infrav1.UserAssignedIdentity{{ProviderID: "azure://" + identity}}
	c.run()
}

// run takes a cluster through all steps, since each cluster needs a real control plane.
func (c *cluster) run() {
	others := c.Resources()
	for _, step := range []struct {
		name string
		run  func()
	}{
		{"create the cluster", c.create},
		{"create Services", func() { c.assertOperatorIgnores(func() { c.createServices(services()) }) }},
		{"have the operator write what it shares with the cloud provider", c.changeSharedResources},
		{"roll the workers", c.rollWorkers},
		{"delete the Services", func() { c.assertOperatorIgnores(c.deleteServices) }},
		{"create them again, in a subnet that goes with its pool", c.createServicesInPoolsSubnet},
		{"delete the cluster", c.delete},
	} {
		began := time.Now()
		step.run()
		c.T.Logf("%s: %s", step.name, time.Since(began).Round(time.Second))
	}
	assert.Equal(c.T, others, c.Resources())
	assert.Empty(c.T, c.SecretsAndRanges())
	assert.Empty(c.T, c.MachinesAndSets())
}

func (c *cluster) createServices(all []*corev1.Service) {
	for _, service := range all {
		require.NoError(c.T, c.api.Create(c.T.Context(), service))
	}
	c.await(c.checkServices)
}

func (c *cluster) createServicesInPoolsSubnet() {
	all := services()
	for _, service := range all {
		metav1.SetMetaDataAnnotation(&service.ObjectMeta, internalAnnotation+"-subnet", c.flexible.Name)
	}
	c.createServices(all)
}

// deleteServices relies on their finalizers, which the cloud provider removes when it has cleaned up.
func (c *cluster) deleteServices() {
	for _, service := range services() {
		require.NoError(c.T, c.api.Delete(c.T.Context(), service))
	}
	for _, service := range services() {
		c.await(func() error {
			err := c.api.Get(c.T.Context(), client.ObjectKeyFromObject(service), service)
			return world.Unless(apierrors.IsNotFound(err), "the Service %s still exists", service.Name)
		})
	}
	assert.NotContains(c.T, c.Resources(), c.Network(name, "loadBalancers/demo-internal"))
}

// assertOperatorIgnores fails if the operator writes to Azure, or replaces a node, for what happens in do.
func (c *cluster) assertOperatorIgnores(do func()) {
	c.reconcileAll()
	writes, nodes := c.AzureWrites(), c.NodeUIDs(name)
	do()
	c.reconcileAll()
	assert.Equal(c.T, writes, c.AzureWrites())
	assert.Equal(c.T, nodes, c.NodeUIDs(name))
}

// reconcileAll returns once an operator that has cached nothing has been through each object with resources in Azure.
// The condition Paused is written when a reconcile ends.
func (c *cluster) reconcileAll() {
	c.Restart()
	for _, obj := range []client.Object{c.AzureCluster, c.AzureMachine, c.AzureMachinePool, c.flexible, c.deployment} {
		c.Edit(obj, func() { annotations.AddAnnotations(obj, map[string]string{clusterv1.PausedAnnotation: ""}) })
		c.AwaitCondition(obj, clusterv1.PausedCondition, clusterv1.PausedReason)
		c.Edit(obj, func() { delete(obj.GetAnnotations(), clusterv1.PausedAnnotation) })
		c.AwaitCondition(obj, clusterv1.PausedCondition, clusterv1.NotPausedReason)
	}
	c.awaitReady()
}

// sharedTypes are those of the operator's resources that the cloud provider writes too.
var sharedTypes = []string{"loadBalancers", "networkInterfaces", "networkSecurityGroups", "virtualMachineScaleSets"}

func (c *cluster) changeSharedResources() {
	type resource struct {
		ID, Type string
		Tags     map[string]string
	}
	nodes := c.NodeUIDs(name)
	c.Edit(c.AzureCluster, func() {
		spec := &c.AzureCluster.Spec
		spec.AdditionalTags = infrav1.Tags{"team": "shop"}
		i := slices.IndexFunc(spec.NetworkSpec.Subnets, func(s infrav1.SubnetSpec) bool { return s.Role == infrav1.SubnetNode })
		spec.NetworkSpec.Subnets[i].SecurityGroup.SecurityRules = infrav1.SecurityRules{{
			Name: "ssh", Priority: 200, Direction: infrav1.SecurityRuleDirectionInbound, Action: infrav1.SecurityRuleActionAllow,
			Protocol: infrav1.SecurityGroupProtocolTCP, DestinationPorts: new("22"),
		}}
	})
	c.await(func() error {
		for _, r := range world.List[resource](c.World, c.Group(name)+"/resources") {
			if r.Tags["azure-operator-installation"] != "" && slices.Contains(sharedTypes, path.Base(r.Type)) && r.Tags["team"] == "" {
				return fmt.Errorf("%s has no tag", r.ID)
			}
		}
		return nil
	})
	c.awaitReady()
	assert.True(c.T, slices.ContainsFunc(c.nodeRules(), func(r *armnetwork.SecurityRule) bool { return *r.Name == "ssh" }))
	// The cloud provider has no cause to look again, so it would not put back what was lost.
	require.NoError(c.T, c.checkServices())
	assert.Equal(c.T, nodes, c.NodeUIDs(name))
}

func (c *cluster) rollWorkers() {
	const size = "Standard_D2s_v5"
	for _, pool := range []*expv1.AzureMachinePool{c.AzureMachinePool, c.flexible} {
		c.Edit(pool, func() { pool.Spec.Template.VMSize = size })
	}
	next := &infrav1.AzureMachineTemplate{Spec: *c.template.Spec.DeepCopy()}
	next.Name, next.Spec.Template.Spec.VMSize = "smaller", size
	c.Create(next)
	c.Edit(c.deployment, func() { c.deployment.Spec.Template.Spec.InfrastructureRef.Name = next.Name })

	c.await(func() error {
		old := slices.ContainsFunc(c.workers(), func(n corev1.Node) bool { return n.Labels[corev1.LabelInstanceTypeStable] != size })
		return world.Unless(!old, "not all workers have been replaced: %v", c.workerIDs())
	})
	c.awaitReady()
	c.await(c.checkServices)
}

// delete leaves the cloud provider running, as on Azure, where it sees the workers go before its master does.
func (c *cluster) delete() {
	require.NoError(c.T, c.provider.failure())
	c.Delete(c.Cluster)
	c.AwaitGone(c.objects()...)
}
