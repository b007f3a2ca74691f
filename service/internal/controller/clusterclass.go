package controller

import (
	"context"
	"sync"

	"github.com/giantswarm/microerror"
	"k8s.io/client-go/util/workqueue"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	infrastructure "github.com/azure-operator/azure-operator/pkg/apis/infrastructure/v1beta1"
	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/observed"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/topology"
)

// registerClasses has the manager keep the status of ClusterClasses. Each shard does, since a class belongs to none.
func (r *common) registerClasses(mgr manager.Manager) error {
	upstream := topology.ForClasses(r.deps)
	return builder.ControllerManagedBy(mgr).For(&clusterv1.ClusterClass{}).WatchesRawSource(r.classChanges(mgr, topology.ClassesWith)).
		Complete(reconcile.AsReconciler(r.deps.Client, classReconciler{upstream}))
}

type classReconciler struct{ upstream topology.Reconciler }

func (r classReconciler) Reconcile(ctx context.Context, class *clusterv1.ClusterClass) (reconcile.Result, error) {
	// The reconciler puts any other outcome into the class's conditions, and a watch sees it end.
	if _, err := r.upstream.Reconcile(ctx, class); chain.OutcomeOf(err).State == chain.StateFailed {
		return reconcile.Result{}, err
	}
	return reconcile.Result{}, nil
}

// usersOf returns the objects that depend on a class or a template.
type usersOf func(ctx context.Context, reader client.Reader, kind string, key client.ObjectKey) ([]client.ObjectKey, error)

// classChanges wakes the users of a changed class or template. The templates are watched from when there is a class.
func (r *common) classChanges(mgr manager.Manager, users usersOf) source.Source {
	wake := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) (requests []reconcile.Request) {
		keys, err := users(ctx, r.deps.Client, scope.Kind(obj), client.ObjectKeyFromObject(obj))
		if err != nil {
			r.deps.Log.Errorf(ctx, err, "finding the users of a class")
		}
		for _, key := range keys {
			requests = append(requests, reconcile.Request{NamespacedName: key})
		}
		return requests
	})
	return source.Func(func(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		watch := func(kind client.Object, also ...predicate.Predicate) error {
			return source.Kind(mgr.GetCache(), kind, wake, append(also, beyondStatus)...).Start(ctx, queue)
		}
		watchTemplates := sync.OnceFunc(func() {
			for _, kind := range []client.Object{
				&infrav1.AzureClusterTemplate{}, &controlplanev1.KubeadmControlPlaneTemplate{}, &infrastructure.AzureMachinePoolTemplate{},
				&infrav1.AzureMachineTemplate{}, &bootstrapv1.KubeadmConfigTemplate{},
			} {
				if err := watch(kind); err != nil {
					r.deps.Log.Errorf(ctx, err, "watching the kind %s", scope.Kind(kind))
				}
			}
		})
		return watch(&clusterv1.ClusterClass{}, predicate.NewPredicateFuncs(func(client.Object) bool {
			watchTemplates()
			return true
		}))
	})
}

// watchTopology wakes a Cluster for a change of its class, and for an edit of those copies that it does not watch anyway.
func (r *common) watchTopology(mgr manager.Manager, b *builder.Builder) *builder.Builder {
	// Not for their creation or deletion: after a refused write, the reconciler deletes the copies that it has just made.
	edited := builder.WithPredicates(beyondStatus, notCreated, predicate.Not(deleted), predicate.NewPredicateFuncs(func(obj client.Object) bool {
		return model.TopologyOf(obj) != ""
	}))
	for _, kind := range []client.Object{
		&infrav1.AzureMachineTemplate{}, &bootstrapv1.KubeadmConfigTemplate{}, &bootstrapv1.KubeadmConfig{}, &expv1.AzureMachinePool{}, &clusterv1.MachineHealthCheck{},
	} {
		b = b.Watches(kind, r.named(&clusterv1.Cluster{}, byCluster), edited)
	}
	return b.WatchesRawSource(r.classChanges(mgr, topology.ClustersWith))
}

// readClass reads a Cluster's class, and those of its templates that exist.
func (r *common) readClass(ctx context.Context, p *scope.Cluster) (err error) {
	key := p.Object.GetClassKey()
	if key.Namespace != p.Object.Namespace {
		ctx, _ = observed.Record(ctx, p.Object) // The condition Observed can list only the Cluster's own namespace.
		if watched := r.deps.Settings.Namespace; watched != "" {
			return chain.Stalled(reason.InvalidSpec, "spec.topology.classRef.namespace: the operator watches only %s: put the class there", watched)
		}
	}
	if p.Class, err = find[clusterv1.ClusterClass](ctx, r.deps.Client, key.Namespace, key.Name); p.Class == nil {
		return err
	}
	for _, t := range model.TemplatesOf(p.Class) {
		empty, _ := r.deps.Client.Scheme().New(t.Kind)
		template, _ := empty.(client.Object)
		err := r.deps.Client.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: t.Ref.Name}, template)
		if observed.Note(ctx, t.Ref.Name, template, err); err == nil {
			p.Templates = append(p.Templates, template)
		} else if client.IgnoreNotFound(err) != nil {
			return microerror.Mask(err)
		}
	}
	return nil
}
