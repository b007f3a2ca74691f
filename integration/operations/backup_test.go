package operations_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/azuresim"
)

const day = 24 * time.Hour

func TestAClusterIsBackedUpDailyAndKeepsItsNewestGoodBackups(t *testing.T) {
	c := newCluster(t)
	world.SetAnnotation(c.Cluster, "backup-keep", "2")
	c.AzureCluster.Spec.AdditionalTags = map[string]string{"team": "shop"}
	c.create()
	c.AwaitCondition(c.Cluster, "BackedUp", "BackupScheduled")
	own := &v1alpha1.EtcdBackup{ObjectMeta: metav1.ObjectMeta{Name: "mine"}, Spec: v1alpha1.EtcdBackupSpec{ClusterName: "demo"}}
	c.Create(own)
	c.AwaitReady(own)
	snapshot := world.Get[armcompute.Snapshot](c.World, own.Status.SnapshotID)
	assert.True(t, *snapshot.Properties.Incremental)
	assert.Equal(t, c.Compute("demo", "disks/demo-master-0_etcddisk"), *snapshot.Properties.CreationData.SourceResourceID)
	assert.Equal(t, []string{"shop", "v1.36.3"}, []string{*snapshot.Tags["team"], own.Status.Version})
	c.AwaitCondition(c.Cluster, "BackedUp", "BackedUp")

	// Three days without the operator make one backup.
	c.skip(3 * day)
	first := c.awaitBackups("demo-scheduled-", "mine")[0]
	c.skip(day)
	c.awaitBackups("demo-scheduled-", "demo-scheduled-", "mine")
	c.skip(day)
	c.AwaitGone(&first)
	good := c.awaitBackups("demo-scheduled-", "demo-scheduled-", "mine")
	assert.Len(t, c.named("snapshots"), 3)
	assert.Contains(t, c.AwaitCondition(c.Cluster, "BackedUp", "BackedUp"), good[1].Name)
	assert.Contains(t, c.Run("status", "demo"), "backed up 20")

	// Failures push no good backup out.
	c.Sim.Inject(azuresim.Fault{Method: http.MethodPut, PathContains: c.Compute("demo", "snapshots/"), Count: 1000, Status: http.StatusForbidden, Code: "RequestDisallowedByPolicy"})
	for range 3 {
		before := c.Backups()
		c.skip(day)
		c.Await(func() error {
			now := c.Backups()
			return world.Unless(now[len(now)-2].Name > before[len(before)-2].Name, "no backup is due")
		})
		c.AwaitCondition(c.Cluster, "BackedUp", "BackupFailed")
	}
	c.AwaitReady(&good[0], &good[1], own, c.Cluster)
	assert.Len(t, c.named("snapshots"), 3)
	assert.Contains(t, c.Run("status", "demo"), "warning: the EtcdBackup")

	c.Remove(own.Status.SnapshotID)
	c.AwaitStalled(own, "SnapshotNotFound")
	c.delete()
	c.AssertNothingIsLeft()
}

func TestARunningClusterIsRestoredAndThatIsUndone(t *testing.T) {
	scenario.Long(t)
	c := newCluster(t, world.WithWebhooks)
	c.MachinePool.Spec.Replicas = new(int32(1))
	c.create()
	c.WriteData("demo", "early")
	assert.Contains(t, c.Run("backup", "demo", "--name", "Good"), "restore demo")
	c.Edit(c.MachinePool, func() { c.MachinePool.Spec.Replicas = new(int32(2)) })
	c.Run("wait", "demo")
	c.WriteData("demo", "late")
	require.NoError(t, c.Workload("demo").Delete(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "early"}}))

	writes := c.AzureWrites()
	assert.Contains(t, c.refused("restore", "demo", "--from", "god", "--yes"), "such as its newest, good")
	assert.Contains(t, c.refused("restore", "demo", "--from", "good"), "give --yes")
	assert.Contains(t, c.annotationRefused("azuremachine/demo-master-0", "restore-from=demo-scheduled-20270101-0317"), "such as good")
	assert.Contains(t, c.annotationRefused("azuremachine/demo-master-0", "restore-from=my backup"), "such as demo-before-upgrade")
	assert.Equal(t, writes, c.AzureWrites())

	out := c.Run("restore", "demo", "--from", "good", "--yes")
	assert.Equal(t, []string{"early"}, c.Data("demo"))
	assert.Len(t, c.nodes(), 3, "the worker that the backup does not know is back")
	undo := c.awaitBackups("demo-before-restore-", "good")[0].Name
	assert.Contains(t, out, "--from "+undo)

	c.Run("restore", "demo", "--from", undo, "--yes")
	assert.Equal(t, []string{"late"}, c.Data("demo"))
	c.delete()
	c.AssertNothingIsLeft()
}

func TestADeletedClusterIsMadeAgainFromItsBackupGroup(t *testing.T) {
	scenario.Long(t)
	c := newCluster(t, world.WithWebhooks)
	c.create()
	assert.Contains(t, c.annotationRefused("cluster/demo", "backup-group=DEMO"), "the cluster's own group")
	for annotation, example := range map[string]string{
		"backup-schedule=daily": `"30 3 * * *"`, "backup-keep=0": `"7"`, "hibernation-window=0 20 * * * 12": `"0 2 * * SAT 4h`,
		"hibernate=yes": "true", "rotate-after=tomorrow": "2027-03-01T06:00:00Z",
	} {
		assert.Contains(t, c.annotationRefused("cluster/demo", annotation), example)
	}
	c.Run("backup", "demo", "--name", "inside")
	c.Annotate(c.Cluster, "backup-group", "kept")
	c.WriteData("demo", "precious")
	c.Run("backup", "demo", "--name", "outside")
	kubeconfig := c.Secret("demo-kubeconfig").Data["value"]

	c.delete()
	backup := &c.awaitBackups("outside")[0]
	assert.ElementsMatch(t, []string{c.Group("kept"), backup.Status.SnapshotID}, c.Resources())

	c.Manifests = c.Example("demo")
	c.Create(c.All()...)
	assert.Contains(t, c.AwaitStalled(c.AzureMachine, "EtcdDataLost"), "azure-operator restore")
	c.Run("restore", "demo", "--from", "outside", "--yes")
	assert.Equal(t, []string{"precious"}, c.Data("demo"))
	assert.Len(t, c.nodes(), 3)
	assert.NoError(t, c.ListNodesWith("demo", kubeconfig))

	c.Delete(backup)
	c.AwaitGone(backup)
	c.delete()
	c.Remove(c.Group("kept"))
	c.AssertNothingIsLeft()
}
