package dependents

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// withoutCascade returns a release if owner was deleted with --cascade=orphan. It
// says so itself until the garbage collector has cut its children loose, and
// they show it afterwards: they have things in Azure, and no owner.
func withoutCascade(owner client.Object, children []client.Object) error {
	loose := func(child client.Object) bool {
		// In a foreground deletion, the garbage collector takes this owner off masters that have a KubeadmControlPlane too.
		if child.GetAnnotations()[model.KubeadmAnnotation] != "" {
			return false
		}
		placement, _ := model.PlacementOf(child)
		return placement != nil && model.OwnerOf(child, scope.Kind(owner)) == nil && !deletionApproved(child)
	}
	if controllerutil.ContainsFinalizer(owner, metav1.FinalizerOrphanDependents) || slices.ContainsFunc(children, loose) {
		return releaseWithoutCascade()
	}
	return nil
}

func releaseWithoutCascade() error {
	return chain.Release(reason.LeftInAzure, "it was deleted without its dependents, which stay as they are, in Azure too")
}
