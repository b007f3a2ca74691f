package service

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/pprof"
	"time"

	"github.com/giantswarm/microerror"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
)

const (
	serverTimeout = 5 * time.Second
	// syncPatience is well below the second that the kubelet gives a probe.
	syncPatience = 200 * time.Millisecond
)

// addServer has the manager serve the probes and the metrics, whether or not it leads.
func (s *Service) addServer(ctx context.Context) error {
	if s.server.Listen.Address == "" {
		return nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", s.server.Listen.Address)
	if err != nil {
		return microerror.Mask(fmt.Errorf("--server.listen.address: %w", err))
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", s.serveReadiness)
	mux.Handle("GET /metrics", promhttp.HandlerFor(prometheus.Gatherers{s.registry, ctrlmetrics.Registry}, promhttp.HandlerOpts{}))
	if s.server.Profiling {
		mux.HandleFunc("GET /debug/pprof/", pprof.Index)
		mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
	}
	return microerror.Mask(s.manager.Add(&manager.Server{
		Name:            "probes and metrics",
		Server:          &http.Server{Handler: mux, ReadHeaderTimeout: serverTimeout},
		Listener:        listener,
		ShutdownTimeout: new(serverTimeout),
	}))
}

// serveReadiness does not ask for leadership, or a rolling update could never replace the leader.
func (s *Service) serveReadiness(w http.ResponseWriter, r *http.Request) {
	if err := s.ready(r.Context()); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

func (s *Service) ready(ctx context.Context) error {
	// The caches may be waiting for a conversion, and the API server calls only ready replicas.
	if s.webhooks != nil {
		_, err := s.webhooks.keeper.Certificate(nil)
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, syncPatience)
	defer cancel()
	if !s.manager.GetCache().WaitForCacheSync(ctx) {
		return errors.New("the caches of the management cluster are not filled yet")
	}
	return nil
}
