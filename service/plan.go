package service

import (
	"context"
	"io"

	"github.com/giantswarm/microerror"
	"github.com/giantswarm/micrologger"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/controller"
	"github.com/azure-operator/azure-operator/service/internal/plan"
	"github.com/azure-operator/azure-operator/service/internal/plan/memory"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/workload"
)

// Plan says what an operator with this config would do about a request. It only reads.
func Plan(ctx context.Context, config Config, request plan.Request) (*plan.Plan, error) {
	if err := config.complete(); err != nil {
		return nil, err
	}
	config.REST.Wrap(plan.ReadOnly)
	config.AzureTransport = plan.ReadOnly(config.AzureTransport)
	clients, err := newClients(config)
	if err != nil {
		return nil, err
	}
	if err := checkCRDs(ctx, clients); err != nil {
		return nil, err
	}

	live, settings := clients.CtrlClient(), config.Flags.Service
	management := memory.New(live, live.Scheme(), live.RESTMapper())
	var cached client.Client = management
	if request.Watched = settings.Kubernetes.Namespace; request.Watched != "" {
		cached = client.NewNamespacedClient(management, request.Watched)
	}
	// The controllers would log writes that never happen.
	if config.Logger, err = micrologger.New(micrologger.Config{IOWriter: io.Discard}); err != nil {
		return nil, microerror.Mask(err)
	}
	deps, err := newDeps(config, cached, management)
	if err != nil {
		return nil, err
	}
	// Only a kubeconfig that really exists is dialled.
	deps.Workload = workload.NewClusters(live, config.WorkloadDial, plan.ReadOnly)
	planner := plan.New(deps, management, live)

	today := *deps
	today.Client, today.Live = live, live
	controllers := controller.New(deps, settings.Resync)
	operator := plan.Operator{Before: controller.New(&today, settings.Resync).Intended, After: controllers.Intended}
	for _, kind := range controllers.Kinds() {
		operator.Controllers = append(operator.Controllers, plan.Controller{Object: kind.Object, Reconciler: kind.Reconciler})
	}
	if err := controller.AddIndexes(ctx, management); err != nil {
		return nil, microerror.Mask(err)
	}
	return planner.Plan(ctx, request, operator)
}

func reconciledKinds() (objects []client.Object) {
	for _, kind := range controller.New(&scope.Deps{}, 0).Kinds() {
		objects = append(objects, kind.Object)
	}
	return objects
}
