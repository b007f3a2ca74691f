//go:build nodes

package nodes_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

func TestOneMasterServesThroughAnUpgradeAndARotationAndIsRestoredAndStopped(t *testing.T) {
	c := newCluster(t)
	c.step("create", func() {
		c.Create(c.manifests()...)
		c.AwaitReady(&c.cluster)
		c.awaitKubectl("service/web", "apply", "-f", "testdata/pods.yaml")
		c.awaitPods()
	})
	c.step("upgrade", func() {
		c.Edit(&c.controlPlane, func() { c.controlPlane.Spec.Version = newest })
		c.whileWriting(func() { c.Run("wait", "azuremachine/demo-master-0", "kubeadmcontrolplane/"+c.controlPlane.Name) })
		c.awaitKubectl("etcd:3.7.", "get", "pods", "-n", "kube-system", "-l", "component=etcd", "-o", "jsonpath={..image}")
		c.awaitPods()
	})
	c.step("rotate", c.rotate)
	c.step("restore", c.restoreRunning)
	c.step("hibernate", c.hibernate)
	c.step("delete", c.delete)
}

func (c *cluster) rotate() {
	earlier, formerCA := []byte(c.Run("kubeconfig", "demo")), c.Secret("demo-ca").Data["tls.crt"]
	require.NoError(c.T, c.ListNodesWith("demo", earlier))
	token, err := c.kubectl("create", "token", "default")
	require.NoError(c.T, err)
	assert.False(c.T, apierrors.IsUnauthorized(c.listNodesWithToken(token)))

	c.Run("rotate", "demo", "--yes", "--wait=false")
	c.whileWriting(func() {
		for _, phase := range []string{"TrustBoth", "SignWithNew", "DropOld", "Rotated"} {
			c.AwaitCondition(&c.masters, "RotatingAuthorities", phase)
			c.awaitKubectl("demo-master-", "exec", "deployment/client", "--", "busybox", "timeout", "5", "busybox", "wget", "-qO-", "http://web")
		}
	})
	c.AwaitReady(&c.cluster)
	c.awaitPods()
	assert.Error(c.T, c.ListNodesWith("demo", earlier))
	assert.True(c.T, apierrors.IsUnauthorized(c.listNodesWithToken(token)))
	assert.NoError(c.T, c.ListNodesWith("demo", []byte(c.Run("kubeconfig", "demo"))))
	trusted, err := c.kubectl("get", "configmaps", "-A", "-o", "jsonpath={..data}")
	require.NoError(c.T, err)
	assert.NotContains(c.T, trusted, strings.Split(string(formerCA), "\n")[5], "a ConfigMap still has the former CA")
}

func (c *cluster) listNodesWithToken(token string) error {
	config := rest.AnonymousClientConfig(c.WorkloadConfig("demo"))
	config.BearerToken = strings.TrimSpace(token)
	_, err := kubernetes.NewForConfigOrDie(config).CoreV1().Nodes().List(c.T.Context(), metav1.ListOptions{})
	return err
}

// restoreRunning takes back a deletion. The backup does not know the only worker.
func (c *cluster) restoreRunning() {
	c.Run("backup", "demo", "--name", "good")
	c.Delete(&c.Machines(c.workers.Spec.Selector.MatchLabels)[0])
	c.Run("wait", "demo")
	c.awaitKubectl("deleted", "delete", "-f", "testdata/pods.yaml", "--wait=false")
	c.WriteData("demo", "too-late")

	assert.Contains(c.T, c.Run("restore", "demo", "--from", "good", "--yes"), "To undo this")
	c.assertData()
	c.awaitPods()
}

func (c *cluster) hibernate() {
	c.awaitKubectl("created", "create", "poddisruptionbudget", "never", "--selector", "app=client", "--max-unavailable", "0")
	c.Run("stop", "demo")
	assert.Len(c.T, c.Machines(nil), 1)
	for _, event := range c.Events(&c.workers) {
		assert.NotEqual(c.T, "DrainTimedOut", event.Reason, event.Note)
	}
	c.Run("start", "demo")
	c.assertData()
	c.awaitPods()
}
