package masters_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
)

func TestThreeMastersKeepEveryAcknowledgedWrite(t *testing.T) {
	scenario.Long(t)
	c := newCluster(t)
	world.SetAnnotation(c.AzureMachine, "kubernetes-version", "v1.35.4")
	world.SetAnnotation(c.AzureMachine, "max-surge", "0")
	c.create()
	c.AwaitReady(c.Cluster)
	c.write()
	c.Annotate(c.AzureMachine, "replicas", "3")
	c.awaitCompletedAgain()
	c.AwaitReady(c.Cluster)
	var zones []string
	for _, name := range c.named("virtualMachines") {
		zones = append(zones, *c.vm(name).Zones[0])
	}
	assert.Equal(t, []string{"1", "2", "3"}, zones)

	// The target changes while the first master is down, and the API answers while each is.
	// The window closes meanwhile, so the roll goes on only because all Machines are deleted.
	stop := c.KeepWriting("demo")
	c.stopIn("DeploymentInitialized", func() { c.Annotate(c.AzureMachine, "kubernetes-version", "v1.36.3") })
	c.write()
	c.Edit(c.AzureMachine, func() { c.AzureMachine.Spec.VMSize = "Standard_D2s_v5" })
	c.Annotate(c.Cluster, "maintenance-window", "0 0 29 2 * 1m")
	c.Await(func() error { return world.Unless(len(c.named("virtualMachines")) == 3, "the first master has no VM") })
	require.NoError(t, c.Kube.DeleteAllOf(t.Context(), &clusterv1.Machine{}, client.InNamespace(c.Namespace)))
	c.Start()
	c.Await(func() error {
		if vms := c.named("virtualMachines"); len(vms) < 3 {
			assert.Len(t, vms, 2, "two masters are down at once")
			c.write()
		}
		return world.Unless(c.stage() == "DeploymentCompleted", "%s", world.Condition(c.AzureMachine, "Ready").Message)
	})
	c.AwaitReady(c.Cluster)
	assertUpgraded(c, "v1.36.3")
	for _, name := range c.named("virtualMachines") {
		assert.EqualValues(t, "Standard_D2s_v5", *c.vm(name).Properties.HardwareProfile.VMSize)
	}
	for i, m := range c.awaitMachines("demo-master-0", "demo-master-1", "demo-master-2") {
		assert.Equal(t, []string{"v1.36.3", zones[i], "Running", m.Name}, []string{m.Spec.Version, m.Spec.FailureDomain, m.Status.Phase, m.Status.NodeRef.Name})
		assert.Equal(t, "azure://"+c.Compute("demo", "virtualMachines/"+m.Name), m.Spec.ProviderID)
		assert.Equal(t, c.AzureMachine.Name, m.Spec.InfrastructureRef.Name)
		assert.True(t, metav1.IsControlledBy(&m, c.AzureMachine))
		assert.Nil(t, m.DeletionTimestamp)
	}

	// A member that has lost its disk joins again, and one that has lost its NIC gets its address back.
	c.Stop()
	c.lose("demo-master-2", false)
	c.Remove(c.Network("demo", "networkInterfaces/demo-master-2-nic"))
	c.lose("demo-master-1", true)
	c.Start()
	c.awaitCompletedAgain()

	// Writes go on until the legacy masters stop, and the one that is dead by then lags.
	c.Sim.Crash(c.Compute("demo", "virtualMachines/demo-master-0"))
	c.write()
	c.setImage(flatcar)
	c.confirm("WaitForBackupConfirmation")
	c.awaitCompletedAgain()
	c.written = append(c.written, stop().Acknowledged...)
	c.assertNothingWasLost()
	c.assertOpen()
	assert.Equal(t, []string{"demo-master-flatcar-0", "demo-master-flatcar-1", "demo-master-flatcar-2"}, c.named("virtualMachines"))
	assert.Len(t, c.Nodes("demo"), 3)
	assert.Len(t, c.named("snapshots"), 6)
}
