package adoption_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	clusterv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/capz"
	"github.com/azure-operator/azure-operator/integration/internal/world"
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

func TestASuccessorJoinsUpstreamsRealEtcd(t *testing.T) {
	world.Long(t)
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

func TestAnAdoptionSurvivesACrashAfterEachWrite(t *testing.T) {
	var crashes atomic.Int32
	c := build(newWorld(t, func(w *world.World) {
		w.Intercept = func(call world.Call) (*http.Response, error) {
			resp, err := call.Next.RoundTrip(call.Request)
			if call.Method == http.MethodDelete || (call.Target == world.Azure && call.Method == http.MethodPatch) {
				crashes.Add(1)
				call.Die()
			}
			return resp, err
		}
	}), capz.Options{Masters: 3, Workers: 1, PoolWorkers: 1})
	azure, nodes := c.snapshot(), c.nodes()
	c.RestartAfterWrites(`"adoption"`)
	c.followUpTo(stepAdopt, "azure-operator wait")
	c.AwaitReady(c.masters, c.deployment, c.pool, c.cluster)
	assert.Equal(t, azure, c.snapshot())
	assert.Equal(t, nodes, c.nodes())
	assert.Greater(t, int(crashes.Load()), len(azure)-len(c.others), "one for each resource, and for each of upstream's objects")
}

func TestAnAdoptedClusterOutlivesItsRecords(t *testing.T) {
	c := newCluster(t, capz.Options{Workers: 1, PoolWorkers: 1})
	c.follow(stepAdopt)
	azure := c.snapshot()
	c.Annotate(c.cluster, "deletion-policy", "orphan")
	c.Delete(c.cluster)
	c.AwaitGone(c.cluster, c.infra, c.masters, c.deployment, c.pool, c.controlPlane)
	c.DeleteState(c.infra)

	// As from Git, which has no Machines, and no annotation.
	for _, obj := range c.upstream.Objects {
		if slices.Contains([]string{"Cluster", "AzureCluster", "KubeadmControlPlane", "MachineDeployment", "MachinePool", "AzureMachinePool"}, obj.GetKind()) {
			obj = &unstructured.Unstructured{Object: map[string]any{
				"apiVersion": obj.GetAPIVersion(), "kind": obj.GetKind(), "metadata": map[string]any{"name": obj.GetName()}, "spec": obj.Object["spec"],
			}}
			unstructured.RemoveNestedField(obj.Object, "spec", "paused")
			c.Create(obj)
		}
	}
	c.wait()
	assert.Equal(t, azure, c.snapshot())

	// As from a backup that lacks the Secrets of the records.
	vms := c.vms()
	c.Stop()
	for _, obj := range []client.Object{c.infra, c.masters, c.deployment} {
		require.NoError(t, c.Refresh(obj))
		c.DeleteState(obj)
	}
	c.Clock.Skip(11 * time.Minute)
	c.Start()
	c.Await(func() error {
		return cmp.Or(c.Refresh(c.infra), world.Unless(c.infra.Annotations["azure-operator.dev/adoption"] == "Changed", "the network has not changed"))
	})
	c.wait()
	assert.Equal(t, vms, c.vms())
	c.delete()
}
