package guest_test

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/fabric"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/kube"
)

const uninitialized = "node.cloudprovider.kubernetes.io/uninitialized"

// inBothModes holds the stand-ins to what the real programs do.
func inBothModes(t *testing.T, test func(*testing.T, *cluster)) {
	if testing.Short() {
		t.Skip("needs etcd and kube-apiserver, and is slow with their stand-ins")
	}
	t.Parallel()
	for name, config := range map[string]guest.Config{"real": {}, "light": {Light: true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newCluster(t, config))
		})
	}
}

func TestLifeOfNodes(t *testing.T) { inBothModes(t, testLifeOfNodes) }

func testLifeOfNodes(t *testing.T, c *cluster) {
	master := c.master(4, initScript)
	worker := c.boot(c.worker("Worker", 10, token, c.caPin, "node-labels: pool=blue"))
	c.boot(c.worker("picky", 11, token, c.caPin, "register-with-taints: 'gpu=yes:NoSchedule'"))

	t.Run("they register unready and uninitialized", func(t *testing.T) {
		c.awaitNode(t, "master-4", func(t *assert.CollectT, node *corev1.Node) {
			assert.Contains(t, node.Labels, "node-role.kubernetes.io/control-plane")
			assert.Contains(t, taintKeys(node), "node-role.kubernetes.io/control-plane")
		})
		c.awaitNode(t, "worker", func(t *assert.CollectT, node *corev1.Node) {
			assert.Equal(t, corev1.ConditionFalse, kube.Readiness(node))
			assert.ElementsMatch(t, []string{uninitialized, corev1.TaintNodeNotReady}, taintKeys(node))
			assert.Equal(t, "blue", node.Labels["pool"])
			assert.Equal(t, "v1.34.3", node.Status.NodeInfo.KubeletVersion)
			assert.Contains(t, node.Status.Addresses, corev1.NodeAddress{Type: corev1.NodeInternalIP, Address: "10.0.0.10"})
		})
	})
	t.Run("a machine that may not join leaves no node", func(t *testing.T) { testRefusedWorkers(t, c) })
	t.Run("a cloud provider without rights initializes none", func(t *testing.T) {
		c.authorized.Store(false)
		c.installAddons(t, master)
		master.await(t, "calling Azure: AuthorizationFailed")
		c.awaitReadyPods(t, "app=node-manager", 3)
		c.awaitNode(t, "worker", func(t *assert.CollectT, node *corev1.Node) {
			assert.Equal(t, []string{uninitialized}, taintKeys(node))
			assert.Empty(t, node.Spec.ProviderID)
		})
	})
	t.Run("add-ons make ready those on which they run", func(t *testing.T) {
		c.authorized.Store(true)
		c.awaitNode(t, "worker", func(t *assert.CollectT, node *corev1.Node) {
			assert.Equal(t, corev1.ConditionTrue, kube.Readiness(node))
			assert.Empty(t, node.Spec.Taints)
			assert.Equal(t, "azure:///subscriptions/sub/resourceGroups/demo-rg/providers/Microsoft.Compute/virtualMachines/Worker", node.Spec.ProviderID)
			assert.Equal(t, "westeurope-2", node.Labels[corev1.LabelTopologyZone])
		})
		c.awaitReadyPods(t, "k8s-app=kube-dns", 2)
		c.awaitNode(t, "picky", func(t *assert.CollectT, node *corev1.Node) {
			assert.ElementsMatch(t, []string{"gpu", corev1.TaintNodeNotReady}, taintKeys(node))
		})
	})
	t.Run("pods evicted from a cordoned one go elsewhere", func(t *testing.T) { testDrain(t, c, "worker") })
	t.Run("the API server dials no kubelet", func(t *testing.T) {
		if c.light {
			t.Skip("it has no code that dials")
		}
		// The node is given an address on loopback, so that a failure of this guard reaches nothing else.
		node, err := c.api.CoreV1().Nodes().Create(t.Context(), &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: "probe"},
			Status:     corev1.NodeStatus{Addresses: []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: worker.spec.Loopback.String()}}},
		}, metav1.CreateOptions{})
		require.NoError(t, err)
		pod, err := c.api.CoreV1().Pods("default").Create(t.Context(), &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: "probe"},
			Spec:       corev1.PodSpec{NodeName: node.Name, Containers: []corev1.Container{{Name: "c", Image: "c"}}},
		}, metav1.CreateOptions{})
		require.NoError(t, err)
		assert.ErrorContains(t, c.api.CoreV1().Pods("default").GetLogs(pod.Name, &corev1.PodLogOptions{}).Do(t.Context()).Error(), "not-simulated")
		assert.Contains(t, master.Console(), "left out: --oidc-client-id")
	})
	t.Run("one that is off turns unknown, returns with its machine and goes with it", func(t *testing.T) {
		worker.PowerOff()
		c.awaitReadiness(t, "worker", corev1.ConditionUnknown)
		worker = c.boot(worker.spec)
		c.awaitReadiness(t, "worker", corev1.ConditionTrue)

		worker.PowerOff()
		c.deleted.Store(strings.ToLower(worker.spec.ID), true)
		require.Eventually(t, func() bool {
			_, err := c.api.CoreV1().Nodes().Get(t.Context(), "worker", metav1.GetOptions{})
			return apierrors.IsNotFound(err)
		}, patience, tick)
	})
	t.Run("the API keeps its rules", func(t *testing.T) { testAPI(t, c) })
	t.Run("reset erases the keys and etcd's data", func(t *testing.T) {
		assert.Equal(t, "6443 is closed\n", master.output(t, `kubeadm reset -f
ls /data/etcd; ls /etc/kubernetes/pki; curl -sk https://localhost:6443 || echo 6443 is closed`))
	})
}

