//go:build cloudprovider

// Package cloudprovider_test runs Azure's real cloud controller manager beside the operator.
package cloudprovider_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
)

// name is that of each test's cluster and resource group.
const name = "demo"

func TestMain(m *testing.M) { world.Main(m) }

// cluster has one master, and a group of workers of each kind. The pool of its Manifests is the Uniform one.
type cluster struct {
	*world.World
	world.Manifests
	flexiblePool *clusterv1.MachinePool
	flexible     *expv1.AzureMachinePool
	deployment   *clusterv1.MachineDeployment
	template     *infrav1.AzureMachineTemplate

	api      client.Client
	provider *provider
}

// workerCount is that of all groups: two Uniform instances, and one VM in each of the others.
const workerCount = 4

// newCluster returns a cluster that is yet to be created.
func newCluster(t *testing.T) *cluster {
	w := world.New(t)
	c := &cluster{World: w, Manifests: w.Example(name)}
	c.flexiblePool, c.flexible = c.Pool("demo-flexible")
	c.flexiblePool.Spec.Replicas, c.flexible.Spec.OrchestrationMode = new(int32(1)), infrav1.FlexibleOrchestrationMode
	c.deployment, c.template = c.Deployment("demo-deployment", 1)
	return c
}

func (c *cluster) objects() []client.Object {
	return append(c.All(), c.flexiblePool, c.flexible, c.deployment)
}

func (c *cluster) create() {
	c.Create(append(c.objects(), c.template)...)
	c.awaitReady()
	c.api = c.Workload(name)
	c.provider = startProvider(c.World, c.api)
}

func (c *cluster) awaitReady() {
	c.T.Helper()
	c.AwaitReady(c.AzureCluster, c.AzureMachine, c.AzureMachinePool, c.flexible, c.deployment, c.Cluster)
}

// await is Await, but fails as soon as the cloud provider has met something that it cannot get past.
func (c *cluster) await(check func() error) {
	c.T.Helper()
	c.Await(func() error {
		require.NoError(c.T, c.provider.failure())
		return check()
	})
}

func (c *cluster) workers() []corev1.Node {
	var nodes corev1.NodeList
	require.NoError(c.T, c.api.List(c.T.Context(), &nodes))
	return slices.DeleteFunc(nodes.Items, func(n corev1.Node) bool { return n.Name == c.AzureMachine.Name })
}

// workerIDs returns the resource IDs of the workers' VMs and instances, sorted and in lower case.
func (c *cluster) workerIDs() (ids []string) {
	for _, node := range c.workers() {
		ids = append(ids, strings.ToLower(strings.TrimPrefix(node.Spec.ProviderID, "azure://")))
	}
	slices.Sort(ids)
	return ids
}
