package plan_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
	"github.com/azure-operator/azure-operator/pkg/azuresim"
)

func TestProductionRunsOnFlatcarWhereThereIsNoDefaultImage(t *testing.T) {
	scenario.Long(t)
	p := newPlanner(t)
	m := p.Example("shop")
	problems := p.plan(strings.ReplaceAll(example(t, "cluster.yaml"), "westeurope", "swedencentral")).Problems
	require.NotEmpty(t, problems)
	assert.Contains(t, problems[0].Message, "swedencentral has the default image for no version of Kubernetes: set image.marketplace")

	// A light cluster has one master. The worker is an Arm machine.
	cluster := strings.ReplaceAll(example(t, "production.yaml"), "replicas: 3", "replicas: 1")
	masters, workers, _ := strings.Cut(cluster, "Standard_D8s_v5")
	cluster = masters + "Standard_D2ps_v5" + edit(t, workers, "-amd64, sku: stable-gen2", ", sku: stable")
	p.apply(cluster)
	p.AwaitReady(m.Cluster)
	var architectures []string
	for _, node := range p.Nodes("shop") {
		assert.Equal(t, "v1.36.3", node.Status.NodeInfo.KubeletVersion)
		architectures = append(architectures, node.Labels[corev1.LabelArchStable])
	}
	assert.ElementsMatch(t, []string{"amd64", "arm64"}, architectures)

	upgrade := func(version string) { p.apply(strings.Replace(cluster, "v1.36.3", version, 1)) }
	upgrade("v1.36.25")
	p.awaitMessage(m, "SysextUnavailable", "Flatcar has not published kubernetes-v1.36.25-x86-64.raw")
	upgrade("v1.36.4")
	p.Await(func() error {
		require.NoError(t, p.Refresh(m.AzureMachine))
		running := m.AzureMachine.Annotations["azure-operator.dev/running-version"]
		return world.Unless(running == "v1.36.4", "the masters run %s", running)
	})
}

func TestAWithdrawnImageIsReportedWhileAllIsWell(t *testing.T) {
	scenario.Long(t)
	const image = "/CommunityGalleries/ClusterAPI-f72ceb4f-5159-4c26-a0fe-2ea738f0d019/Images/capi-ubun2-2404/Versions/1.36.3"
	p := newPlanner(t)
	m := p.Example("demo")
	p.Create(m.Cluster, m.AzureCluster, m.AzureMachine)
	p.AwaitReady(m.Cluster, m.AzureMachine)
	assert.Empty(t, world.Condition(m.AzureMachine, "ImageAvailable").Status)

	require.True(t, p.Sim.WithdrawImage(p.Subscription, image))
	azureWrites := p.AzureWrites()
	p.Restart() // It stands for the daily reconcile.
	warning := p.AwaitCondition(m.AzureMachine, "ImageAvailable", "ImageNotFound")
	assert.Contains(t, warning, "westeurope lacks the default image for Kubernetes v1.36.3")
	p.AwaitReady(m.Cluster, m.AzureMachine)
	assert.Regexp(t, `AzureMachine/demo-master-0 +Ready .*`+warning, p.Run("status"))

	imageReads := func() int {
		return len(slices.DeleteFunc(p.Requests(), func(r azuresim.Request) bool { return !strings.HasSuffix(r.Path, image) }))
	}
	p.AwaitReads(1, "/demo-master-0")
	reads, kubeWrites := imageReads(), p.KubeWrites()
	p.AwaitReads(3, "/demo-master-0")
	assert.Equal(t, reads, imageReads())
	assert.Equal(t, kubeWrites, p.KubeWrites())
	assert.Equal(t, azureWrites, p.AzureWrites())

	p.Edit(m.AzureMachine, func() { m.AzureMachine.Annotations["azure-operator.dev/kubernetes-version"] = "v1.36.4" })
	p.Await(func() error {
		require.NoError(t, p.Refresh(m.AzureMachine))
		return world.Unless(world.Condition(m.AzureMachine, "ImageAvailable").Status == "", "the warning is still there")
	})
}
