package stock_test

import (
	"errors"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
)

// classy is the manual's example of a class.
type classy struct {
	*world.World
	class, manifest string
	cluster         *clusterv1.Cluster
}

func newClassy(t *testing.T, options ...func(*world.World)) classy {
	scenario.Long(t)
	text, err := os.ReadFile("../../docs/examples/clusterclass.yaml")
	require.NoError(t, err)
	last := strings.LastIndex(string(text), "---\n")
	return classy{
		World: world.New(t, append(options, outsideTemplatesRanges, world.WithWebhooks)...),
		class: string(text[:last]), manifest: string(text[last:]), cluster: &clusterv1.Cluster{ObjectMeta: named("demo")},
	}
}

func (c classy) kubectl(stdin string, args ...string) string {
	c.T.Helper()
	out, err := c.Kubectl(stdin, args...)
	require.NoError(c.T, err, out)
	return out
}

func (c classy) apply(manifests string) { c.kubectl(manifests, "apply", "--server-side", "-f", "-") }

// made names the objects that a topology has made, and its Cluster.
func (c classy) made() string {
	return c.kubectl("", "get", "cluster-api", "-l", clusterv1.ClusterTopologyOwnedLabel, "-o", "name")
}

func TestAShardsClusterOfAClassIsProtectedOrphanedAndFoundAgain(t *testing.T) {
	scenario.Long(t)
	var templateRequests atomic.Int32
	c := newClassy(t, world.AsShard("a"), func(w *world.World) {
		w.Intercept = func(call world.Call) (*http.Response, error) {
			if strings.Contains(call.URL.Path+"/", "/azureclustertemplates/") {
				templateRequests.Add(1)
			}
			return call.Next.RoundTrip(call.Request)
		}
	})
	manifest := strings.Replace(c.manifest, "  annotations:\n", "  labels: {cluster.x-k8s.io/watch-filter: a}\n  annotations:\n    azure-operator.dev/deletion-policy: protect\n", 1)
	c.apply(manifest)
	c.AwaitCondition(c.cluster, "Ready", "WaitingForClusterClass")
	assert.Zero(t, templateRequests.Load(), "nothing of a class is watched until there is one")
	c.apply(c.class)
	c.Run("wait", "demo")
	nodes := c.NodeUIDs("demo")
	require.Len(t, nodes, 3)
	check := &clusterv1.MachineHealthCheck{ObjectMeta: named("demo-workers")}
	c.Await(func() error {
		return errors.Join(c.Refresh(check), world.Unless(len(check.Status.Targets) == 1, "the health check to select its worker"))
	})
	c.AwaitReads(2, "/resourceGroups/demo")
	requests := templateRequests.Load()
	c.AwaitReads(3, "/resourceGroups/demo")
	assert.Equal(t, requests, templateRequests.Load(), "a settled topology is not read again")

	t.Log("an edit of what the class has made is undone")
	deployment := &clusterv1.MachineDeployment{ObjectMeta: named("demo-workers")}
	c.Edit(check, func() { check.Spec.Checks.UnhealthyNodeConditions[0].TimeoutSeconds = new(int32(900)) })
	c.Await(func() error {
		return errors.Join(c.Refresh(check), world.Unless(*check.Spec.Checks.UnhealthyNodeConditions[0].TimeoutSeconds == 300, "the class's timeout"))
	})

	t.Log("a protected cluster keeps workers that leave its topology")
	c.apply(strings.Replace(manifest, "      machineDeployments:\n        - {name: workers, class: general, replicas: 1}\n", "", 1))
	assert.Contains(t, c.AwaitStalled(c.cluster, "DeletionProtected"), "MachineDeployment demo-workers")
	require.NoError(t, c.Refresh(deployment))
	assert.Nil(t, deployment.DeletionTimestamp)

	t.Log("orphaned, and applied again")
	c.apply(strings.Replace(manifest, "protect", "orphan", 1))
	c.AwaitReady(c.cluster)
	c.Delete(c.cluster)
	c.AwaitGone(c.cluster, deployment, &infrav1.AzureCluster{ObjectMeta: named("demo")}, &infrav1.AzureMachine{ObjectMeta: named("demo-master-0")},
		&expv1.AzureMachinePool{ObjectMeta: named("demo-batch")})
	c.apply(strings.Replace(manifest, "protect", "delete", 1))
	c.Run("wait", "demo")
	assert.Equal(t, nodes, c.NodeUIDs("demo"))

	c.Delete(c.cluster)
	c.AwaitGone(c.cluster)
	c.AssertNothingIsLeft()
	assert.Empty(t, c.made())
}

func TestATopologyLeavesOthersObjectsAlone(t *testing.T) {
	c := newClassy(t)
	theirs := &infrav1.AzureCluster{ObjectMeta: named("demo")}
	c.kubectl("{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureCluster, metadata: {name: demo}, spec: {location: northeurope}}", "create", "-f", "-")
	c.apply(c.class + c.manifest)
	assert.Contains(t, c.AwaitStalled(c.cluster, "NameInUse"), "the AzureCluster demo exists")
	c.Delete(c.cluster)
	c.AwaitGone(c.cluster)
	require.NoError(t, c.Refresh(theirs))
	assert.Equal(t, "northeurope", theirs.Spec.Location)
	assert.Empty(t, c.AzureWrites())
}

func TestAClassesIPv4RangesAreKeptBesideAllocatedIPv6Ones(t *testing.T) {
	scenario.Long(t)
	const network = `{vnet: {cidrBlocks: [10.201.0.0/20]}, subnets: [{name: masters, role: control-plane, cidrBlocks: [10.201.0.0/24],
        securityGroup: {securityRules: [{name: ssh, description: SSH, protocol: Tcp, direction: Inbound, priority: 2200, source: 10.0.0.0/8, sourcePorts: "*", destination: "*", destinationPorts: "22"}]}}]}`
	c := newClassy(t)
	c.apply(strings.Replace(c.class, "      location: westeurope\n", "      location: westeurope\n      networkSpec: "+network+"\n", 1))
	c.apply(c.manifest + "  clusterNetwork: {pods: {cidrBlocks: [192.168.0.0/16, 'fd00:1::/56']}, services: {cidrBlocks: [10.96.0.0/12, 'fd00:2::/108']}}\n")
	infra := &infrav1.AzureCluster{ObjectMeta: named("demo")}
	c.AwaitReady(c.cluster, infra)
	generation := infra.Generation
	c.AwaitReads(2, "/resourceGroups/demo")
	require.NoError(t, c.Refresh(infra))
	assert.Equal(t, generation, infra.Generation)
	assert.Len(t, infra.Spec.NetworkSpec.Vnet.CIDRBlocks, 2)
}
