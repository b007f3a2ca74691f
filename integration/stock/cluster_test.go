package stock_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
)

func TestTheMachinePoolTemplateFromItsFileToNothing(t *testing.T) {
	c := newCluster(t)
	identity := c.makeIdentity()
	before := c.Resources()
	c.Create(c.documents()...)

	c.waitsForTheUsersAddOns()
	c.isAsUpstreamWouldHaveIt(identity)
	c.outlivesItsControlPlaneAndTemplate()
	c.labelsTheMasterInPlace()
	c.rollsTheMasterOnRequest()
	c.rollsThePoolForASecret()
	c.upgradesInOneRoll()
	c.Edit(c.pool, func() { c.pool.Spec.Template.Spec.Version = "v1.37.2" })
	c.awaitWorker("v1.37.2", "again")
	c.AwaitReady(c.cluster)
	c.beginsToGrowWithTheNewSettings()

	c.Delete(c.documents()...)
	c.AwaitGone(c.all()...)
	assert.ElementsMatch(t, before, c.Resources())
	var secrets corev1.SecretList
	require.NoError(t, c.Kube.List(t.Context(), &secrets))
	require.Len(t, secrets.Items, 1)
	assert.Equal(t, "motd", secrets.Items[0].Name, "the user's own stays")
}

func (c *cluster) awaitMessage(obj client.Object, part string) {
	c.T.Helper()
	c.Await(func() error {
		_ = c.Refresh(obj)
		message := world.Condition(obj, "Ready").Message
		return world.Unless(strings.Contains(message, part), "%T says %q", obj, message)
	})
}

func (c *cluster) waitsForTheUsersAddOns() {
	c.AwaitCondition(c.cluster, "ControlPlaneAvailable", "ControlPlaneAvailable")
	c.AwaitCondition(c.controlPlane, "Available", "Available")
	c.awaitMessage(c.controlPlane, "demo-master-0 waits for Azure's cloud provider and a pod network: with a KubeadmControlPlane the add-ons are yours")
	var installed appsv1.DaemonSetList
	require.NoError(c.T, c.Workload("demo").List(c.T.Context(), &installed))
	require.Len(c.T, installed.Items, 1, "kube-proxy alone")

	c.install(cloudProvider()...)
	c.awaitMessage(c.cluster, "demo-master-0 waits for a pod network")
	assert.Equal(c.T, "NotAvailable", world.Condition(c.cluster, "Available").Reason)
	c.install(calico())
	c.AwaitCondition(c.cluster, "Available", "Available")
	c.AwaitReady(c.cluster, c.controlPlane, c.masters, c.infra, c.poolInfra)
}

func (c *cluster) isAsUpstreamWouldHaveIt(identity string) {
	t, status := c.T, c.controlPlane.Status
	assert.True(t, metav1.IsControlledBy(c.masters, c.controlPlane))
	assert.Equal(t, "demo-control-plane", c.cluster.Spec.ControlPlaneRef.Name)
	assert.Equal(t, []int32{1, 1, 1, 1}, []int32{*status.Replicas, *status.ReadyReplicas, *status.AvailableReplicas, *status.UpToDateReplicas})
	assert.Equal(t, "v1.36.3", status.Version)
	assert.Equal(t, "cluster.x-k8s.io/cluster-name=demo,cluster.x-k8s.io/control-plane", status.Selector)
	assert.True(t, *status.Initialization.ControlPlaneInitialized)
	assert.Equal(t, c.controlPlane.Generation, status.ObservedGeneration)

	subnets := c.infra.Spec.NetworkSpec.Subnets
	require.Len(t, subnets, 2, "the pool is in node-subnet")
	assert.NotEmpty(t, subnets[1].CIDRBlocks)
	assert.Contains(t, c.Sim.Console(c.master("demo-master-0")), "boot: finished")

	config := string(c.Secret("demo-control-plane-azure-json").Data["control-plane-azure.json"])
	assert.Contains(t, config, identity)
	assert.Contains(t, config, `"subnetName": "node-subnet"`)
	assert.NotContains(t, config, c.Sim.Operator().ClientID)
	assert.Contains(t, string(c.Secret("demo-mp-0-azure-json").Data["worker-node-azure.json"]), `"useManagedIdentityExtension": false`)
}

func (c *cluster) outlivesItsControlPlaneAndTemplate() {
	writes, masters := c.AzureWrites(), c.masters.UID
	c.Delete(c.template, c.config)
	c.AwaitStalled(c.controlPlane, "WaitingForAzureMachineTemplate")
	c.AwaitStalled(c.poolInfra, "WaitingForKubeadmConfig")
	c.Delete(c.controlPlane)
	c.AwaitStalled(c.controlPlane, "DeletionRefused")
	c.Edit(c.controlPlane, func() { c.controlPlane.Finalizers = nil })
	c.AwaitStalled(c.masters, "WaitingForKubeadmControlPlane")

	c.Create(c.documents("KubeadmControlPlane", "AzureMachineTemplate", "KubeadmConfig")...)
	c.AwaitReady(c.controlPlane, c.masters, c.poolInfra, c.cluster)
	assert.Equal(c.T, masters, c.masters.UID)
	assert.True(c.T, metav1.IsControlledBy(c.masters, c.controlPlane))
	assert.Equal(c.T, writes, c.AzureWrites())

	c.AwaitReads(1, "/virtualMachines/demo-master-0")
	kube := c.KubeWrites()
	c.AwaitReads(2, "/virtualMachines/demo-master-0")
	assert.Equal(c.T, kube, c.KubeWrites(), "nothing is written while idle")
}

