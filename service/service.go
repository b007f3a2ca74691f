// Package service wires the operator together: its clients, one manager, and the controllers.
package service

import (
	"context"
	"errors"
	"net"
	"net/http"

	"github.com/giantswarm/microerror"
	"github.com/giantswarm/micrologger"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/azure-operator/azure-operator/flag"
	"github.com/azure-operator/azure-operator/service/internal/azure"
)

// Config is what a Service needs from its surroundings.
type Config struct {
	Flags  flag.Flags
	Logger micrologger.Logger
	// REST reaches the management cluster.
	REST *rest.Config

	// Clock tells the time. Nil means the real one.
	Clock clock.PassiveClock
	// AzureTransport carries requests to Azure. Nil means the default, which also trusts the CA file of Flags.
	AzureTransport http.RoundTripper
	// WorkloadDial connects to the API servers of workload clusters. Nil means the default.
	WorkloadDial func(ctx context.Context, network, address string) (net.Conn, error)
	// WorkloadWrap, if set, wraps the transport to each of them.
	WorkloadWrap transport.WrapperFunc

	// substitute is set by a plan, which may sign in as someone else than the daemon does.
	substitute func(azure.Credential) azure.Credential
}

// Service is one operator. A process can hold several.
type Service struct {
	manager  manager.Manager
	registry *prometheus.Registry
	server   flag.Server
	// webhooks is nil if the service serves none.
	webhooks *webhookServer
}

// New checks the settings and the management cluster, and sets the controllers up.
func New(ctx context.Context, config Config) (*Service, error) {
	if err := config.complete(); err != nil {
		return nil, err
	}
	clients, err := newClients(config)
	if err != nil {
		return nil, err
	}
	if err := checkCRDs(ctx, clients); err != nil {
		return nil, err
	}
	mgr, err := newManager(config)
	if err != nil {
		return nil, err
	}
	registry := newRegistry(&config, mgr)
	if err := setUpOperator(ctx, config, mgr, clients.CtrlClient(), registry); err != nil {
		return nil, microerror.Mask(err)
	}
	webhooks, err := newWebhookServer(config)
	if err != nil {
		return nil, err
	}
	return &Service{manager: mgr, registry: registry, server: config.Flags.Server, webhooks: webhooks}, nil
}

// Run works until ctx ends, waits for the reconciles under way, and returns nil. It fails when
// leadership is lost. A Service runs once.
func (s *Service) Run(ctx context.Context) error {
	if err := s.addServer(ctx); err != nil {
		return err
	}
	if s.webhooks != nil {
		return s.webhooks.during(ctx, s.manager.Start)
	}
	return microerror.Mask(s.manager.Start(ctx))
}

// Leading is closed once the running service holds the lease, or needs none, and starts its controllers.
func (s *Service) Leading() <-chan struct{} { return s.manager.Elected() }

// complete checks c and fills in its optional fields, so that nothing further down has to.
func (c *Config) complete() (err error) {
	if c.Logger == nil || c.REST == nil {
		return microerror.Mask(errors.New("service.Config needs Logger and REST"))
	}
	if err := c.Flags.Validate(); err != nil {
		return microerror.Mask(err)
	}
	c.REST = managementConfig(c.REST)
	if c.Clock == nil {
		c.Clock = clock.RealClock{}
	}
	if c.WorkloadDial == nil {
		c.WorkloadDial = (&net.Dialer{Timeout: dialTimeout}).DialContext
	}
	if c.AzureTransport == nil {
		c.AzureTransport, err = newAzureTransport(c.Flags.Service)
	}
	return err
}
