package dependents

import (
	"context"

	"github.com/giantswarm/microerror"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// obeyPolicy returns nil if a deleted Cluster may take its children's things along.
func obeyPolicy(ctx context.Context, deps *scope.Deps, cluster *clusterv1.Cluster, children []client.Object) error {
	switch policy, _ := model.DeletionPolicyOf(cluster); policy {
	case model.PolicyDelete:
		return nil
	case model.PolicyOrphan:
		if err := leaveSecrets(ctx, deps, cluster); err != nil {
			return err
		}
		return orphan(ctx, deps, children)
	default:
		return hold(ctx, deps, cluster, children)
	}
}

// obeyClustersPolicy is obeyPolicy for a MachinePool or a MachineDeployment. A tool that prunes a
// cluster's manifests may begin with its pools, so the policy covers them too.
func obeyClustersPolicy(ctx context.Context, deps *scope.Deps, group client.Object, clusterName string, children []client.Object) error {
	if deletionApproved(group) {
		return nil
	}
	var cluster clusterv1.Cluster
	found, err := readOwner(ctx, deps, group, &cluster, clusterName)
	switch policy, _ := model.DeletionPolicyOf(&cluster); {
	case err != nil:
		return err
	case !found || policy == model.PolicyOrphan:
		return orphan(ctx, deps, children)
	case policy == model.PolicyProtect:
		return hold(ctx, deps, &cluster, children)
	}
	return nil
}

// hold also halts a deletion that has begun.
func hold(ctx context.Context, deps *scope.Deps, cluster *clusterv1.Cluster, children []client.Object) error {
	if err := setApproval(ctx, deps, children, false); err != nil {
		return err
	}
	return protected(cluster)
}

func protected(obj client.Object) error {
	if _, invalid := model.DeletionPolicyOf(obj); invalid != nil {
		return chain.Stalled(reason.DeletionProtected, "nothing is deleted until the %s %s is mended: %v", scope.Kind(obj), obj.GetName(), invalid)
	}
	return chain.Stalled(reason.DeletionProtected,
		"the %s %s is protected, so nothing is deleted: set its annotation %s to delete to go on, or to orphan to let go of the objects and keep what is in Azure",
		scope.Kind(obj), obj.GetName(), model.DeletionPolicyAnnotation)
}

// orphan deletes the children unmarked. Each lets go once it finds its owner gone.
func orphan(ctx context.Context, deps *scope.Deps, children []client.Object) error {
	if err := setApproval(ctx, deps, children, false); err != nil {
		return err
	}
	for _, child := range children {
		if err := deps.Delete(ctx, child); err != nil {
			return err
		}
	}
	return chain.Release(reason.LeftInAzure, "nothing in Azure is deleted, since the Cluster asks for that or is gone: apply the manifests again to take it up")
}

// leaveSecrets keeps a cluster's Secrets for whoever takes it up, but lets a person delete them.
func leaveSecrets(ctx context.Context, deps *scope.Deps, cluster *clusterv1.Cluster) error {
	var secrets corev1.SecretList
	if err := deps.Live.List(ctx, &secrets, client.InNamespace(cluster.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.Name}); err != nil {
		return microerror.Mask(err)
	}
	for i := range secrets.Items {
		secret := &secrets.Items[i]
		if err := deps.Edit(ctx, secret, func() { controllerutil.RemoveFinalizer(secret, model.Finalizer) }); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}