func testDrain(t *testing.T, c *cluster, name string) {
	_, err := c.api.CoreV1().Nodes().Patch(t.Context(), name, types.MergePatchType, []byte(`{"spec": {"unschedulable": true}}`), metav1.PatchOptions{})
	require.NoError(t, err)
	c.awaitNode(t, name, func(t *assert.CollectT, node *corev1.Node) {
		assert.Contains(t, taintKeys(node), corev1.TaintNodeUnschedulable)
	})
	for _, pod := range c.awaitReadyPods(t, "k8s-app=kube-dns", 2) {
		require.NoError(t, c.api.CoreV1().Pods(pod.Namespace).EvictV1(t.Context(), &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: pod.Name, Namespace: pod.Namespace}}))
	}
	for _, pod := range c.awaitReadyPods(t, "k8s-app=kube-dns", 2) {
		assert.NotEqual(t, name, pod.Spec.NodeName)
	}
}

func testRefusedWorkers(t *testing.T, c *cluster) {
	for name, test := range map[string]struct {
		token, caPin, kubeletArgs string
		cloud                     fabric.Cloud
		want                      string
	}{
		"unknown-token": {"nobody.0123456789abcdef", c.caPin, "", c, `could not find a JWS signature in the cluster-info ConfigMap for token ID "nobody"`},
		"expired-token": {"oldold.0123456789abcdef", c.caPin, "", c, `could not find a JWS signature in the cluster-info ConfigMap for token ID "oldold"`},
		"wrong-secret":  {"abcdef.ffffffffffffffff", c.caPin, "", c, "failed to verify JWS signature"},
		"wrong-ca":      {token, "sha256:" + strings.Repeat("0", 64), "", c, "none of the public keys are pinned"},
		"closed-rule":   {token, c.caPin, "", firewalled{c.cloud}, "denied by a security rule"},
		"no-internet":   {token, c.caPin, "", offline{c.cloud}, "[ERROR ImagePull]"},
		"role-label":    {token, c.caPin, "node-labels: node-role.kubernetes.io/worker=", c, "unknown 'kubernetes.io' or 'k8s.io' labels"},
	} {
		spec := c.worker(name, 20, test.token, test.caPin, test.kubeletArgs)
		spec.Cloud = test.cloud
		refused := c.powerOn(spec)
		refused.await(t, test.want)
		refused.PowerOff()
		_, err := c.api.CoreV1().Nodes().Get(t.Context(), name, metav1.GetOptions{})
		assert.True(t, apierrors.IsNotFound(err), "%s: %v", name, err)
	}
	impatient := c.powerOn(c.worker("impatient", 21, "nobody.0123456789abcdef", c.caPin, ""))
	impatient.await(t, "[discovery] Retrying")
	_, stderr := impatient.Run(t.Context(), `sed -i 's/^discovery:/&\n  timeout: 200ms/' /etc/join.yaml; kubeadm join --config /etc/join.yaml`)
	assert.Contains(t, stderr, "couldn't validate the identity of the API Server")
	impatient.PowerOff()
}

