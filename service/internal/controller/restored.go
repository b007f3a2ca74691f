package controller

import (
	"context"
	"fmt"
	"time"

	"github.com/giantswarm/microerror"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// recreation bounds the attempts to create an object whose predecessor is gone, to half a minute.
var recreation = wait.Backoff{Duration: 100 * time.Millisecond, Factor: 2, Steps: 9}

// recoverRestored saves an object that was restored with its owner references. They name
// UIDs that are no more, so the garbage collector deletes the object, often before
// any controller sees it. Kubernetes cannot take a deletion back, so the object is
// made again without them, and then adopted like a new one.
func (r *common) recoverRestored(ctx context.Context, obj client.Object) error {
	owned, restored := len(obj.GetOwnerReferences()) > 0, scope.Owned.Restored(obj)
	if owned && restored && obj.GetAnnotations()[model.DeletionApprovedAnnotation] != string(obj.GetUID()) {
		// An old marker alone proves nothing: a manifest that was exported to git brings one with every sync.
		if lives, err := r.anOwnerLives(ctx, obj); err != nil {
			return err
		} else if !lives {
			return r.recreate(ctx, obj)
		}
	}
	if (!owned && !restored) || obj.GetDeletionTimestamp() != nil {
		return nil
	}
	return r.deps.Edit(ctx, obj, func() {
		scope.Owned.Set(obj)
		// Without it, the copy of an object that was still waiting for its first resource would be gone unseen.
		controllerutil.AddFinalizer(obj, model.Finalizer)
	})
}

// anOwnerLives reports whether the garbage collector is known to leave obj alone.
func (r *common) anOwnerLives(ctx context.Context, obj client.Object) (bool, error) {
	for _, ref := range obj.GetOwnerReferences() {
		owner := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: ref.APIVersion, Kind: ref.Kind}}
		switch err := r.deps.Live.Get(ctx, client.ObjectKey{Namespace: obj.GetNamespace(), Name: ref.Name}, owner); {
		case err == nil && owner.UID == ref.UID:
			return true, nil
		case client.IgnoreNotFound(err) != nil && !apierrors.IsForbidden(err) && !meta.IsNoMatchError(err):
			return false, microerror.Mask(err)
		}
	}
	return false, nil
}

// recreate does so even if the garbage collector has not come yet: it may have
// decided already, and its deletion would then pass for the user's.
func (r *common) recreate(ctx context.Context, obj client.Object) error {
	// Only a name that is taken may stand in the way, since there is no way back.
	switch err := r.deps.Client.Create(ctx, successorOf(obj), client.DryRunAll); {
	case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		return nil
	case client.IgnoreAlreadyExists(err) != nil:
		return microerror.Mask(fmt.Errorf("the restored object has stale owner references, and cannot be made again without them: %w", err))
	}

	successor := successorOf(obj)
	ctx = context.WithoutCancel(ctx)
	if err := r.deps.Delete(ctx, obj); err != nil {
		return err
	}
	release := fmt.Appendf(nil, `{"metadata": {"uid": %q, "finalizers": null}}`, obj.GetUID())
	err := retry.OnError(recreation, func(error) bool { return true }, func() error {
		err := r.deps.Client.Patch(ctx, obj, client.RawPatch(client.Merge.Type(), release))
		if client.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) && !apierrors.IsInvalid(err) {
			return err // A conflict or an invalid UID means that a namesake has come since.
		}
		return client.IgnoreAlreadyExists(r.deps.Create(ctx, successor))
	})
	if err != nil {
		return microerror.Mask(fmt.Errorf("making the restored object again, which may have to be restored once more: %w", err))
	}
	return chain.ErrNotOurs // The successor gets a reconcile of its own.
}

func successorOf(obj client.Object) client.Object {
	successor := obj.DeepCopyObject().(client.Object) //nolint:forcetypeassert // A copy has its original's type.
	successor.SetUID("")
	successor.SetResourceVersion("")
	successor.SetDeletionTimestamp(nil)
	successor.SetDeletionGracePeriodSeconds(nil)
	successor.SetOwnerReferences(nil)
	controllerutil.RemoveFinalizer(successor, metav1.FinalizerDeleteDependents)
	model.Annotate(successor, string(scope.Owned), "")
	return successor
}
