package stock_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
	"github.com/azure-operator/azure-operator/internal/stocktest"
)

func TestTheClassAndTopologyTemplatesComeUpAreUpgradedAndAreDeleted(t *testing.T) {
	scenario.Long(t)
	const first, second = "v1.36.3", "v1.37.2"
	variables := map[string]string{"CLUSTER_NAME": "demo", "CLUSTER_CLASS_NAME": "standard", "KUBERNETES_VERSION": first}
	c := defaultCluster{fromTemplate(t, "cluster-template-clusterclass.yaml", variables), &clusterv1.MachineDeployment{ObjectMeta: named("demo-md-0")}}
	c.controlPlane.Name = "demo"
	class, before := &clusterv1.ClusterClass{ObjectMeta: named("standard")}, c.Resources()

	t.Log("the Cluster comes before its class")
	c.Create(stocktest.Generate(t, stocktest.Templates(t, "cluster-template-topology.yaml")[0], c.Namespace, variables)[0])
	c.AwaitCondition(c.cluster.cluster, "Ready", "WaitingForClusterClass")
	c.Create(c.documents()...)
	c.AwaitCondition(class, "VariablesReady", "VariablesReady")
	c.AwaitCondition(c.controlPlane, "Available", "Available")
	c.install(append(cloudProvider(), calico())...)
	c.AwaitReady(c.cluster.cluster)
	c.awaitMachines(first, first, first)
	assert.Contains(t, c.onMaster("cat /etc/kubernetes/azure.json"), c.Subscription, "the class's patch names the right Secret")
	c.staysAtRest()

	t.Log("an upgrade")
	since := len(c.AzureWrites())
	c.Edit(c.cluster.cluster, func() { c.cluster.cluster.Spec.Topology.Version = second })
	c.AwaitReady(c.cluster.cluster)
	c.awaitMachines(second, second, second)
	writes := c.AzureWrites()[since:]
	firstWorker := slices.IndexFunc(writes, func(w string) bool { return strings.Contains(w, "/virtualMachines/demo-md-0") })
	assert.Contains(t, writes[:firstWorker], "DELETE "+c.master("demo-master-0"), "the masters come first")

	t.Log("new copies of the templates, which give the same masters and larger workers")
	old, since := c.copies(), len(c.AzureWrites())
	c.Edit(c.template, func() { c.template.Spec.Template.Spec.AdditionalTags = infrav1.Tags{"team": "shop"} })
	workers := &infrav1.AzureMachineTemplate{ObjectMeta: named("demo-md-0")}
	c.Edit(workers, func() { workers.Spec.Template.Spec.VMSize = "Standard_D4s_v5" })
	c.Await(func() error {
		left := slices.DeleteFunc(c.copies(), func(name string) bool { return !slices.Contains(old, name) })
		return world.Unless(len(left) == 0, "%v to be replaced", left)
	})
	c.awaitMachines(second, second, second)
	assert.Len(t, c.copies(), 3)
	vms := c.vms()
	assert.Equal(t, "shop", *vms[0].Tags["team"])
	assert.EqualValues(t, "Standard_D4s_v5", *vms[2].Properties.HardwareProfile.VMSize)
	assert.Len(t, slices.DeleteFunc(c.AzureWrites()[since:], func(w string) bool { return !strings.HasPrefix(w, "DELETE "+c.master("")) }), 2, "each worker is replaced once")

	t.Log("deletion")
	require.ErrorContains(t, c.Kube.Delete(t.Context(), class), "used by Cluster")
	c.Delete(c.cluster.cluster)
	c.Delete(c.documents()...)
	c.AwaitGone(append(c.documents(), c.cluster.cluster, c.infra, c.controlPlane, c.masters, c.deployment)...)
	assert.ElementsMatch(t, before, c.Resources())
	assert.Empty(t, c.copies())
	assert.Empty(t, c.SecretsAndRanges())
	assert.Empty(t, c.MachinesAndSets())
}

// copies names the templates that the topology has made.
func (c *cluster) copies() (names []string) {
	var machines infrav1.AzureMachineTemplateList
	var configs bootstrapv1.KubeadmConfigTemplateList
	require.NoError(c.T, c.Kube.List(c.T.Context(), &machines, client.HasLabels{clusterv1.ClusterTopologyOwnedLabel}))
	require.NoError(c.T, c.Kube.List(c.T.Context(), &configs, client.HasLabels{clusterv1.ClusterTopologyOwnedLabel}))
	for _, template := range machines.Items {
		names = append(names, template.Name)
	}
	for _, template := range configs.Items {
		names = append(names, template.Name)
	}
	return names
}

// staysAtRest restarts the operator. The topology reconciler then compares by dry runs, which store nothing.
func (c *cluster) staysAtRest() {
	c.AwaitReads(2, "/resourceGroups/demo")
	azure, kube := c.AzureWrites(), c.KubeWrites()
	c.Restart()
	c.AwaitReads(3, "/resourceGroups/demo")
	assert.Equal(c.T, azure, c.AzureWrites())
	assert.Empty(c.T, c.KubeWrites()[len(kube):])
}
