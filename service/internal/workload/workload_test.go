package workload

import (
	"context"
	"errors"
	"io"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/azure-operator/azure-operator/pkg/chain"
)

var demo = client.ObjectKey{Namespace: "default", Name: "demo"}

const kubeconfig = `
current-context: c
contexts: [{name: c, context: {cluster: c, user: u}}]
clusters:
- name: c
  cluster: {server: "https://127.0.0.1:1", certificate-authority: /no/ca, proxy-url: "http://127.0.0.1:2", insecure-skip-tls-verify: true}
users:
- name: u
  user:
    exec: {command: /no/plugin, apiVersion: client.authentication.k8s.io/v1}
    auth-provider: {name: oidc}
    tokenFile: /no/token
    client-certificate: /no/cert
    client-key: /no/key
`

func TestAKubeconfigCannotNameAPluginOrAFile(t *testing.T) {
	config, err := parse([]byte(kubeconfig))
	require.NoError(t, err)
	assert.Equal(t, "https://127.0.0.1:1", config.Host)
	assert.Nil(t, config.ExecProvider)
	assert.Nil(t, config.AuthProvider)
	assert.Nil(t, config.Proxy)
	assert.Empty(t, config.BearerTokenFile)
	assert.Zero(t, config.TLSClientConfig)
}

func TestAClientFollowsItsSecret(t *testing.T) {
	management := fake.NewClientBuilder().Build()
	all := NewClusters(management, func(context.Context, string, string) (net.Conn, error) { return nil, errors.New("down") })
	reason := func() string {
		_, err := ListNodes(t.Context(), all, demo)
		return chain.OutcomeOf(err).Reason
	}
	assert.Equal(t, "WaitingForKubeconfig", reason())

	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "demo-kubeconfig"}, Data: map[string][]byte{"value": []byte(kubeconfig)}}
	require.NoError(t, management.Create(t.Context(), secret))
	assert.Equal(t, "WaitingForAPI", reason())

	secret.Data["value"] = []byte("current-context: none")
	require.NoError(t, management.Update(t.Context(), secret))
	assert.Equal(t, "WaitingForKubeconfig", reason())
}

func TestOnlyAnAPIThatIsNotServingIsAWait(t *testing.T) {
	assert.NoError(t, Explain(nil))
	for _, err := range []error{io.EOF, context.DeadlineExceeded, apierrors.NewServiceUnavailable(""), apierrors.NewTooManyRequests("", 1)} {
		assert.Equal(t, chain.StatePending, chain.OutcomeOf(Explain(err)).State, "%v", err)
	}
	for _, err := range []error{apierrors.NewUnauthorized(""), apierrors.NewBadRequest("")} {
		assert.Equal(t, chain.StateFailed, chain.OutcomeOf(Explain(err)).State, "%v", err)
	}
}

func TestANodeSaysWhyItIsNotReady(t *testing.T) {
	node := func(status corev1.ConditionStatus, message string, taints ...corev1.Taint) *corev1.Node {
		return &corev1.Node{
			Spec:   corev1.NodeSpec{Taints: taints},
			Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: status, Message: message}}},
		}
	}
	for problem, n := range map[string]*corev1.Node{
		"":                node("True", ""),
		"does not report": node("Unknown", ""),
		"is not Ready":    node("False", ""),
		"waits for Azure's cloud provider and a pod network": node("False", "network not ready", corev1.Taint{Key: "node.cloudprovider.kubernetes.io/uninitialized"}),
		"waits for a pod network":                            node("False", "container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady"),
		"waits for Azure's cloud provider":                   node("True", "", corev1.Taint{Key: "node.cloudprovider.kubernetes.io/uninitialized"}),
	} {
		assert.Equal(t, problem, problemOf(n))
	}
}
