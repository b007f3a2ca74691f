package operations_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
)

func (c *cluster) power(name string) string {
	view := world.Get[armcompute.VirtualMachineInstanceView](c.World, c.Compute("demo", "virtualMachines/"+name+"/instanceView"))
	return *view.Statuses[len(view.Statuses)-1].Code
}

func (c *cluster) vmID(name string) string {
	return *world.Get[armcompute.VirtualMachine](c.World, c.Compute("demo", "virtualMachines/"+name)).Properties.VMID
}

func TestAHibernatedClusterComesBackAsItWas(t *testing.T) {
	c := newCluster(t)
	world.SetAnnotation(c.AzureMachine, "replicas", "3")
	md, template := c.Deployment("more", 1)
	scaled, scaledInfra := c.Pool("scaled")
	scaled.Annotations = map[string]string{clusterv1.ReplicasManagedByAnnotation: "external-autoscaler"}
	c.Create(md, template, scaled, scaledInfra)
	c.create()
	c.Run("wait", "demo")
	c.WriteData("demo", "precious")
	sizes := func() []int32 {
		require.NoError(t, errors.Join(c.Refresh(c.MachinePool), c.Refresh(scaled), c.Refresh(md)))
		return []int32{*c.MachinePool.Spec.Replicas, *scaled.Spec.Replicas, *md.Spec.Replicas}
	}
	nodes, replicas, master, addresses := len(c.nodes()), sizes(), c.vmID("demo-master-0"), c.named("publicIPAddresses")

	assert.Contains(t, c.Run("stop", "demo"), "demo is hibernated")
	c.awaitBackups("demo-before-stop-")
	assert.Len(t, c.Machines(nil), 3)
	for _, name := range c.named("virtualMachines") {
		assert.Equal(t, "PowerState/deallocated", c.power(name))
	}
	assert.Empty(t, world.List[struct{}](c.World, c.Compute("demo", "virtualMachineScaleSets/demo-workers/virtualMachines")))
	c.AwaitCondition(c.Cluster, "Hibernated", "Hibernated")
	c.AwaitCondition(c.Cluster, "Available", "Hibernated")
	assert.Regexp(t, `Cluster/demo +Hibernated`, c.Run("status", "demo"))
	assert.Contains(t, c.refused("backup", "demo"), "hibernates")

	// Nothing is repaired or backed up, and the join tokens expire.
	writes := c.AzureWrites()
	c.skip(3 * day)
	c.AwaitReads(3, "/demo-master-0/instanceView")
	c.Run("wait", "demo")
	assert.Equal(t, writes, c.AzureWrites())
	assert.Equal(t, replicas, sizes())

	c.Run("start", "demo")
	assert.Equal(t, []string{"precious"}, c.Data("demo"))
	assert.Len(t, c.nodes(), nodes)
	assert.Equal(t, replicas, sizes())
	assert.Equal(t, master, c.vmID("demo-master-0"))
	assert.Equal(t, addresses, c.named("publicIPAddresses"))
	c.AwaitCondition(c.Cluster, "Available", "Available")
	assert.Empty(t, world.Condition(c.Cluster, "Hibernated"))

	c.Run("stop", "demo")
	c.delete()
	c.AwaitGone(md, scaled)
	c.AssertNothingIsLeft()
}

func TestAWindowStopsAClusterThatStartsWithNewCertificates(t *testing.T) {
	scenario.Long(t)
	// The machines' clocks are real, so the operator's begins in the past.
	const away = 280 * day
	c := newCluster(t, func(w *world.World) { w.Clock.Skip(-away) })
	c.Create(c.Cluster, c.AzureCluster, c.AzureMachine)
	c.AwaitReady(c.Cluster)
	c.WriteData("demo", "precious")
	master := c.vmID("demo-master-0")

	// It is closed for the half day around now, whatever the time.
	opens := c.Clock.Now().UTC().Add(6 * time.Hour)
	c.Annotate(c.Cluster, "hibernation-window", fmt.Sprintf("%d %d * * * 12h", opens.Minute(), opens.Hour()))
	c.Run("wait", "demo")
	assert.Equal(t, "PowerState/running", c.power("demo-master-0"))
	c.skip(7 * time.Hour)
	c.AwaitCondition(c.Cluster, "Hibernated", "Hibernated")

	c.Create(c.MachinePool, c.AzureMachinePool)
	c.AwaitReady(c.MachinePool)
	assert.NotContains(t, c.named("virtualMachineScaleSets"), "demo-workers")

	c.skip(away - 7*time.Hour)
	c.AwaitCondition(c.Cluster, "Available", "Available")
	assert.NotEqual(t, master, c.vmID("demo-master-0"))
	assert.Equal(t, []string{"precious"}, c.Data("demo"))

	// A start outlasts the window that is open, and no later one.
	c.Annotate(c.Cluster, "hibernation-window", "0 * * * * 3h")
	c.AwaitCondition(c.Cluster, "Hibernated", "Hibernated")
	c.Run("start", "demo")
	assert.Len(t, c.nodes(), 3)
	c.skip(4 * time.Hour)
	c.AwaitCondition(c.Cluster, "Hibernated", "Hibernated")
}
