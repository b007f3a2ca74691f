package webhook

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"gomodules.xyz/jsonpatch/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// DropStaleOwners returns the handler that takes from a new object its references to Cluster API's objects of
// another management cluster. The garbage collector would delete it at once, be it the Secret of a CA.
func DropStaleOwners(live client.Reader) admission.Handler {
	return admission.HandlerFunc(func(ctx context.Context, request admission.Request) admission.Response {
		var obj metav1.PartialObjectMetadata
		if err := json.Unmarshal(request.Object.Raw, &obj); err != nil {
			return admission.Errored(http.StatusBadRequest, err)
		}
		// The controllers tell a restored object of their own by these references.
		if slices.Contains(obj.Finalizers, model.Finalizer) {
			return admission.Allowed("")
		}
		var patches []jsonpatch.Operation
		for i, ref := range slices.Backward(obj.OwnerReferences) {
			if isStale(ctx, live, request.Namespace, ref) {
				patches = append(patches, jsonpatch.NewOperation("remove", "/metadata/ownerReferences/"+strconv.Itoa(i), nil))
			}
		}
		return admission.Patched("", patches...)
	})
}

// isStale is false for an owner that cannot be read.
func isStale(ctx context.Context, live client.Reader, namespace string, ref metav1.OwnerReference) bool {
	owner := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: ref.APIVersion, Kind: ref.Kind}}
	if !strings.HasSuffix(owner.GroupVersionKind().Group, clusterv1.GroupVersion.Group) {
		return false
	}
	err := live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: ref.Name}, owner)
	return apierrors.IsNotFound(err) || meta.IsNoMatchError(err) || (err == nil && owner.UID != ref.UID)
}
