package model

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// OwnerOf returns an object's reference to its owning Cluster or MachinePool, or nil.
func OwnerOf(obj metav1.Object, kind string) *metav1.OwnerReference {
	for _, ref := range obj.GetOwnerReferences() {
		if IsReferenceTo(ref, kind) {
			return &ref
		}
	}
	return nil
}

// IsReferenceTo reports whether ref names an object of one of Cluster API's core kinds.
func IsReferenceTo(ref metav1.OwnerReference, kind string) bool {
	return ref.Kind == kind && strings.HasPrefix(ref.APIVersion, clusterv1.GroupVersion.Group+"/")
}

// OwnedBy reports whether obj has been adopted by this very owner, and not by an earlier one of its name.
func OwnedBy(obj, owner metav1.Object, kind string) bool {
	ref := OwnerOf(obj, kind)
	return ref != nil && ref.UID == owner.GetUID()
}

// ControllerRef returns a reference to one of Cluster API's core objects as a controller. It does not block
// the owner's deletion: the operator's finalizers decide the order.
func ControllerRef(owner metav1.Object) metav1.OwnerReference {
	return metav1.OwnerReference{
		APIVersion: clusterv1.GroupVersion.String(), Kind: KindOf(owner), Name: owner.GetName(), UID: owner.GetUID(), Controller: new(true),
	}
}
