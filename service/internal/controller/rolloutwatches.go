package controller

import (
	"context"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
	"github.com/azure-operator/azure-operator/service/internal/waves"
)

// policyDelay gathers the events of many clusters into one decision, which reads them all.
const policyDelay = time.Second

type requestQueue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// registerPolicies has the manager keep the status of RolloutPolicies.
func (r *common) registerPolicies(mgr manager.Manager) error {
	clusters, err := r.cacheOfAllClusters(mgr)
	if err != nil {
		return err
	}
	return builder.ControllerManagedBy(mgr).Named("rolloutpolicy").WatchesRawSource(r.policyInputs(mgr, clusters)).
		Complete(reconcile.AsReconciler(r.deps.Client, policyReconciler{r, clusters}))
}

// cacheOfAllClusters returns the manager's own, unless that has only a shard or a namespace. Another stays empty until it is read.
func (r *common) cacheOfAllClusters(mgr manager.Manager) (cache.Cache, error) {
	if r.deps.Settings.Shard == "" && r.deps.Settings.Namespace == "" {
		return mgr.GetCache(), nil
	}
	all, err := cache.New(mgr.GetConfig(), cache.Options{
		HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), DefaultTransform: cache.TransformStripManagedFields(),
	})
	if err != nil {
		return nil, err
	}
	return all, mgr.Add(all)
}

// policyInputs wakes all policies for a change of one, or of a Cluster. Clusters are watched from when there is a policy.
func (r *common) policyInputs(mgr manager.Manager, clusters cache.Cache) source.Source {
	return source.Func(func(ctx context.Context, queue requestQueue) error {
		wake := onAnyEvent(func(ctx context.Context) {
			for _, request := range r.requests(ctx, &v1alpha1.RolloutPolicyList{}) {
				queue.AddAfter(request, policyDelay)
			}
		})
		watchClusters := sync.OnceFunc(func() {
			if err := source.Kind[client.Object](clusters, &clusterv1.Cluster{}, wake, predicate.Or(beyondStatus, healthChanged)).Start(ctx, queue); err != nil {
				r.deps.Log.Errorf(ctx, err, "watching Clusters for RolloutPolicies")
			}
		})
		return source.Kind[client.Object](mgr.GetCache(), &v1alpha1.RolloutPolicy{}, wake, predicate.NewPredicateFuncs(func(client.Object) bool {
			watchClusters()
			return true
		})).Start(ctx, queue)
	})
}

func onAnyEvent(do func(context.Context)) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, _ client.Object) []reconcile.Request {
		do(ctx)
		return nil
	})
}

// healthChanged leaves out the messages that tell of a rollout's progress.
var healthChanged = updated(func(before, after *clusterv1.Cluster) bool {
	return !slices.EqualFunc(before.Status.Conditions, after.Status.Conditions, func(a, b metav1.Condition) bool {
		return a.Type == b.Type && a.Status == b.Status && a.Reason == b.Reason && a.ObservedGeneration == b.ObservedGeneration
	})
})

// policyChanged wakes all Clusters for a policy's spec, and for its status only those whose admission has changed.
func (r *common) policyChanged() handler.EventHandler {
	wakeAll := func(ctx context.Context, queue requestQueue) {
		for _, request := range r.requests(ctx, &clusterv1.ClusterList{}) {
			queue.Add(request)
		}
	}
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, _ event.CreateEvent, queue requestQueue) { wakeAll(ctx, queue) },
		DeleteFunc: func(ctx context.Context, _ event.DeleteEvent, queue requestQueue) { wakeAll(ctx, queue) },
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, queue requestQueue) {
			before, _ := e.ObjectOld.(*v1alpha1.RolloutPolicy)
			after, _ := e.ObjectNew.(*v1alpha1.RolloutPolicy)
			if before.Generation != after.Generation || before.UID != after.UID {
				wakeAll(ctx, queue)
			}
			for _, key := range waves.Changed(before.Status.Waves, after.Status.Waves) {
				for _, request := range r.ifCached(ctx, &clusterv1.Cluster{}, key) {
					queue.Add(request)
				}
			}
		},
	}
}
