package webhook

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// checkDeletion refuses to begin a deletion that the policy protect would hold, since Kubernetes
// cannot take one back. One that has begun, with a namespace or an owner, is the controllers' to hold:
// a refusal would only keep the unprotected objects beside it from going.
func checkDeletion(ctx context.Context, reader client.Reader, old *unstructured.Unstructured) error {
	obj, err := decode(old)
	if err != nil {
		return err
	}
	if mark, marked := obj.GetAnnotations()[model.DeletionApprovedAnnotation]; obj.GetDeletionTimestamp() != nil || (marked && mark == string(obj.GetUID())) {
		return nil
	}
	r := &review{reader: reader}
	for _, holder := range r.policyHolders(ctx, obj) {
		if protected(holder) {
			r.refuse(annotation(model.DeletionPolicyAnnotation),
				"the %s %s is protected: set this annotation on it to delete, or to orphan to keep what is in Azure, and then delete again",
				scope.Kind(holder), holder.GetName())
		}
	}
	if len(r.found) == 0 || sibling[corev1.Namespace](ctx, r, "", obj.GetNamespace()).DeletionTimestamp != nil {
		return r.err
	}
	return refusal{apierrors.NewInvalid(old.GroupVersionKind().GroupKind(), obj.GetName(), r.found)}
}

// policyHolders returns the objects whose deletion policy covers obj.
func (r *review) policyHolders(ctx context.Context, obj client.Object) []client.Object {
	var cluster string
	switch o := obj.(type) {
	case *corev1.Namespace:
		return r.withPolicy(ctx, o.Name)
	case *clusterv1.Cluster, *azurev1.ResourceGroup, *azurev1.MySQLServer, *azurev1.MySQLFirewallRule:
		return []client.Object{obj}
	case *clusterv1.MachinePool:
		if isOurPool(o) {
			cluster = o.Spec.ClusterName
		}
	case *clusterv1.MachineDeployment:
		if model.IsOurDeployment(o) {
			cluster = o.Spec.ClusterName
		}
	case *controlplanev1.KubeadmControlPlane:
		if owner := sibling[clusterv1.Cluster](ctx, r, o.Namespace, clusterOf(o)); model.ControlPlaneOf(owner) == o.Name {
			return []client.Object{owner}
		}
	default:
		if placement, _ := model.PlacementOf(obj); placement != nil {
			cluster = placement.Cluster
		} else {
			cluster = clusterOf(obj)
		}
	}
	return []client.Object{sibling[clusterv1.Cluster](ctx, r, obj.GetNamespace(), cluster)}
}

// clusterOf names the Cluster that has adopted obj, if one has.
func clusterOf(obj client.Object) string {
	if owner := model.OwnerOf(obj, model.KindCluster); owner != nil {
		return owner.Name
	}
	return ""
}

// withPolicy returns a namespace's objects of the kinds that have a deletion policy.
func (r *review) withPolicy(ctx context.Context, namespace string) (objects []client.Object) {
	for _, list := range []client.ObjectList{
		&clusterv1.ClusterList{}, &azurev1.ResourceGroupList{}, &azurev1.MySQLServerList{}, &azurev1.MySQLFirewallRuleList{},
	} {
		r.read(r.reader.List(ctx, list, client.InNamespace(namespace)))
		r.read(meta.EachListItem(list, func(item runtime.Object) error {
			if obj, ok := item.(client.Object); ok {
				objects = append(objects, obj)
			}
			return nil
		}))
	}
	return objects
}

func protected(obj client.Object) bool {
	if cluster, ok := obj.(*clusterv1.Cluster); ok && !isOurs(cluster) {
		return false
	}
	policy, _ := model.DeletionPolicyOf(obj)
	return policy == model.PolicyProtect && obj.GetDeletionTimestamp() == nil
}
