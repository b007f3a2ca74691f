package controller

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/giantswarm/microerror"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/observed"
	"github.com/azure-operator/azure-operator/service/internal/resource/resourceset"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// resourceSetReconciler reconciles ClusterResourceSets.
type resourceSetReconciler struct{ *common }

func (r resourceSetReconciler) controller() reconcile.Reconciler {
	return newController(r.common, []chain.Resource[*scope.ResourceSet]{
		resourceset.New(r.deps),
	}, r.begin, reportResourceSet)
}

func (r resourceSetReconciler) watches(mgr manager.Manager) *builder.Builder {
	apiChanged := annotationChanged(model.ClusterUIDAnnotation, model.HibernationAnnotation)
	return r.watch(mgr, &addonsv1.ClusterResourceSet{}).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(r.selecting), builder.WithPredicates(beyondStatus)).
		Watches(&infrav1.AzureMachine{}, handler.EnqueueRequestsFromMapFunc(r.selectingClusterOf), builder.WithPredicates(apiChanged)).
		Watches(&addonsv1.ClusterResourceSetBinding{}, handler.EnqueueRequestsFromMapFunc(boundSets)).
		WatchesRawSource(r.resourceChanges(mgr))
}

// setsIn returns a request for each matching set of a namespace.
func (r resourceSetReconciler) setsIn(ctx context.Context, namespace string, match func(*addonsv1.ClusterResourceSet) bool) (requests []reconcile.Request) {
	var sets addonsv1.ClusterResourceSetList
	if err := r.deps.Client.List(ctx, &sets, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
		r.deps.Log.Errorf(ctx, err, "finding the ClusterResourceSets to wake")
	}
	for i := range sets.Items {
		if set := &sets.Items[i]; match(set) {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(set)})
		}
	}
	return requests
}

func (r resourceSetReconciler) selecting(ctx context.Context, cluster client.Object) []reconcile.Request {
	return r.setsIn(ctx, cluster.GetNamespace(), func(set *addonsv1.ClusterResourceSet) bool { return model.SetSelects(set, cluster) })
}

func (r resourceSetReconciler) selectingClusterOf(ctx context.Context, masters client.Object) []reconcile.Request {
	var cluster clusterv1.Cluster
	if r.deps.Client.Get(ctx, client.ObjectKey{Namespace: masters.GetNamespace(), Name: clusterOf(masters)}, &cluster, client.UnsafeDisableDeepCopy) != nil {
		return nil
	}
	return r.selecting(ctx, &cluster)
}

func boundSets(_ context.Context, obj client.Object) (requests []reconcile.Request) {
	binding, _ := obj.(*addonsv1.ClusterResourceSetBinding)
	for _, entry := range binding.Spec.Bindings {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKey{Namespace: binding.Namespace, Name: entry.ClusterResourceSetName}})
	}
	return requests
}

func (r resourceSetReconciler) begin(ctx context.Context, obj *addonsv1.ClusterResourceSet) (p *scope.ResourceSet, err error) {
	p = &scope.ResourceSet{Object: obj}
	if obj.DeletionTimestamp != nil {
		return p, nil
	}
	if p.Spec, err = model.NewResourceSet(obj); err != nil {
		return p, scope.Invalid(err)
	}
	if p.Resources, err = r.resourcesOf(ctx, obj); err != nil {
		return p, err
	}
	return p, r.selectClusters(ctx, p)
}

// resourcesOf reads the management cluster itself, since the cache has no ConfigMaps and only the clusters' Secrets.
func (r resourceSetReconciler) resourcesOf(ctx context.Context, set *addonsv1.ClusterResourceSet) (map[addonsv1.ResourceRef]client.Object, error) {
	found := map[addonsv1.ResourceRef]client.Object{}
	for _, ref := range set.Spec.Resources {
		var obj client.Object = &corev1.ConfigMap{}
		if ref.Kind == string(addonsv1.SecretClusterResourceSetResourceKind) {
			obj = &corev1.Secret{}
		}
		err := r.deps.Live.Get(ctx, client.ObjectKey{Namespace: set.Namespace, Name: ref.Name}, obj)
		if observed.Note(ctx, ref.Name, obj, err); err == nil {
			found[ref] = obj
		} else if client.IgnoreNotFound(err) != nil {
			return nil, microerror.Mask(err)
		}
	}
	return found, nil
}

func (r resourceSetReconciler) selectClusters(ctx context.Context, p *scope.ResourceSet) error {
	obj := p.Object
	var clusters clusterv1.ClusterList
	inShard := client.MatchingLabels{} // The daemon's cache has no others, but a plan's has.
	if shard := r.deps.Settings.Shard; shard != "" {
		inShard[clusterv1.WatchLabel] = shard
	}
	if err := r.deps.Client.List(ctx, &clusters, client.InNamespace(obj.Namespace), inShard, client.UnsafeDisableDeepCopy); err != nil {
		return microerror.Mask(err)
	}
	for i := range clusters.Items {
		cluster := &clusters.Items[i]
		if !p.Spec.Selects(cluster) || !isOurs(cluster) || cluster.DeletionTimestamp != nil {
			continue
		}
		var masters infrav1.AzureMachine
		err := r.deps.Client.Get(ctx, client.ObjectKey{Namespace: obj.Namespace, Name: cluster.Name + model.MastersSuffix}, &masters, client.UnsafeDisableDeepCopy)
		if client.IgnoreNotFound(err) != nil {
			return microerror.Mask(err)
		}
		p.Clusters = append(p.Clusters, scope.SelectedCluster{
			Cluster: cluster, SystemUID: masters.Annotations[model.ClusterUIDAnnotation],
			Suspended: r.paused(ctx, cluster) || model.HibernationPhaseOf(&masters).APIOff(),
		})
	}
	// The cache has no order, and messages must not change between reconciles.
	slices.SortFunc(p.Clusters, func(a, b scope.SelectedCluster) int { return strings.Compare(a.Name, b.Name) })
	return nil
}

// reportResourceSet keeps Cluster API's condition. Unlike Ready, it is false while a paused or hibernating cluster lacks something.
func reportResourceSet(obj *addonsv1.ClusterResourceSet, p *scope.ResourceSet, outcome chain.Outcome) {
	obj.Status.ObservedGeneration = observedGeneration(obj)
	c := metav1.Condition{
		Type: addonsv1.ClusterResourceSetResourcesAppliedCondition, ObservedGeneration: obj.Status.ObservedGeneration,
		Status: metav1.ConditionFalse, Reason: addonsv1.ClusterResourceSetResourcesNotAppliedReason,
	}
	lacking, known := p.Lacking.Lookup()
	if known {
		c.Message = fmt.Sprintf("%d/%d clusters", len(p.Clusters)-len(lacking), len(p.Clusters))
	}
	switch {
	case len(lacking) > 0:
		c.Message += ", not " + scope.Some(lacking)
	case known && outcome.State == chain.StateDone:
		c.Status, c.Reason = metav1.ConditionTrue, addonsv1.ClusterResourceSetResourcesAppliedReason
	case outcome.Reason == addonsv1.ClusterResourceSetResourcesAppliedWrongSecretTypeReason:
		c.Reason = outcome.Reason
	}
	putCondition(obj, c)
}
