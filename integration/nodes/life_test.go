//go:build nodes

package nodes_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	"github.com/azure-operator/azure-operator/integration/internal/world"
)

func TestThreeMastersAndAWorkerFromCreationToDeletion(t *testing.T) {
	c := newCluster(t)
	host := hostSysctls(t)
	c.step("create", c.create)
	c.step("upgrade", c.upgrade)
	c.step("repair", c.repair)
	c.step("restore", c.restore)
	c.step("stay confined", func() {
		c.assertConfined()
		assert.Equal(c.T, host, hostSysctls(c.T))
	})
	c.step("delete", c.delete)
}

func (c *cluster) create() {
	c.controlPlane.Spec.Replicas = new(int32(3))
	// With settings of the user's, a master uploads them before it joins.
	c.controlPlane.Spec.KubeadmConfigSpec.ClusterConfiguration.APIServer.ExtraArgs = []bootstrapv1.Arg{{Name: "event-ttl", Value: new("2h")}}
	c.workerConfig.Spec.Template.Spec.PreKubeadmCommands = []string{
		"swapoff -a && modprobe br_netfilter || exit 1",
		`echo 'booting {{ ds.meta_data["local_hostname"] }} in {{ v1.region }}, {{ not a name }}'`,
	}
	c.Create(c.manifests()...)
	c.AwaitReady(&c.cluster)
	for _, node := range c.awaitNodes(4, c.controlPlane.Spec.Version) {
		if node.Labels["example.com/tier"] == "general" {
			assert.Contains(c.T, c.Sim.Console(c.vm(node.Name)), "booting "+node.Name+" in westeurope, {{ not a name }}")
		} else {
			assert.Contains(c.T, node.Name, "master")
		}
	}
	c.awaitKubectl("service/web", "apply", "-f", "testdata/pods.yaml")
	c.awaitPods()
	c.write()
}

func (c *cluster) upgrade() {
	worker := c.Machines(c.workers.Spec.Selector.MatchLabels)[0].Name
	c.Edit(&c.controlPlane, func() { c.controlPlane.Spec.Version = newest })
	c.Edit(&c.workers, func() { c.workers.Spec.Template.Spec.Version = newest })
	c.whileWriting(func() {
		for _, successor := range []string{"demo-master-3", "demo-master-0", "demo-master-1"} {
			c.awaitKubectl(newest, "get", "node", successor)
		}
		c.AwaitReady(&c.masters)
	})
	events, err := c.kubectl("get", "events", "--field-selector", "reason=NodeNotReady,involvedObject.kind=Node")
	require.NoError(c.T, err)
	assert.NotContains(c.T, events, worker, "a worker must not notice the masters' rollout")
	c.awaitNodes(4, newest)
	c.awaitKubectl("kube-proxy:"+newest, "get", "daemonset", "-n", "kube-system", "kube-proxy", "-o", "wide")
	c.awaitPods()
	c.assertData()
	c.write()
}

func (c *cluster) repair() {
	// A master that has crashed comes back on its etcd disk.
	c.replaced("demo-master-1", func() {
		c.Sim.Crash(c.vm("demo-master-1"))
		c.awaitKubectl("NotReady", "get", "node", "demo-master-1")
		c.AwaitCondition(&c.masters, "Stage", "WaitForMastersToBecomeReady")
		c.Clock.Skip(16 * time.Minute)
	})
	// One that has lost the disk too joins as a new member.
	c.replaced("demo-master-0", func() { c.lose("demo-master-0") })
	c.awaitPods()
	c.assertData()
	c.write()
}

// replaced waits until the cause has led to a Ready Node of the master's name on another VM.
func (c *cluster) replaced(name string, cause func()) {
	c.T.Helper()
	uuid := func() string {
		nodes := c.awaitNodes(4, newest)
		return nodes[slices.IndexFunc(nodes, func(n corev1.Node) bool { return n.Name == name })].Status.NodeInfo.SystemUUID
	}
	old := uuid()
	cause()
	c.Await(func() error { return world.Unless(uuid() != old, "%s is still on its first VM", name) })
}

// lose deletes masters with their etcd disks, while the operator cannot make them again.
func (c *cluster) lose(names ...string) {
	c.Stop()
	defer c.Start()
	for _, name := range names {
		c.Remove(c.vm(name))
		c.Remove(c.Compute("demo", "disks/"+name+"_etcddisk"))
	}
}

func (c *cluster) restore() {
	snapshot := c.Compute("demo", "snapshots/while-running")
	world.Put(c.World, snapshot, armcompute.Snapshot{Location: new("westeurope"), Properties: &armcompute.SnapshotProperties{
		CreationData: &armcompute.CreationData{
			CreateOption: new(armcompute.DiskCreateOptionCopy), SourceResourceID: new(c.Compute("demo", "disks/demo-master-3_etcddisk")),
		},
	}})
	inSnapshot := c.written
	c.write()
	c.lose("demo-master-0", "demo-master-1", "demo-master-3")
	c.AwaitStalled(&c.masters, "EtcdDataLost")

	c.Annotate(&c.masters, "restore-from", "while-running")
	c.AwaitReady(&c.masters)
	c.awaitNodes(4, newest)
	c.awaitPods()
	c.written = inSnapshot
	c.assertData()
	// The worker's kubelet has run all along, and must see what is new.
	c.awaitKubectl("created", "run", "late", "--image", "localhost/busybox:debian", "--restart", "Never", "--", "echo", "started after the restore")
	c.awaitKubectl("started after the restore", "logs", "late")
	c.Remove(snapshot)
}

func (c *cluster) delete() {
	c.Delete(c.manifests()...)
	c.AwaitGone(c.manifests()...)
	c.AssertNothingIsLeft()
	assert.Empty(c.T, containers(c.T))
}

// The API is private here, so that machines also use private DNS and an internal load balancer.
func TestAFlagThatTheKubeletRejectsIsQuotedInACondition(t *testing.T) {
	c := newCluster(t)
	c.infra.Spec.NetworkSpec.APIServerLB = &infrav1.LoadBalancerSpec{LoadBalancerClassSpec: infrav1.LoadBalancerClassSpec{Type: infrav1.Internal}}
	c.controlPlane.Spec.Version, c.workers.Spec.Template.Spec.Version = newest, newest
	worker := &c.workerConfig.Spec.Template.Spec.JoinConfiguration.NodeRegistration

	c.step("quote the flag", func() {
		worker.KubeletExtraArgs = []bootstrapv1.Arg{{Name: "max-pod", Value: new("50")}}
		c.Create(c.manifests()...)
		c.AwaitReady(&c.masters)
		c.Await(func() error {
			machines := c.Machines(c.workers.Spec.Selector.MatchLabels)
			return world.Unless(len(machines) == 1 && strings.Contains(c.Sim.Console(c.vm(machines[0].Name)), "[kubelet-check]"), "the worker has not started its kubelet")
		})
		c.Clock.Skip(6 * time.Minute)
		c.Await(func() error {
			_ = c.Refresh(&c.workers)
			message := world.Condition(&c.workers, "Ready").Message
			return world.Unless(strings.Contains(message, "unknown flag: --max-pod"), "the workers' message is %q", message)
		})
		c.T.Log(world.Condition(&c.workers, "Ready").Message)
	})
	c.step("correct it", func() {
		c.Edit(&c.workerConfig, func() { worker.KubeletExtraArgs[0].Name = "max-pods" })
		c.awaitNodes(2, newest)
	})
	c.step("restart the master", func() {
		c.write()
		c.Post(c.vm("demo-master-0")+"/restart", "")
		c.assertData()
	})
	c.step("delete", c.delete)
}
