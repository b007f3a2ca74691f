package operations_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
)

func TestWithoutQuotaOneMasterStallsAndThreeRollInPlace(t *testing.T) {
	scenario.Long(t)
	c := newCluster(t)
	c.AzureMachine.Spec.VMSize = "Standard_D2s_v5"
	world.SetAnnotation(c.AzureMachine, "kubernetes-version", "v1.35.4")
	c.Create(c.Cluster, c.AzureCluster, c.AzureMachine)
	c.AwaitReady(c.Cluster)
	c.WriteData("demo", "precious")

	c.Sim.SetCoreQuota(c.Subscription, 2)
	writes := c.AzureWrites()
	c.Annotate(c.AzureMachine, "kubernetes-version", "v1.36.3")
	assert.Regexp(t, `quota.*azure-operator.dev/max-surge\] to 0`, c.AwaitStalled(c.AzureMachine, "NoRoomToSurge"))
	assert.Equal(t, writes, c.AzureWrites())
	c.Annotate(c.AzureMachine, "max-surge", "0")
	c.Run("wait", "demo")
	assert.Equal(t, []string{"demo-master-0"}, c.nodes())

	c.Sim.SetCoreQuota(c.Subscription, 6)
	c.Annotate(c.AzureMachine, "max-surge", "")
	c.Annotate(c.AzureMachine, "replicas", "3")
	c.Run("wait", "demo")
	first := c.vmID("demo-master-0")
	c.Edit(c.AzureMachine, func() { c.AzureMachine.Spec.OSDisk.DiskSizeGB = new(int32(200)) })
	c.Run("wait", "demo")
	assert.Contains(t, c.AwaitEvent(c.AzureMachine, "ReplacingInPlace"), "quota")
	assert.Equal(t, []string{"demo-master-0", "demo-master-1", "demo-master-2"}, c.nodes())
	assert.NotEqual(t, first, c.vmID("demo-master-0"))

	// The user chooses which master goes first.
	chosen := &c.Machines(nil)[0]
	c.Edit(chosen, func() { metav1.SetMetaDataAnnotation(&chosen.ObjectMeta, clusterv1.DeleteMachineAnnotation, "") })
	c.Annotate(c.AzureMachine, "replicas", "1")
	c.Run("wait", "demo")
	assert.Equal(t, []string{"demo-master-1"}, c.nodes())
	assert.Equal(t, []string{"demo-master-1-nic"}, c.named("networkInterfaces"))
	assert.Equal(t, []string{"precious"}, c.Data("demo"))
}
