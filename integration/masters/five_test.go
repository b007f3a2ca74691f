package masters_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
)

func TestFiveMastersServeAndRecoverWhileTwoAreDown(t *testing.T) {
	scenario.Long(t)
	c := newCluster(t)
	five := func(format string) (names []string) {
		for i := range 5 {
			names = append(names, fmt.Sprintf(format, i))
		}
		return names
	}
	awaitFive := func(format string) {
		c.awaitMachines(five(format)...)
		c.awaitStage("DeploymentCompleted")
		c.assertNothingWasLost()
	}
	world.SetAnnotation(c.AzureMachine, "kubernetes-version", "v1.33.5")
	world.SetAnnotation(c.AzureMachine, "replicas", "3")
	c.create()
	c.AwaitReady(c.Cluster)
	c.write()

	c.Annotate(c.AzureMachine, "replicas", "5")
	awaitFive("demo-master-%d")
	var zones []string
	for _, name := range c.named("virtualMachines") {
		zones = append(zones, *c.vm(name).Zones[0])
	}
	assert.Equal(t, []string{"1", "2", "3", "1", "2"}, zones)
	c.Await(func() error {
		require.NoError(t, c.Refresh(c.Cluster))
		status := c.Cluster.Status.ControlPlane
		return world.Unless(*status.DesiredReplicas == 5 && *status.ReadyReplicas == 5, "%d of %d are Ready", *status.ReadyReplicas, *status.DesiredReplicas)
	})

	// Two lose their disks. etcd must stop counting on them for the rest to be three.
	c.Stop()
	c.lose("demo-master-3", true)
	c.lose("demo-master-4", true)
	c.Annotate(c.AzureMachine, "replicas", "3")
	c.Start()
	c.awaitCompletedAgain()
	c.awaitMembers("demo-master-0", "demo-master-1", "demo-master-2")
	c.write()
	c.Annotate(c.AzureMachine, "replicas", "5")
	awaitFive("demo-master-%d")

	// The two of one zone crash, and are repaired.
	c.Sim.Crash(c.Compute("demo", "virtualMachines/demo-master-0"))
	c.Sim.Crash(c.Compute("demo", "virtualMachines/demo-master-3"))
	c.awaitSilent("demo-master-0", "demo-master-3")
	c.awaitUnready("demo-master-0", "demo-master-3")
	c.write()
	c.AwaitCondition(c.Cluster, "Available", "Available")
	c.Clock.Skip(16 * time.Minute)
	awaitFive("demo-master-%d")

	// This upgrade changes etcd's minor version.
	stop := c.KeepWriting("demo")
	c.Annotate(c.AzureMachine, "kubernetes-version", "v1.34.3")
	c.awaitCompletedAgain()
	assertUpgraded(c, "v1.34.3")
	c.awaitEtcd(strings.TrimSpace(strings.Repeat("3.6.5-0 ", 5)))

	// What was written after the migration would not be in its snapshots.
	c.written = append(c.written, stop().Acknowledged...)
	c.setImage(flatcar)
	c.confirm("WaitForBackupConfirmation")
	c.awaitCompletedAgain()
	awaitFive("demo-master-flatcar-%d")
	snapshots := c.named("snapshots")
	assert.Len(t, snapshots, 10)

	// Three are too many to lose.
	c.Stop()
	for _, name := range five("demo-master-flatcar-%d")[:3] {
		c.lose(name, true)
	}
	c.Annotate(c.AzureMachine, "restore-from", snapshots[len(snapshots)-1])
	c.Start()
	c.confirm("WaitForBackupConfirmation")
	c.awaitCompletedAgain()
	awaitFive("demo-master-flatcar-%d")
}

// awaitUnready waits until the operator has noted since when the masters are not Ready.
func (c *cluster) awaitUnready(names ...string) {
	c.T.Helper()
	c.Await(func() error {
		var noted []string
		for _, m := range c.Machines(nil) {
			if strings.Contains(m.Annotations["azure-operator.dev/machine"], "unreadySince") {
				noted = append(noted, m.Name)
			}
		}
		return world.Unless(assert.ObjectsAreEqual(names, noted), "%q are noted as not Ready", noted)
	})
}
