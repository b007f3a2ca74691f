package webhook

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// bootstrapSecret checks the Secret with a node group's own bootstrap data, if there is one yet.
func (r *review) bootstrapSecret(ctx context.Context, namespace, name string) {
	if secret := sibling[corev1.Secret](ctx, r, namespace, name); secret.Name != "" {
		r.add(model.CheckBootstrapSecret(secret))
	}
}

// roomForGroup refuses a MachinePool or a MachineDeployment that is one too many for its cluster.
// It lists those that the cluster has adopted and those that none has, and not a whole namespace's.
func (r *review) roomForGroup(ctx context.Context, namespace, cluster string) {
	unadopted, err := labels.NewRequirement(clusterv1.ClusterNameLabel, selection.DoesNotExist, nil)
	r.read(err)
	var groups int
	for _, selector := range []labels.Selector{labels.SelectorFromSet(labels.Set{clusterv1.ClusterNameLabel: cluster}), labels.NewSelector().Add(*unadopted)} {
		var pools clusterv1.MachinePoolList
		var deployments clusterv1.MachineDeploymentList
		for _, list := range []client.ObjectList{&pools, &deployments} {
			r.read(r.reader.List(ctx, list, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: selector}, client.UnsafeDisableDeepCopy))
		}
		for _, pool := range pools.Items {
			if pool.Spec.ClusterName == cluster && isOurPool(&pool) {
				groups++
			}
		}
		for _, md := range deployments.Items {
			if md.Spec.ClusterName == cluster && model.IsOurDeployment(&md) {
				groups++
			}
		}
	}
	r.add(model.CheckRoomForPool(cluster, groups))
}
