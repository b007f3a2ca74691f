//go:build cloudprovider

package cloudprovider_test

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"

	"github.com/azure-operator/azure-operator/integration/internal/world"
)

// Azure's SDK asks this host whether it knows the authority, and the cloud provider has no setting against that.
const discoveryHost, discoveryPath = "login.microsoftonline.com", "/common/discovery/instance"

// proxy forwards nothing. It answers instance discovery itself, and fails the test for any other request.
type proxy struct {
	*world.World
	certificate tls.Certificate
}

// startProxy returns the proxy's URL, and the certificate with which it answers.
func startProxy(w *world.World) (url string, certPEM []byte) {
	certPEM, keyPEM, err := cert.GenerateSelfSignedCertKey(discoveryHost, nil, nil)
	require.NoError(w.T, err)
	certificate, err := tls.X509KeyPair(certPEM, keyPEM)
	require.NoError(w.T, err)
	server := httptest.NewServer(proxy{w, certificate})
	w.T.Cleanup(server.Close)
	return server.URL, certPEM
}

func (p proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodConnect || r.Host != discoveryHost+":443" {
		p.refuse(r)
		w.WriteHeader(http.StatusForbidden)
		return
	}
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		p.Fail(err)
		return
	}
	tunnel := tls.Server(conn, &tls.Config{Certificates: []tls.Certificate{p.certificate}})
	defer tunnel.Close()
	_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n") // If the client has left, the next read says so.
	switch inner, err := http.ReadRequest(bufio.NewReader(tunnel)); {
	case err != nil:
	case inner.URL.Path != discoveryPath:
		p.refuse(inner)
	default:
		_ = p.discovery().Write(tunnel) // A client that has left needs no answer.
	}
}

func (p proxy) refuse(r *http.Request) {
	p.Fail(fmt.Errorf("the cloud provider tried to leave loopback: %s %s%s", r.Method, r.Host, r.URL.Path))
}

// discovery names the simulator as the tenant's authority.
func (p proxy) discovery() *http.Response {
	body := fmt.Sprintf(`{"tenant_discovery_endpoint": "%s/%s/v2.0/.well-known/openid-configuration"}`, p.Sim.URL(), p.Sim.TenantID())
	return &http.Response{StatusCode: http.StatusOK, ProtoMajor: 1, ProtoMinor: 1, Close: true, Body: io.NopCloser(strings.NewReader(body))}
}
