//go:build cloudprovider

package cloudprovider_test

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/integration/internal/world"
)

// The simulator's public addresses are loopback addresses, which the cloud provider refuses for a public Service.
// So it is shown 127.x.y.z as 240.x.y.z, in a range that is reserved and routed nowhere.
const simulatedPrefix, shownPrefix = "127.", "240."

func simulatedAddress(shown string) string {
	if rest, ok := strings.CutPrefix(shown, shownPrefix); ok {
		return simulatedPrefix + rest
	}
	return shown
}

// startResourceManager returns the URL and the certificate of a server that passes requests to the simulator.
// It changes only public addresses, and the links to operations and pages, which must lead back to it.
func startResourceManager(w *world.World) (endpoint string, certPEM []byte) {
	simulator, err := url.Parse(w.Sim.URL())
	require.NoError(w.T, err)
	server := httptest.NewUnstartedServer(nil)
	endpoint = "https://" + server.Listener.Addr().String()
	toSimulator := strings.NewReplacer(`"`+shownPrefix, `"`+simulatedPrefix)
	toProvider := strings.NewReplacer(`"`+simulatedPrefix, `"`+shownPrefix, w.Sim.URL(), endpoint)

	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.Config.Handler = &httputil.ReverseProxy{
		Transport: w.Sim.HTTPClient().Transport,
		ErrorLog:  server.Config.ErrorLog,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(simulator)
			if r.Out.Body != nil {
				r.Out.Body = replaced(r.Out.Body, toSimulator)
			}
		},
		ModifyResponse: func(r *http.Response) error {
			for _, link := range []string{"Azure-AsyncOperation", "Location"} {
				if value := r.Header.Get(link); value != "" {
					r.Header.Set(link, toProvider.Replace(value))
				}
			}
			r.Header.Del("Content-Length")
			r.Body = replaced(r.Body, toProvider)
			return nil
		},
	}
	server.StartTLS()
	w.T.Cleanup(server.Close)
	return endpoint, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
}

func replaced(body io.ReadCloser, replacer *strings.Replacer) io.ReadCloser {
	defer body.Close()
	text, _ := io.ReadAll(body) // What is cut short is no JSON, and is refused as such.
	return io.NopCloser(strings.NewReader(replacer.Replace(string(text))))
}
