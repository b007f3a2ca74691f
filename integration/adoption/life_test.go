package adoption_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/integration/internal/capz"
	"github.com/azure-operator/azure-operator/integration/internal/world"
)

func TestAnAutoscaledPoolGetsAModelThatCanJoin(t *testing.T) {
	c := newCluster(t, capz.Options{PoolWorkers: 1, Edit: func(m *capz.Manifests) {
		metav1.SetMetaDataAnnotation(&m.MachinePool.ObjectMeta, clusterv1.ReplicasManagedByAnnotation, "cluster-autoscaler")
	}})
	before := c.nodes()
	c.follow(stepAdopt)
	world.Update(c.World, c.Compute("demo", "virtualMachineScaleSets/demo-mp-0"), func(set *armcompute.VirtualMachineScaleSet) { set.SKU.Capacity = new(int64(2)) })
	c.Await(func() error {
		return cmp.Or(c.Refresh(c.pool), world.Unless(ptr.Deref(c.pool.Status.ReadyReplicas, 0) == 2, "the second instance is not Ready"))
	})
	assert.Subset(t, c.nodes(), before)
	require.NoError(t, c.Refresh(c.infra))
	assert.Equal(t, "Unchanged", c.infra.Annotations["azure-operator.dev/adoption"])
	for _, node := range c.Nodes("demo") {
		assert.NotContains(t, fmt.Sprint(node.Spec.Taints), clusterv1.NodeUninitializedTaint.Key, "upstream's bootstrap data sets it, and nobody would remove it")
	}
}

func TestAnAdoptedClusterIsStoppedAndStarted(t *testing.T) {
	c := newCluster(t, capz.Options{Workers: 1, PoolWorkers: 1})
	c.follow(stepAdopt)
	c.WriteData("demo", "precious")
	master := c.upstream.Masters[0]
	id := c.vms()[master]
	c.Run("stop", "demo")
	c.Run("start", "demo")
	assert.Equal(t, id, c.vms()[master])
	assert.Len(t, c.nodes(), 3)
	assert.Equal(t, []string{"precious"}, c.Data("demo"))
}

func TestUpstreamsMachinesAreRepairedScaledAndRestored(t *testing.T) {
	c := newCluster(t, capz.Options{Masters: 3, Workers: 2, PoolWorkers: 1, ServicePrincipal: true})
	c.follow(stepAdopt)
	c.WriteData("demo", "precious")
	vms, master, lost, worker := c.vms(), c.upstream.Masters[0], c.upstream.Masters[1], c.upstream.Workers[0]

	c.Remove(c.upstream.VM(master))
	c.Remove(c.upstream.VM(worker))
	c.Edit(c.pool, func() { c.pool.Spec.Replicas = new(int32(2)) })
	c.Await(func() error { return world.Unless(c.vms()[master] != "", "%s has no VM", master) })
	c.awaitGoneFromAzure(worker)
	c.wait()
	now := c.vms()
	assert.NotEqual(t, vms[master], now[master])
	assert.Contains(t, now, "demo-md-0-000001")
	for _, name := range append(slices.Clone(c.upstream.Masters[1:]), c.upstream.Workers[1]) {
		assert.Equal(t, vms[name], now[name], name)
	}
	assert.Len(t, c.nodes(), 7)

	// etcd must forget a master that is lost with its disk, or no other could join.
	c.Stop()
	c.Remove(c.upstream.VM(lost))
	c.Remove(c.Compute("demo", "disks/"+lost+"_etcddisk"))
	c.Start()
	c.awaitGoneFromAzure(lost)
	c.wait()
	assert.NotContains(t, c.nodes(), lost)

	c.Run("backup", "demo")
	c.WriteData("demo", "later")
	c.Run("restore", "demo", "--from", c.Backups()[0].Name, "--yes")
	assert.Equal(t, []string{"precious"}, c.Data("demo"))
	c.awaitGoneFromAzure("demo-control-plane-")
	c.delete()
}

func TestAMasterIsRepairedInAZoneThatNewOnesAvoid(t *testing.T) {
	c := newCluster(t, capz.Options{})
	c.follow(stepAdopt)
	c.WriteData("demo", "precious")
	master := c.upstream.VM(c.upstream.Masters[0])
	zone := *world.Get[armcompute.VirtualMachine](c.World, master).Zones[0]
	c.Edit(c.infra, func() { c.infra.Spec.FailureDomains = clusterv1beta1.FailureDomains{zone: {ControlPlane: false}} })
	c.Remove(master)
	c.Await(func() error { return world.Unless(c.Exists(master), "the master has no VM") })
	c.wait()
	assert.Equal(t, []string{"precious"}, c.Data("demo"))

	c.createOldObjects()
	out, err := c.shell(c.commands(stepGoBack))
	require.Error(t, err, out)
	require.NoError(t, c.Refresh(c.cluster))
	assert.Nil(t, c.cluster.DeletionTimestamp, "it is too late to go back")
}

func TestAGroupOfUpstreamsWorkersIsScaledInAndDeleted(t *testing.T) {
	c := newCluster(t, capz.Options{Workers: 2})
	c.follow(stepAdopt)
	first, second := c.upstream.Workers[0], c.upstream.Workers[1]
	m := &clusterv1.Machine{ObjectMeta: named(first)}
	c.Edit(m, func() { metav1.SetMetaDataAnnotation(&m.ObjectMeta, clusterv1.DeleteMachineAnnotation, "") })
	c.Edit(c.deployment, func() { c.deployment.Spec.Replicas = new(int32(1)) })
	c.awaitGoneFromAzure(first)
	assert.Len(t, c.containing(second), 3, "its VM, NIC and disk")

	c.Delete(c.deployment)
	c.AwaitGone(c.deployment)
	assert.Empty(t, c.containing(second))
	assert.ElementsMatch(t, c.upstream.Masters, slices.Collect(maps.Keys(c.nodes())))
}

func TestDeletionLeavesWhatUpstreamDidNotMake(t *testing.T) {
	w := newWorld(t)
	location := new("westeurope")
	world.Put(w, w.Group("demo"), armresources.ResourceGroup{Location: location})
	world.Put(w, w.Network("demo", "routeTables/mine"), armnetwork.RouteTable{Location: location})
	c := build(w, capz.Options{Workers: 1})
	c.follow(stepAdopt)

	// A backup tool copies a disk with its tags.
	disk := world.Get[armcompute.Disk](w, w.Compute("demo", "disks/"+c.upstream.Masters[0]+"_etcddisk"))
	copied := w.Compute("demo", "disks/"+c.upstream.Masters[0]+"-copy_etcddisk")
	world.Put(w, copied, armcompute.Disk{Location: location, Tags: disk.Tags, Zones: disk.Zones, SKU: disk.SKU, Properties: &armcompute.DiskProperties{
		CreationData: &armcompute.CreationData{CreateOption: new(armcompute.DiskCreateOptionCopy), SourceResourceID: disk.ID},
	}})
	c.Delete(c.cluster)
	c.AwaitGone(c.cluster)
	assert.ElementsMatch(t, append(c.others, copied), c.Resources())
	assert.Contains(t, c.Secret("demo-ca").Annotations, "azure-operator.dev/kept-for", "the copy cannot be restored without it")
}
