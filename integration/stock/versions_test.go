package stock_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
)

// Each worker joins with its own kubeadm, which must be able to read what the masters have left in the cluster.
func TestAClusterMadeOnTheOldestVersionReachesTheNewest(t *testing.T) {
	scenario.Long(t)
	c := fromTemplate(t, "cluster-template-machinepool.yaml", map[string]string{"WORKER_MACHINE_COUNT": "1", "KUBERNETES_VERSION": "v1.30.14"})
	c.makeIdentity()
	c.Create(c.documents()...)
	c.AwaitCondition(c.controlPlane, "Available", "Available")
	c.install(append(cloudProvider(), calico())...)
	c.awaitWorkers("v1.30.14")

	c.upgradeMasters("v1.31.14", "v1.32.13", "v1.33.13")
	c.Edit(c.pool, func() { c.pool.Spec.Replicas = new(int32(2)) })
	c.awaitWorkers("v1.30.14", "v1.30.14")
	c.Edit(c.pool, func() { c.pool.Spec.Replicas, c.pool.Spec.Template.Spec.Version = new(int32(1)), "v1.33.13" })
	c.awaitWorkers("v1.33.13")

	c.upgradeMasters("v1.34.9", "v1.35.12", "v1.36.3")
	c.Edit(c.pool, func() { c.pool.Spec.Template.Spec.Version = "v1.36.3" })
	c.awaitWorkers("v1.36.3")

	c.Edit(c.controlPlane, func() {
		metav1.SetMetaDataAnnotation(&c.controlPlane.ObjectMeta, controlplanev1.SkipCoreDNSAnnotation, "")
		c.controlPlane.Spec.KubeadmConfigSpec.ClusterConfiguration.ImageRepository = "mirror.test"
		c.controlPlane.Spec.Version = "v1.37.2"
	})
	c.Edit(c.pool, func() { c.pool.Spec.Template.Spec.Version = "v1.37.2" })
	c.awaitWorkers("v1.37.2")
	c.AwaitKubeletAccess("demo")

	var (
		workload = c.Workload("demo")
		proxy    appsv1.DaemonSet
		dns      appsv1.Deployment
	)
	require.NoError(t, workload.Get(t.Context(), client.ObjectKey{Namespace: metav1.NamespaceSystem, Name: "kube-proxy"}, &proxy))
	require.NoError(t, workload.Get(t.Context(), client.ObjectKey{Namespace: metav1.NamespaceSystem, Name: "coredns"}, &dns))
	assert.Equal(t, "mirror.test/kube-proxy:v1.37.2", proxy.Spec.Template.Spec.Containers[0].Image)
	assert.Equal(t, "registry.k8s.io/coredns/coredns:v1.14.2", dns.Spec.Template.Spec.Containers[0].Image, "that of v1.36")
}

func (c *cluster) upgradeMasters(versions ...string) {
	for _, version := range versions {
		c.Edit(c.controlPlane, func() { c.controlPlane.Spec.Version = version })
		c.Await(func() error {
			err := c.Refresh(c.controlPlane)
			return cmp.Or(err, world.Unless(c.controlPlane.Status.Version == version, "not at %s: %s", version, world.Condition(c.controlPlane, "Ready").Message))
		})
	}
}

func (c *cluster) awaitWorkers(versions ...string) {
	workload := c.Workload("demo")
	c.Await(func() error {
		var nodes corev1.NodeList
		err := workload.List(c.T.Context(), &nodes)
		var running []string
		for _, node := range nodes.Items {
			if !strings.Contains(node.Name, "master") {
				running = append(running, node.Status.NodeInfo.KubeletVersion)
			}
		}
		return cmp.Or(err, world.Unless(slices.Equal(running, versions), "the workers run %v, not %v", running, versions))
	})
	c.AwaitReady(c.pool)
}
