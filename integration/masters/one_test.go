package masters_test

import (
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
)

func TestOneMasterIsUpgradedAndMigratedByOperatorsThatDieInEveryState(t *testing.T) {
	c := newCluster(t)
	world.SetAnnotation(c.AzureMachine, "kubernetes-version", "v1.35.4")
	c.MachinePool.Spec.Template.Spec.Version = "v1.35.4"
	c.RestartAfterWrites(`"azure-operator.dev/stage":`)
	c.Create(c.All()...)
	c.AwaitReady(c.Cluster)

	writes := c.AzureWrites()
	for version, complaint := range map[string]string{"v1.37.2": "skip a minor", "v1.35.3": "downgrade"} {
		c.Annotate(c.AzureMachine, "kubernetes-version", version)
		c.Await(func() error {
			return world.Unless(strings.Contains(c.AwaitStalled(c.AzureMachine, "UnsupportedVersion"), complaint), "no word of %q", complaint)
		})
	}
	c.Annotate(c.AzureMachine, "kubernetes-version", "v1.36.99")
	assert.Contains(t, c.AwaitStalled(c.AzureMachine, "ImageNotFound"), "1.36.99")
	assert.Equal(t, writes, c.AzureWrites())

	c.write()
	c.Annotate(c.AzureMachine, "kubernetes-version", "v1.36.3")
	c.awaitCompletedAgain()
	c.assertNothingWasLost()
	assertUpgraded(c, "v1.36.3")
	c.assertOrder("PUT "+c.named("snapshots")[0], "PUT /deployments/demo-masters", "DELETE /demo-master-0", "DELETE /demo-master-0_etcddisk")
	c.awaitMachines("demo-master-1")

	c.setImage(flatcar)
	c.awaitStage("WaitForBackupConfirmation")
	c.write()
	c.confirm("WaitForBackupConfirmation")
	c.awaitCompletedAgain()
	c.assertNothingWasLost()
	c.assertOpen()
	assert.Equal(t, []string{"demo-master-flatcar-0"}, c.named("virtualMachines"))
	assert.Equal(t, []string{"demo-master-flatcar-0_etcddisk"}, c.named("disks"))
	assert.Equal(t, []string{"demo-masters-flatcar", "demo-workers"}, c.named("virtualMachineScaleSets"))
	c.assertOrder("POST /demo-master-1/deallocate", "PUT "+c.named("snapshots")[1], "PUT /azure-operator-block-api", "PUT /deployments/demo-masters",
		"DELETE /demo-master-1_etcddisk", "DELETE /azure-operator-block-api", "POST /virtualMachines/1/runCommand")
	c.AwaitReady(c.Cluster)
	assert.Len(t, c.Nodes("demo"), 3)

	machine := c.awaitMachines("demo-master-flatcar-0")[0]
	c.Delete(c.Cluster, &machine)
	c.AwaitGone(append(c.All(), &machine)...)
	assert.Empty(t, c.Resources())
}

func assertUpgraded(c *cluster, version string) {
	t, workload := c.T, c.Workload("demo")
	for _, node := range c.Nodes("demo") {
		if strings.Contains(node.Name, "master") {
			assert.Equal(t, version, node.Status.NodeInfo.KubeletVersion)
			assert.False(t, node.Spec.Unschedulable)
		}
	}
	var config corev1.ConfigMap
	require.NoError(t, workload.Get(t.Context(), client.ObjectKey{Namespace: "kube-system", Name: "kubeadm-config"}, &config))
	assert.Contains(t, config.Data["ClusterConfiguration"], "kubernetesVersion: "+version)
	for name, tag := range map[string]string{"kube-proxy": version, "cloud-controller-manager": version[:len("v1.36.")]} {
		var set appsv1.DaemonSet
		require.NoError(t, workload.Get(t.Context(), client.ObjectKey{Namespace: "kube-system", Name: name}, &set))
		assert.Contains(t, set.Spec.Template.Spec.Containers[0].Image, ":"+tag)
	}
	c.AwaitKubeletAccess("demo")
}

