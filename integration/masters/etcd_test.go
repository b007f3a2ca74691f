package masters_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
)

// awaitEtcd waits until the masters, in their order, run these tags of etcd's image.
func (c *cluster) awaitEtcd(tags string) {
	c.T.Helper()
	c.Await(func() error {
		var pods corev1.PodList
		if err := c.Workload("demo").List(c.T.Context(), &pods, client.MatchingLabels{"component": "etcd"}); err != nil {
			return err
		}
		var running []string
		for _, pod := range pods.Items {
			running = append(running, strings.TrimPrefix(pod.Spec.Containers[0].Image, "registry.k8s.io/etcd:"))
		}
		return world.Unless(strings.Join(running, " ") == tags, "etcd runs %s", running)
	})
}

func TestOneOfThreeMembersGoesBackToAnOlderEtcdByJoiningAgain(t *testing.T) {
	scenario.Long(t)
	c := newCluster(t)
	ask := func(version string, image *infrav1.Image) {
		c.Edit(c.AzureMachine, func() {
			world.SetAnnotation(c.AzureMachine, "kubernetes-version", version)
			c.AzureMachine.Spec.Image = image
		})
	}
	world.SetAnnotation(c.AzureMachine, "kubernetes-version", "v1.33.5")
	world.SetAnnotation(c.AzureMachine, "replicas", "3")
	world.SetAnnotation(c.AzureMachine, "max-surge", "0")
	c.create()
	c.awaitMachines("demo-master-0", "demo-master-1", "demo-master-2")
	c.awaitStage("DeploymentCompleted")

	// The image holds no Kubernetes, so the first new master never joins.
	stop, patched := c.KeepWriting("demo"), c.StopAfterWrite("patch etcd demo-master-0")
	ask("v1.34.3", noKubernetes)
	c.Await(func() error { return world.Unless(patched(), "the first master's etcd is not patched") })
	c.Stop()
	// This is what a patch leaves that is killed half-way.
	c.Post(c.Compute("demo", "virtualMachines/demo-master-1/runCommand"), `{"commandId": "RunShellScript", "script": ["systemctl stop kubelet"]}`)
	c.awaitSilent("demo-master-1")
	c.Start()
	c.awaitEtcd("3.5.26-0 3.5.26-0 3.5.26-0") // This comes first, since the old master's pod goes with its Node.
	c.awaitRecord("upgraded")

	c.RestartAfterWrites(`"etcd":`)
	ask("v1.33.5", nil)
	c.awaitEtcd("3.5.21-0 3.5.26-0 3.5.26-0")
	c.awaitStage("DeploymentCompleted")
	c.written = stop().Acknowledged
	c.assertNothingWasLost()
	c.assertOrder("PUT "+c.named("snapshots")[1], "DELETE /demo-master-0", "DELETE /demo-master-0_etcddisk", "PUT /deployments/demo-masters")
	assert.NotContains(t, strings.Join(c.AzureWrites(), "\n"), "DELETE "+c.Compute("demo", "virtualMachines/demo-master-1"))
}
