package kube

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/lightapi"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/lightetcd"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/machine"
)

// link takes the place of a connection on a light machine. It finds its server
// through Azure's network as a connection would, and then calls it directly.
type link struct {
	machine *machine.Machine
	tls     *tls.Config

	mu     sync.Mutex
	server *machine.Server
}

func (l *link) RoundTrip(r *http.Request) (*http.Response, error) {
	server, err := l.reach(r)
	if err != nil {
		return nil, err
	}
	r = r.WithContext(r.Context())
	r.TLS = &tls.ConnectionState{}
	if len(l.tls.Certificates) > 0 {
		r.TLS.PeerCertificates = []*x509.Certificate{l.tls.Certificates[0].Leaf}
	}
	if r.Body == nil {
		r.Body = http.NoBody
	}
	defer func() { _ = r.Body.Close() }()
	reply := httptest.NewRecorder()
	server.ServeHTTP(reply, r)
	return reply.Result(), nil
}

func (l *link) reach(r *http.Request) (server *machine.Server, err error) {
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.server != nil {
		select {
		case <-l.server.Done:
		default:
			return l.server, nil
		}
	}
	if server, err = l.machine.Reach(r.Context(), r.URL.Host, l.tls); err != nil {
		return nil, err
	}
	if _, ok := server.Handler.(*lightapi.Server); !ok {
		return nil, fmt.Errorf("%s is no API server", r.URL.Host)
	}
	l.server = server
	return server, nil
}

// store returns the objects of the server that was last reached, and a channel that closes when it stops.
func (l *link) store() (*lightetcd.Store, <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.server.Handler.(*lightapi.Server).Store(), l.server.Done
}

// Nudge makes all loops of a light cluster run a pass, for news that is in no object. The client must have been used.
func (c *Client) Nudge() {
	if c.link == nil {
		return
	}
	store, _ := c.link.store()
	store.Nudge()
}
