package adoption_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"

	"github.com/azure-operator/azure-operator/integration/internal/capz"
	"github.com/azure-operator/azure-operator/integration/internal/world"
)

func TestWithoutTheAnnotationNothingHappens(t *testing.T) {
	c := newCluster(t, capz.Options{Workers: 1, PoolWorkers: 1})
	c.followUpTo(stepAdopt, "adopt=true")
	c.Edit(c.cluster, func() { c.cluster.Spec.Paused = nil })
	assert.Contains(t, c.AwaitStalled(c.infra, "BuiltByUpstream"), "azure-operator.dev/adopt=true")
	c.AwaitCondition(c.controlPlane, "Ready", "WaitingForAzureCluster")
	assert.Empty(t, c.AzureWrites())

	ofOneVM := &infrav1.AzureMachine{ObjectMeta: named(c.upstream.Masters[0])}
	require.NoError(t, c.Refresh(ofOneVM))
	assert.Empty(t, ofOneVM.Status.Conditions)
	assert.Equal(t, []string{infrav1.MachineFinalizer}, ofOneVM.Finalizers)
	assert.Empty(t, c.Secret("demo-ca").OwnerReferences, "the garbage collector would have deleted it")
}

func TestFilesThatUpstreamHasOvertakenAreNotAdopted(t *testing.T) {
	c := newCluster(t, capz.Options{Workers: 1})
	added := c.upstream.AddWorker()
	assert.Contains(t, fmt.Sprint(c.plan().Problems), added+" has no Machine here")
	c.followUpTo(stepAdopt, "azure-operator wait")
	assert.Contains(t, c.AwaitStalled(c.infra, "UpstreamActive"), added+" has no Machine here")

	c.createOldObjects()
	c.follow(stepGoBack)
	c.AwaitGone(c.infra, c.controlPlane, c.deployment)
	assert.Empty(t, c.MachinesAndSets())
	assert.Empty(t, c.AzureWrites())
}

func TestAnUpstreamThatStillRunsHoldsTheMachines(t *testing.T) {
	c := newCluster(t, capz.Options{Workers: 1})
	c.follow(stepAdopt)

	c.upstream.Reapply()
	assert.Contains(t, c.AwaitStalled(c.infra, "UpstreamActive"), "tags were removed")
	c.Edit(c.deployment, func() { c.deployment.Spec.Replicas = new(int32(2)) })
	c.AwaitCondition(c.deployment, "Stalled", "UpstreamActive")
	assert.Len(t, c.vms(), 2)
	c.Await(func() error {
		vnet := world.Get[armnetwork.VirtualNetwork](c.World, c.Network("demo", "virtualNetworks/demo-vnet"))
		return world.Unless(vnet.Tags["azure-operator-name"] != nil, "the VNet lacks the operator's tags")
	})
	c.Clock.Skip(76 * time.Minute)
	c.Restart()
	c.AwaitReady(c.infra, c.deployment)
	assert.Len(t, c.vms(), 3)

	added := c.upstream.AddWorker()
	c.Await(func() error {
		return world.Unless(strings.Contains(c.AwaitCondition(c.infra, "Stalled", "UpstreamActive"), added), "the stall does not name %s", added)
	})
	c.Remove(c.upstream.VM(added))
	c.AwaitReady(c.infra, c.deployment)
}

func TestASpecThatTheMachinesDoNotHaveIsNotAdopted(t *testing.T) {
	c := newCluster(t, capz.Options{Workers: 2, PoolWorkers: 1, Version: "v1.35.4"})
	set := func(kind, name string, value any, path ...string) {
		require.NoError(t, unstructured.SetNestedField(c.upstream.Object(kind, name).Object, value, path...))
	}
	set("KubeadmControlPlane", "demo-control-plane", "v1.36.3", "spec", "version")
	set("MachineDeployment", "demo-md-0", int64(1), "spec", "replicas")
	set("AzureMachinePool", "demo-mp-0", "Standard_D4s_v5", "spec", "template", "vmSize")
	c.writeFolder()
	planned := c.plan()
	assert.Empty(t, planned.Machines)
	for _, problem := range []string{"asks for v1.36.3", "asks for 1 machines, and upstream has made 2", "asks for the vmSize Standard_D4s_v5"} {
		assert.Contains(t, fmt.Sprint(planned.Problems), problem)
	}

	set("AzureMachineTemplate", "demo-md-0", true, "spec", "template", "spec", "allocatePublicIP")
	set("KubeadmControlPlane", "demo-control-plane", int64(3), "spec", "remediation", "maxRetry")
	c.writeFolder()
	out, err := c.shell(c.commands(stepPlan))
	require.Error(t, err)
	assert.Regexp(t, `AzureMachineTemplate_.*allocatePublicIP`, out)
	assert.Regexp(t, `KubeadmControlPlane_.*spec.remediation.maxRetry`, out)
}

func TestAdoptBuildsNoNewCluster(t *testing.T) {
	w := newWorld(t)
	m := w.Example("demo")
	world.SetAnnotation(m.Cluster, "adopt", "true")
	w.Create(m.All()...)
	assert.Contains(t, w.AwaitStalled(m.AzureCluster, "NotAdoptable"), "there is no cluster to adopt")
	assert.Empty(t, w.AzureWrites())
}

func TestTheSecretsOfAnotherClusterAdoptNothing(t *testing.T) {
	c := newCluster(t, capz.Options{})
	other := capz.Build(c.World, capz.Options{Name: "other"})
	c.upstream.Object("Secret", "demo-kubeconfig").Object["data"] = other.Object("Secret", "other-kubeconfig").Object["data"]
	c.writeFolder()
	c.followUpTo(stepAdopt, "azure-operator wait")
	assert.Contains(t, c.AwaitStalled(c.infra, "NotAdoptable"), "does not run on the VMs")
	assert.Empty(t, c.AzureWrites())
}

func TestAMasterThatIsLostBeforeItsTagsIsNotStartedEmpty(t *testing.T) {
	c := newCluster(t, capz.Options{Version: "v1.35.4"})
	require.NoError(t, unstructured.SetNestedField(c.upstream.Object("KubeadmControlPlane", "demo-control-plane").Object, "v1.36.3", "spec", "version"))
	c.writeFolder()
	c.followUpTo(stepAdopt, "azure-operator wait")
	c.AwaitStalled(c.masters, "NotAdoptable")
	c.Remove(c.upstream.VM(c.upstream.Masters[0]))
	c.Restart()
	c.AwaitStalled(c.masters, "EtcdDataLost")
	assert.Empty(t, c.vms())
}

func TestAPoolInARolloutIsNotAdopted(t *testing.T) {
	c := newCluster(t, capz.Options{PoolWorkers: 1})
	world.Update(c.World, c.Compute("demo", "virtualMachineScaleSets/demo-mp-0"), func(set *armcompute.VirtualMachineScaleSet) { set.SKU.Name = new("Standard_D4s_v5") })
	assert.Contains(t, fmt.Sprint(c.plan().Problems), "has another image or size than its model")
}

func TestFilesThatAreAppliedAgainDoNotHoldTheDeletion(t *testing.T) {
	c := newCluster(t, capz.Options{Workers: 1})
	c.follow(stepAdopt)
	out, _ := c.shell("$new create -f moved")
	require.Contains(t, out, "azuremachine.infrastructure.cluster.x-k8s.io/"+c.upstream.Masters[0]+" created")
	c.Delete(c.cluster)
	c.AwaitGone(c.cluster)
	assert.ElementsMatch(t, c.others, c.Resources())
	assert.Empty(t, c.MachinesAndSets())
}