func TestAMigrationIsWithdrawnRolledBackAndDisproved(t *testing.T) {
	scenario.Long(t)
	c := newCluster(t)
	world.SetAnnotation(c.AzureMachine, "pause-after-restore", "true")
	// The first image holds no Kubernetes, and mending it still founds the cluster.
	c.AzureMachine.Spec.Image = noKubernetes
	c.create()
	c.awaitStage("WaitForMastersToBecomeReady")
	c.setImage(nil)
	c.AwaitReady(c.Cluster)
	c.write()
	legacy, writes := *c.vm("demo-master-0").Properties.VMID, c.AzureWrites()

	c.setImage(flatcar)
	c.awaitStage("WaitForBackupConfirmation")
	stale := c.AzureMachine.Annotations["azure-operator.dev/gate"]
	c.setImage(nil)
	c.awaitCompletedAgain()
	// Before the gate, the master only looks up whether Flatcar has its version.
	lookUp := "POST " + c.Compute("demo", "virtualMachines/demo-master-0/runCommand")
	assert.Equal(t, append(writes, lookUp), c.AzureWrites())

	// The confirmation of the withdrawn migration does not fit the next.
	c.Clock.Skip(time.Second)
	c.setImage(flatcar)
	c.awaitStage("WaitForBackupConfirmation")
	c.Annotate(c.AzureMachine, "confirm", stale)
	c.AwaitReads(2, "/virtualMachines")
	assert.Equal(t, append(writes, lookUp, lookUp), c.AzureWrites())

	// A new master that is lost is made again, and one that serves another cluster is found out.
	c.stopIn("WaitForRestore", func() { c.confirm("WaitForBackupConfirmation") })
	c.lose("demo-master-flatcar-0", false)
	c.Start()
	c.AwaitStalled(c.AzureMachine, "WaitForRestore")
	c.assertClosed()
	c.replaceManifest()
	c.assertClosed()
	identity := c.AzureMachine.Annotations["azure-operator.dev/founded"]
	c.editRecord("clusterUID", "another-cluster")
	c.confirm("WaitForRestore")
	assert.Contains(t, c.AwaitStalled(c.AzureMachine, "ManualInterventionRequired"), "they serve another cluster")
	c.assertClosed()
	assert.Equal(t, []string{"demo-master-0", "demo-master-flatcar-0"}, c.named("virtualMachines"))

	c.editRecord("clusterUID", identity)
	c.setImage(nil)
	c.awaitCompletedAgain()
	c.assertNothingWasLost()
	c.assertOpen()
	assert.Equal(t, legacy, *c.vm("demo-master-0").Properties.VMID)
	assert.Equal(t, []string{"demo-master-0_etcddisk"}, c.named("disks"))
	c.awaitMachines("demo-master-0")
	c.assertOrder("DELETE /demo-master-flatcar-0", "PUT "+c.named("snapshots")[1], "DELETE /demo-master-flatcar-0_etcddisk",
		"POST /demo-master-0/start", "DELETE /azure-operator-block-api")

	// A second set that no migration explains.
	c.Stop()
	stray := c.Compute("demo", "disks/demo-master-flatcar-0_etcddisk")
	disk := world.Get[armcompute.Disk](c.World, c.Compute("demo", "disks/demo-master-0_etcddisk"))
	world.Put(c.World, stray, armcompute.Disk{Location: disk.Location, Tags: disk.Tags, Properties: &armcompute.DiskProperties{
		CreationData: disk.Properties.CreationData, DiskSizeGB: disk.Properties.DiskSizeGB,
	}})
	writes = c.AzureWrites()
	c.Start()
	c.Await(func() error {
		return world.Unless(strings.Contains(c.AwaitStalled(c.AzureMachine, "ManualInterventionRequired"), "no migration is on record"), "another finding")
	})
	assert.Equal(t, writes, c.AzureWrites())
	c.Remove(stray)
	c.awaitCompletedAgain()

	c.editRecord("stage", "FromTheFuture")
	c.Annotate(c.AzureMachine, "stage", "") // State Secrets are not watched.
	assert.Contains(t, c.AwaitStalled(c.AzureMachine, "UnknownState"), "FromTheFuture")
	assert.Equal(t, writes, c.AzureWrites())

	// A Machine that goes with an orphaned cluster takes nothing with it.
	c.Stop()
	c.editRecord("stage", "DeploymentCompleted")
	c.Annotate(c.Cluster, "deletion-policy", "orphan")
	machine := c.awaitMachines("demo-master-0")[0]
	c.Delete(&machine, c.Cluster)
	c.Start()
	c.AwaitGone(&machine, c.AzureMachine, c.Cluster)
	assert.Equal(t, writes, c.AzureWrites())
}

