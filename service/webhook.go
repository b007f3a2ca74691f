package service

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"

	"github.com/giantswarm/microerror"
	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/apis"
	"github.com/azure-operator/azure-operator/pkg/apis/crd"
	"github.com/azure-operator/azure-operator/service/internal/logging"
	"github.com/azure-operator/azure-operator/service/internal/webhook"
	"github.com/azure-operator/azure-operator/service/internal/webhook/certificate"
)

// Webhooks returns the handler of all webhooks, for a caller that serves it by itself, as the sandbox does.
func Webhooks(config Config) (http.Handler, error) {
	if err := config.complete(); err != nil {
		return nil, err
	}
	handler, _, err := newWebhookHandler(config)
	return handler, err
}

// newWebhookHandler makes a client of its own, so that an answer never queues behind the controllers' requests.
func newWebhookHandler(config Config) (http.Handler, client.WithWatch, error) {
	live, err := client.NewWithWatch(config.REST, client.Options{Scheme: apis.NewScheme()})
	if err != nil {
		return nil, nil, microerror.Mask(err)
	}
	handler, err := webhook.New(live, modelSettings(config.Flags.Service), logging.Logr(config.Logger, config.Flags.Log.Level))
	return handler, live, err
}

// webhookServer runs outside the manager: before its caches, whose lists may need conversion,
// and until its controllers, whose writes are validated, have stopped.
type webhookServer struct {
	server *http.Server
	keeper *certificate.Keeper
}

// newWebhookServer returns nil if the settings ask for none.
func newWebhookServer(config Config) (*webhookServer, error) {
	settings := config.Flags.Server.Webhook
	if settings.Address == "" {
		return nil, nil
	}
	handler, live, err := newWebhookHandler(config)
	if err != nil {
		return nil, err
	}
	keeping := certificate.Config{Live: live, Clock: config.Clock, Log: config.Logger}
	keeping.Service.Namespace, keeping.Service.Name, _ = strings.Cut(settings.Service, "/")
	for _, definition := range crd.All() {
		if crd.NeedsConversion(definition) {
			keeping.Definitions = append(keeping.Definitions, definition.Name)
		}
	}
	keeper := certificate.NewKeeper(keeping)
	server := &http.Server{
		Addr: settings.Address, Handler: handler, ReadHeaderTimeout: serverTimeout,
		TLSConfig: &tls.Config{GetCertificate: keeper.Certificate, MinVersion: tls.VersionTLS12},
		ErrorLog:  slog.NewLogLogger(logr.ToSlogHandler(logging.Logr(config.Logger, config.Flags.Log.Level)), slog.LevelInfo),
	}
	// An API server would stay with a leaving replica until that hangs up, and does not repeat a call that this cuts off.
	server.SetKeepAlivesEnabled(false)
	return &webhookServer{keeper: keeper, server: server}, nil
}

// during serves for as long as work runs, and ends work if it cannot.
func (w *webhookServer) during(ctx context.Context, work func(context.Context) error) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", w.server.Addr)
	if err != nil {
		return microerror.Mask(fmt.Errorf("--server.webhook.address: %w", err))
	}
	running, ctx := errgroup.WithContext(ctx)
	keeping, stopKeeping := context.WithCancel(ctx)
	defer stopKeeping()
	running.Go(func() error {
		w.keeper.Run(keeping)
		return nil
	})
	running.Go(func() error {
		if err := w.server.ServeTLS(listener, "", ""); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	running.Go(func() error {
		err := work(ctx)
		stopKeeping()
		draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), serverTimeout)
		defer cancel()
		if w.server.Shutdown(draining) != nil {
			return errors.Join(err, w.server.Close())
		}
		return err
	})
	return microerror.Mask(running.Wait())
}
