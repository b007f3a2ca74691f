package service

import (
	"context"

	"github.com/giantswarm/microerror"
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/azure-operator/azure-operator/service/internal/authority"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/controller"
	"github.com/azure-operator/azure-operator/service/internal/credentials"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/workload"
)

// setUpOperator gives the controllers their dependencies, and hands them to the manager.
func setUpOperator(ctx context.Context, config Config, mgr manager.Manager, live client.Client, metrics prometheus.Registerer) error {
	writes := scope.NewWrites()
	deps, err := newDeps(config, writes.Noting(mgr.GetClient()), live)
	if err != nil {
		return err
	}
	deps.Applier, deps.Current = writes.Noting(live), writes.Reader(mgr.GetClient(), live)
	// A daemon that watches one namespace may have no right to list them.
	if config.Flags.Service.Kubernetes.Namespace == "" {
		if _, err := mgr.GetCache().GetInformer(ctx, &corev1.Namespace{}); err != nil {
			return microerror.Mask(err)
		}
		deps.Namespaces = mgr.GetCache()
	}
	deps.Events, deps.StatusWrites = mgr.GetEventRecorder("azure-operator"), scope.NewWrites()
	deps.InNoWave = cache.NewExpiring()
	return controller.New(deps, config.Flags.Service.Resync).Register(ctx, mgr, metrics)
}

// newDeps returns the controllers' dependencies, but for those that need a manager.
func newDeps(config Config, cached client.Client, live client.Reader) (*scope.Deps, error) {
	settings := config.Flags.Service
	cloud := cloudOf(settings.Azure, config.AzureTransport)
	cloud.Substitute = config.substitute
	backends, err := newBackends(settings.Azure, cloud)
	if err != nil {
		return nil, err
	}
	identities := credentials.New(credentials.Config{
		Live: live, Cloud: cloud, Resync: settings.Resync, DaemonClientID: settings.Azure.ClientID,
		Trusted: func(namespace string) bool { return trusts(settings.Azure, namespace) }, FederatedTokenFile: settings.Azure.FederatedTokenFile,
	})
	return &scope.Deps{
		Client:   cached,
		Live:     live,
		Azure:    azure.NewDriver(backends, settings.Resync),
		AzureAs:  identities.Driver,
		Workload: workload.NewClusters(cached, config.WorkloadDial, config.WorkloadWrap),
		Clock:    config.Clock,
		Log:      config.Logger,
		Settings: modelSettings(settings),

		NewAuthority: authority.Generate,
	}, nil
}