func TestOneMasterIsRepairedRenewedAndRestored(t *testing.T) {
	scenario.Long(t)
	const year = 365 * 24 * time.Hour
	c := newCluster(t, func(w *world.World) { w.Clock.Skip(-year * 3 / 4) })
	world.SetAnnotation(c.AzureMachine, "max-surge", "0")
	world.SetAnnotation(c.Cluster, "backup-schedule", "off")
	c.Sim.FailAllocations(c.Subscription, 1)
	c.create()
	assert.Contains(t, c.AwaitStalled(c.AzureMachine, "AllocationFailed"), "wait for capacity")
	c.stopIn("ProvisioningSuccessful", func() { c.Clock.Skip(time.Minute) })
	c.lose("demo-master-0", false)
	c.Start()
	c.AwaitReady(c.Cluster)
	c.write()

	first := *c.vm("demo-master-0").Properties.VMID
	c.Annotate(c.Cluster, "maintenance-window", "0 0 29 2 * 1m")
	c.Clock.Skip(year*3/4 - time.Hour)
	c.Await(func() error {
		message := c.AwaitCondition(c.AzureMachine, "Ready", "WaitingForWindow")
		return world.Unless(strings.Contains(message, "maintenance window"), "%s", message)
	})
	assert.Equal(t, first, *c.vm("demo-master-0").Properties.VMID)
	c.Annotate(c.Cluster, "maintenance-window", "")
	c.awaitCompletedAgain()
	assert.Contains(t, c.AwaitEvent(c.AzureMachine, "ReplacingMaster"), "certificates")
	assert.NotEqual(t, first, *c.vm("demo-master-0").Properties.VMID)
	snapshot := c.named("snapshots")[0]

	// A MachineHealthCheck takes the place of the 15 minutes.
	check := &clusterv1.MachineHealthCheck{ObjectMeta: metav1.ObjectMeta{Name: "masters"}}
	check.Spec.ClusterName, check.Spec.Selector.MatchLabels = "demo", map[string]string{clusterv1.MachineControlPlaneLabel: ""}
	check.Spec.Checks.UnhealthyNodeConditions = []clusterv1.UnhealthyNodeCondition{{Type: "Ready", Status: "Unknown", TimeoutSeconds: new(int32(300))}}
	c.Create(check)
	c.AwaitCondition(&c.awaitMachines("demo-master-0")[0], "HealthCheckSucceeded", "HealthCheckSucceeded")
	c.Sim.Crash(c.Compute("demo", "virtualMachines/demo-master-0"))
	c.awaitRecord("unreachable")
	c.Clock.Skip(6 * time.Minute)
	assert.Contains(t, c.AwaitEvent(c.AzureMachine, "RepairingMaster"), "Ready=Unknown for 5m")
	c.awaitCompletedAgain()
	c.assertNothingWasLost()

	c.Annotate(c.AzureMachine, "restore-from", snapshot)
	assert.Contains(t, c.AwaitStalled(c.AzureMachine, "WaitForBackupConfirmation"), "beyond "+snapshot)
	c.Annotate(c.AzureMachine, "restore-from", "")
	c.awaitStage("DeploymentCompleted")
	c.Stop()
	c.lose("demo-master-0", true)
	c.Start()
	c.AwaitStalled(c.AzureMachine, "EtcdDataLost")
	assert.Empty(t, c.named("virtualMachines"), "nothing must be started empty")

	// An AzureMachine that has lost its records does not start the cluster empty either.
	c.Stop()
	c.DeleteState(c.AzureMachine)
	c.Edit(c.AzureMachine, func() { c.AzureMachine.Annotations = c.Example("demo").AzureMachine.Annotations })
	c.Start()
	c.awaitStage("DeploymentUninitialized")
	c.AwaitReads(2, "/demo-master-0_etcddisk")
	assert.Empty(t, c.named("virtualMachines"))
	assert.NotEmpty(t, c.AzureMachine.Annotations["azure-operator.dev/founded"])

	// A snapshot of another cluster's data is found out before the API opens.
	c.Annotate(c.AzureMachine, "restore-from", "no-such-snapshot")
	c.AwaitStalled(c.AzureMachine, "SnapshotNotFound")
	identity := c.AzureMachine.Annotations["azure-operator.dev/founded"]
	c.editRecord("clusterUID", "another-cluster")
	copied := c.Compute("demo", "snapshots/my-own")
	world.Put(c.World, copied, armcompute.Snapshot{Location: new("westeurope"), Properties: &armcompute.SnapshotProperties{
		CreationData: &armcompute.CreationData{CreateOption: new(armcompute.DiskCreateOptionCopy), SourceResourceID: new(c.Compute("demo", "snapshots/"+snapshot))},
	}})
	c.Annotate(c.AzureMachine, "restore-from", "my-own")
	assert.Contains(t, c.AwaitStalled(c.AzureMachine, "ManualInterventionRequired"), "name another snapshot")
	c.assertClosed()

	c.editRecord("clusterUID", identity)
	c.Annotate(c.AzureMachine, "restore-from", snapshot)
	c.awaitStage("WaitForRestore")
	c.awaitCompletedAgain()
	c.assertNothingWasLost()
	c.assertOpen()
	assert.Contains(t, c.named("snapshots"), "my-own")
}
