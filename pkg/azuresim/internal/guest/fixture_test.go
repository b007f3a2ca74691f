package guest_test

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/fabric"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/kube"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/pki"
)

const (
	token  = "abcdef.0123456789abcdef"
	asRoot = "export KUBECONFIG=/etc/kubernetes/admin.conf\n"

	initScript = "kubeadm init --config /etc/init.yaml"
	joinScript = "kubeadm init phase kubeconfig admin --config /etc/init.yaml && kubeadm join --config /etc/join.yaml"
	// resumeScript builds a new OS disk around the etcd member on the data disk.
	resumeScript = initScript + " --ignore-preflight-errors=DirAvailable--data-etcd"
)

var (
	//go:embed testdata/master.yaml
	masterConfig string
	//go:embed testdata/addons.yaml
	addons string
)

// cluster is a cloud with the keys of one cluster, and a client that calls it from outside.
type cluster struct {
	*cloud
	light bool
	rest  *rest.Config
	api   *kubernetes.Clientset
	keys  string // as items of write_files
	caPin string
}

func newCluster(t testing.TB, config guest.Config) *cluster {
	t.Helper()
	if !config.Light {
		if testing.Short() {
			t.Skip("needs etcd and kube-apiserver")
		}
		require.FileExists(t, filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), "kube-apiserver"), "run make tools, and set KUBEBUILDER_ASSETS to bin/")
	}
	c := &cluster{cloud: newCloud(t, config), light: config.Light}
	add := func(name string, content []byte) {
		c.keys += fmt.Sprintf("  - {path: /etc/kubernetes/pki/%s, encoding: b64, content: %s}\n", name, base64.StdEncoding.EncodeToString(content))
	}
	var ca pki.Pair
	for _, name := range []string{"etcd/ca", "front-proxy-ca", "ca"} {
		var err error
		ca, err = pki.NewAuthority(name)
		require.NoError(t, err)
		add(name+".crt", ca.Cert)
		add(name+".key", ca.Key)
	}
	add("sa.key", ca.Key)
	add("sa.pub", ca.Cert)

	parsed, err := cert.ParseCertsPEM(ca.Cert)
	require.NoError(t, err)
	c.caPin = fmt.Sprintf("sha256:%x", sha256.Sum256(parsed[0].RawSubjectPublicKeyInfo))
	admin, err := ca.Issue(pki.Client("test", "system:masters"), pki.Year)
	require.NoError(t, err)
	c.rest = &rest.Config{
		Host: "https://" + endpoint, QPS: -1, Proxy: noProxy,
		TLSClientConfig: rest.TLSClientConfig{CAData: ca.Cert, CertData: admin.Cert, KeyData: admin.Key},
		Dial:            func(ctx context.Context, _, address string) (net.Conn, error) { return c.Dial(ctx, address) },
	}
	c.api, err = kubernetes.NewForConfig(c.rest)
	require.NoError(t, err)
	return c
}

func noProxy(*http.Request) (*url.URL, error) { return nil, nil }

func (c *cluster) masterData(script string) string {
	return fmt.Sprintf("%s%sruncmd: [%q]\n", masterConfig, c.keys, script)
}

// master boots a master, and puts it behind the load balancer: the first at once, others once they serve.
func (c *cluster) master(n byte, script string) vm {
	c.t.Helper()
	spec := c.machine(fmt.Sprint("master-", n), n, c.masterData(script))
	if script == initScript {
		c.backends.Store(spec.Address, true)
	}
	defer c.backends.Store(spec.Address, true)
	return c.boot(spec)
}

// worker describes a machine that joins with the older configuration format.
func (c *cluster) worker(name string, n byte, token, caPin, kubeletArgs string) fabric.Machine {
	return c.machine(name, n, fmt.Sprintf(`#!/bin/bash
cat >/etc/join.yaml <<END
apiVersion: kubeadm.k8s.io/v1beta3
kind: JoinConfiguration
discovery:
  bootstrapToken: {apiServerEndpoint: %q, token: %s, caCertHashes: [%q]}
nodeRegistration:
  kubeletExtraArgs: {cloud-provider: external, %s}
END
kubeadm join --config /etc/join.yaml
`, endpoint, token, caPin, kubeletArgs))
}

func (c *cluster) installAddons(t testing.TB, master vm) {
	t.Helper()
	master.output(t, asRoot+"kubectl apply -n kube-system -f - <<'END'\n"+addons+"END\n")
}

func (c *cluster) awaitNode(t testing.TB, name string, check func(*assert.CollectT, *corev1.Node)) {
	t.Helper()
	require.EventuallyWithT(t, func(collect *assert.CollectT) {
		node, err := c.api.CoreV1().Nodes().Get(t.Context(), name, metav1.GetOptions{})
		require.NoError(collect, err)
		check(collect, node)
	}, patience, tick)
}

func (c *cluster) awaitReadiness(t testing.TB, name string, want corev1.ConditionStatus) {
	t.Helper()
	c.awaitNode(t, name, func(t *assert.CollectT, node *corev1.Node) { assert.Equal(t, want, kube.Readiness(node)) })
}

func (c *cluster) awaitReadyPods(t testing.TB, selector string, count int) (ready []corev1.Pod) {
	t.Helper()
	require.EventuallyWithT(t, func(collect *assert.CollectT) {
		pods, err := c.api.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{LabelSelector: selector})
		require.NoError(collect, err)
		ready = slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return !kube.PodReady(&pod) || pod.DeletionTimestamp != nil })
		assert.Len(collect, ready, count)
	}, patience, tick)
	return ready
}

func taintKeys(node *corev1.Node) (keys []string) {
	for _, taint := range node.Spec.Taints {
		keys = append(keys, taint.Key)
	}
	return keys
}
