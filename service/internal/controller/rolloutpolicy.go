package controller

import (
	"context"
	"maps"
	"slices"

	"github.com/giantswarm/microerror"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/waves"
)

// policyReconciler keeps the status of RolloutPolicies. Every shard runs one, on the Clusters of all shards.
// They come to the same result, and each write is under an optimistic lock.
type policyReconciler struct {
	*common
	// clusters is a cache of all Clusters.
	clusters client.Reader
}

func (r policyReconciler) Reconcile(ctx context.Context, obj *v1alpha1.RolloutPolicy) (reconcile.Result, error) {
	policy, invalid := model.NewRolloutPolicy(obj)
	var list clusterv1.ClusterList
	if err := r.clusters.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		return reconcile.Result{}, microerror.Mask(err)
	}
	selected := map[client.ObjectKey]*clusterv1.Cluster{}
	for i := range list.Items {
		if cluster := &list.Items[i]; policy.WaveOf(cluster) >= 0 {
			selected[client.ObjectKeyFromObject(cluster)] = cluster
		}
	}
	// A policy for other operators' clusters is theirs to keep.
	if len(selected) > 0 && !slices.ContainsFunc(slices.Collect(maps.Values(selected)), r.serves) {
		return reconcile.Result{}, nil
	}

	in := waves.Input{Policy: policy, Invalid: invalid, Last: obj.Status, Now: r.deps.Clock.Now()}
	decision, err := r.decide(ctx, in, selected)
	if err != nil {
		return reconcile.Result{}, err
	}
	if err := r.save(ctx, obj, waves.Status(in, decision, obj.Generation)); apierrors.IsConflict(err) {
		return reconcile.Result{RequeueAfter: policyDelay}, nil
	} else if err != nil || decision.Recheck.IsZero() {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	return reconcile.Result{RequeueAfter: min(decision.Recheck.Sub(in.Now), r.resync)}, nil
}

// serves reports whether this operator reconciles the Cluster.
func (r policyReconciler) serves(cluster *clusterv1.Cluster) bool {
	settings := r.deps.Settings
	return (settings.Namespace == "" || settings.Namespace == cluster.Namespace) && (settings.Shard == "" || settings.Shard == cluster.Labels[clusterv1.WatchLabel])
}

// decide begins or ends no admission on the word of the cache, which may be behind another shard's.
func (r policyReconciler) decide(ctx context.Context, in waves.Input, clusters map[client.ObjectKey]*clusterv1.Cluster) (waves.Decision, error) {
	for current := map[client.ObjectKey]bool{}; ; {
		in.Clusters = waves.Group(in.Policy, maps.Values(clusters))
		decision := waves.Decide(in)
		unconfirmed := slices.DeleteFunc(waves.Changed(in.Last.Waves, decision.Waves), func(key client.ObjectKey) bool { return current[key] })
		if len(unconfirmed) == 0 {
			return decision, nil
		}
		for _, key := range unconfirmed {
			clusters[key], current[key] = &clusterv1.Cluster{}, true
			if err := r.deps.Live.Get(ctx, key, clusters[key]); apierrors.IsNotFound(err) {
				delete(clusters, key)
			} else if err != nil {
				return decision, microerror.Mask(err)
			}
		}
	}
}

func (r policyReconciler) save(ctx context.Context, obj *v1alpha1.RolloutPolicy, status v1alpha1.RolloutPolicyStatus) error {
	if equality.Semantic.DeepEqual(obj.Status, status) {
		return nil
	}
	before := obj.DeepCopy()
	obj.Status = status
	if err := r.deps.Client.Status().Patch(ctx, obj, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); err != nil {
		return microerror.Mask(err)
	}
	if status.Phase != before.Status.Phase || status.Wave != before.Status.Wave {
		severity := corev1.EventTypeNormal
		if status.Phase == v1alpha1.RolloutHalted {
			severity = corev1.EventTypeWarning
		}
		// Events that differ in their note alone are merged, so the action names the wave.
		r.deps.Events.Eventf(obj, nil, severity, string(status.Phase), "roll out "+status.Wave, "%.1000s", meta.FindStatusCondition(status.Conditions, chain.ConditionReady).Message)
	}
	return nil
}