// awaitWorker waits until the pool is one node of the version, which greeted with the word when it booted.
func (c *cluster) awaitWorker(version, word string) {
	c.T.Helper()
	c.Await(func() error {
		workers := slices.DeleteFunc(c.Nodes("demo"), func(n corev1.Node) bool { return !strings.HasPrefix(n.Name, "demo-mp-0") })
		if len(workers) != 1 || workers[0].Status.NodeInfo.KubeletVersion != version {
			return world.Unless(false, "%d workers, not one of %s", len(workers), version)
		}
		console := c.Sim.Console(strings.TrimPrefix(workers[0].Spec.ProviderID, "azure://"))
		return world.Unless(strings.Contains(console, word+" {{ text }} from "+workers[0].Name), "its console is\n%s", console)
	})
}

func (c *cluster) rollsThePoolForASecret() {
	c.Edit(c.config, func() {
		c.config.Spec.Files = append(c.config.Spec.Files, bootstrapv1.File{
			Path: "/etc/motd", ContentFrom: bootstrapv1.FileSource{Secret: bootstrapv1.SecretFileSource{Name: "motd", Key: "text"}},
		})
		c.config.Spec.PostKubeadmCommands = []string{`echo "$(cat /etc/motd) from {{ ds.meta_data["local_hostname"] }}"`}
	})
	assert.Contains(c.T, c.AwaitCondition(c.poolInfra, "Ready", "WaitingForSecret"), "motd")
	motd := &corev1.Secret{ObjectMeta: named("motd"), Data: map[string][]byte{"text": []byte("hello {{ text }}")}}
	c.Create(motd)
	c.awaitWorker("v1.36.3", "hello")
	c.Edit(motd, func() { motd.Data["text"] = []byte("again {{ text }}") })
	c.awaitWorker("v1.36.3", "again")
}

func (c *cluster) upgradesInOneRoll() {
	require.NoError(c.T, c.Refresh(c.template))
	larger := c.template.DeepCopy()
	larger.ObjectMeta, larger.Spec.Template.Spec.VMSize = named("larger"), "Standard_D4s_v5"
	c.Create(larger)
	c.Edit(c.controlPlane, func() {
		spec := &c.controlPlane.Spec
		spec.Version, spec.MachineTemplate.Spec.InfrastructureRef.Name = "v1.37.2", "larger"
		scheduler := &spec.KubeadmConfigSpec.ClusterConfiguration.Scheduler
		scheduler.ExtraArgs = []bootstrapv1.Arg{{Name: "profiling", Value: new("false")}}
	})
	c.AwaitReady(c.controlPlane)
	assert.Equal(c.T, "v1.37.2", c.controlPlane.Status.Version)
	assert.Equal(c.T, 1, c.count("DELETE", "/virtualMachines/demo-master-1"))
	assert.Equal(c.T, 2, c.count("DELETE", "/virtualMachines/demo-master-0"), "for rollout.after, and the master with etcd's patch release")
	vm := world.Get[armcompute.VirtualMachine](c.World, c.master("demo-master-1"))
	assert.EqualValues(c.T, "Standard_D4s_v5", *vm.Properties.HardwareProfile.VMSize)
}

// This ends once the second master is made. The masters' own suite goes on from there.
func (c *cluster) beginsToGrowWithTheNewSettings() {
	out, err := c.Kubectl("", "scale", "kubeadmcontrolplane/demo-control-plane", "--replicas=2")
	require.Error(c.T, err)
	assert.Contains(c.T, out, "set 1, 3 or 5")

	workload, settings := c.Workload("demo"), &corev1.ConfigMap{}
	hasNewSettings := func() error {
		err := workload.Get(c.T.Context(), client.ObjectKey{Namespace: metav1.NamespaceSystem, Name: "kubeadm-config"}, settings)
		return cmp.Or(err, world.Unless(strings.Contains(settings.Data["ClusterConfiguration"], "profiling"), "masters would join with the old settings"))
	}
	require.NoError(c.T, hasNewSettings(), "the roll has ended")
	// The joining master, which has no API server of its own yet, must bring them back.
	settings.Data["ClusterConfiguration"] = strings.ReplaceAll(settings.Data["ClusterConfiguration"], "profiling", "leader-elect")
	require.NoError(c.T, workload.Update(c.T.Context(), settings))
	out, err = c.Kubectl("", "scale", "kubeadmcontrolplane/demo-control-plane", "--replicas=3")
	require.NoError(c.T, err, out)
	c.Await(hasNewSettings)
	c.Await(func() error {
		err := c.Refresh(c.controlPlane)
		return cmp.Or(err, world.Unless(*c.controlPlane.Status.Replicas >= 2, "it counts %d masters", *c.controlPlane.Status.Replicas))
	})
	require.NoError(c.T, c.Refresh(c.masters))
	assert.Equal(c.T, "3", c.masters.Annotations["azure-operator.dev/replicas"])
	assert.Equal(c.T, 1, c.count("DELETE", "/virtualMachines/demo-master-1"), "no master is replaced for it")
}
