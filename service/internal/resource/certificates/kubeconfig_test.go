package certificates

import (
	"crypto/tls"
	"crypto/x509"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/cluster-api/util/certs"
	"sigs.k8s.io/cluster-api/util/secret"

	"github.com/azure-operator/azure-operator/pkg/chain"
)

func pairOf(data map[string][]byte) certs.KeyPair {
	return certs.KeyPair{Cert: data["tls.crt"], Key: data["tls.key"]}
}

// admin checks that the stored kubeconfig works now, and returns its certificate.
func (f *fixture) admin() *x509.Certificate {
	f.Helper()
	stored := f.secrets()
	require.Nil(f.T, stored["demo-kubeconfig"].DeletionTimestamp)
	config, err := clientcmd.RESTConfigFromKubeConfig(stored["demo-kubeconfig"].Data["value"])
	require.NoError(f.T, err)
	require.Equal(f.T, "https://"+f.host+":6443", config.Host)
	require.Equal(f.T, stored["demo-ca"].Data["tls.crt"], config.CAData)

	client, err := tls.X509KeyPair(config.CertData, config.KeyData)
	require.NoError(f.T, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(config.CAData)
	_, err = client.Leaf.Verify(x509.VerifyOptions{Roots: roots, CurrentTime: f.clock.Now(), KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}})
	require.NoError(f.T, err)
	require.Equal(f.T, []string{"system:masters"}, client.Leaf.Subject.Organization)
	return client.Leaf
}

func TestTheKubeconfigIsRenewedWhenDueAndNoSooner(t *testing.T) {
	f := newFixture(t)
	_, wake := f.settle()
	first := f.admin()
	require.Equal(t, clientLife/2, wake)

	f.clock.SetTime(f.clock.Now().Add(wake - time.Minute))
	_, wake = f.settle()
	assert.Equal(t, time.Minute, wake)
	assert.Equal(t, first, f.admin())

	f.clock.SetTime(f.clock.Now().Add(wake))
	f.settle()
	assert.WithinDuration(t, f.clock.Now().Add(clientLife), f.admin().NotAfter, 0)
}

func TestTheKubeconfigIsRemade(t *testing.T) {
	for name, upset := range map[string]func(*fixture){
		"for a new endpoint": func(f *fixture) { f.host = "127.0.0.9" },
		"once deleted":       func(f *fixture) { require.NoError(f.T, f.Delete(f.Context(), f.secrets()["demo-kubeconfig"])) },
		"once emptied":       func(f *fixture) { f.edit("demo-kubeconfig", func(s *corev1.Secret) { s.Data = nil }) },
		"for a restored CA": func(f *fixture) {
			f.edit("demo-ca", func(s *corev1.Secret) { s.Data = usersAuthority(f.T, secret.ClusterCA).Data })
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.settle()
			before := f.admin()
			upset(f)
			f.settle()
			assert.NotEqual(t, before.SerialNumber, f.admin().SerialNumber)
		})
	}
}

func TestTheKubeconfigWaitsForTheEndpoint(t *testing.T) {
	f := newFixture(t)
	f.host = ""
	assert.Equal(t, chain.StatePending, f.try().State)
	assert.NotContains(t, f.secrets(), "demo-kubeconfig")
}