func (c *cluster) write(t *testing.T, name string) {
	t.Helper()
	require.EventuallyWithT(t, func(collect *assert.CollectT) {
		_, err := c.api.CoreV1().ConfigMaps("default").Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
		assert.True(collect, err == nil || apierrors.IsAlreadyExists(err), err)
	}, patience, tick)
}

func TestThreeMastersKeepQuorumWhileOneIsRecreated(t *testing.T) { inBothModes(t, testThreeMasters) }

func testThreeMasters(t *testing.T, c *cluster) {
	first := c.master(4, initScript)
	c.master(5, joinScript)
	third := c.master(6, joinScript)
	assert.Contains(t, third.output(t, "cat /etc/kubernetes/manifests/etcd.yaml"), "master-4=https://10.0.0.4:2380")

	first.PowerOff()
	c.write(t, "while-down")

	spec := first.spec
	spec.OSDisk, spec.Image.Kubernetes = t.TempDir(), "v1.35.0"
	spec.CustomData = []byte(strings.ReplaceAll(c.masterData(resumeScript), "v1.34.3", "v1.35.0"))
	first = c.boot(spec)
	third.PowerOff() // From here on, quorum needs the member that came back.
	c.write(t, "after")
	assert.Equal(t, "configmap/while-down\n", first.output(t, asRoot+"kubectl -s https://10.0.0.4:6443 get cm while-down -o name"))
	c.awaitNode(t, "master-4", func(t *assert.CollectT, node *corev1.Node) {
		assert.Equal(t, "v1.35.0", node.Status.NodeInfo.KubeletVersion)
	})
}

func TestMasterComesBackFromACopyOfItsDisks(t *testing.T) { inBothModes(t, testCopyOfDisks) }

func testCopyOfDisks(t *testing.T, c *cluster) {
	master := c.master(4, initScript)
	c.write(t, "last-words")

	spec, snapshot := master.spec, t.TempDir()
	master.Hold(func() {
		if !c.light {
			ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
			defer cancel()
			_, err := c.api.CoreV1().ConfigMaps("default").Get(ctx, "last-words", metav1.GetOptions{})
			require.ErrorIs(t, err, context.DeadlineExceeded, "a machine that is held does nothing")
		}
		require.NoError(t, os.CopyFS(snapshot, os.DirFS(spec.DataDisks[0])))
	})
	c.write(t, "released")
	master.Crash()
	spec.DataDisks = map[int]string{0: snapshot}
	master = c.boot(spec)
	assert.NotContains(t, master.Console(), "kubeadm init")
	assert.Equal(t, "last-words", master.output(t, asRoot+`until kubectl get --raw /readyz &>/dev/null; do sleep 1; done
kubectl get configmap/last-words -o jsonpath='{.metadata.name}'`))
}

func TestRealControllerManagerRunsTheWorkloads(t *testing.T) {
	t.Parallel()
	c := newCluster(t, guest.Config{ControllerManager: true})
	c.installAddons(t, c.master(4, initScript))
	c.awaitReadiness(t, "master-4", corev1.ConditionTrue)
	pods := c.awaitReadyPods(t, "k8s-app=kube-dns", 2)
	assert.Equal(t, "ReplicaSet", pods[0].OwnerReferences[0].Kind)

	require.NoError(t, c.api.CoreV1().Pods(pods[0].Namespace).Delete(t.Context(), pods[0].Name, metav1.DeleteOptions{}))
	require.Eventually(t, func() bool {
		_, err := c.api.CoreV1().Pods(pods[0].Namespace).Get(t.Context(), pods[0].Name, metav1.GetOptions{})
		return apierrors.IsNotFound(err)
	}, patience, tick, "the kubelet ends a deleted pod")
}
