package workload

import (
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/azure-operator/azure-operator/pkg/chain"
)

func TestAKubeconfigLeadsToNoPlainServer(t *testing.T) {
	plain := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the plain server was asked for %s", r.URL) }))
	defer plain.Close()
	redirecting := httptest.NewTLSServer(http.RedirectHandler(plain.URL, http.StatusFound))
	defer redirecting.Close()

	for _, server := range []string{plain.URL, redirecting.URL} {
		_, err := ListNodes(t.Context(), servedAt(server, redirecting.Certificate()), demo)
		assert.ErrorContains(t, chain.OutcomeOf(err).Cause, "https only", server)
	}
}

// servedAt returns Clusters in which demo has that server and CA.
func servedAt(server string, ca *x509.Certificate) Clusters {
	data := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: ca.Raw}))
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: demo.Namespace, Name: "demo-kubeconfig"}, Data: map[string][]byte{
		"value": fmt.Appendf(nil, `{current-context: c, contexts: [{name: c, context: {cluster: c, user: u}}], users: [{name: u, user: {}}],
			clusters: [{name: c, cluster: {server: %q, certificate-authority-data: %q}}]}`, server, data),
	}}
	return NewClusters(fake.NewClientBuilder().WithObjects(secret).Build(), new(net.Dialer).DialContext)
}
