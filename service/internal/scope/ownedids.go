package scope

import (
	"context"
	"slices"
	"strings"

	"github.com/giantswarm/microerror"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// OwnedIDs is an object's record of the things in Azure that are its own and
// cannot carry tags, such as subnets and role assignments. A thing is claimed
// before it is created, and the claim is dropped after it is gone.
type OwnedIDs struct {
	deps  *Deps
	scope *Base
}

// OwnedIDs returns the claims of the reconcile's object.
func (d *Deps) OwnedIDs(p Placed) OwnedIDs { return OwnedIDs{d, p.Common()} }

// All returns what is claimed.
func (c OwnedIDs) All() []model.ID { return model.OwnedIDsOf(c.scope.Object) }

// Has reports whether id is claimed.
func (c OwnedIDs) Has(id model.ID) bool { return slices.ContainsFunc(c.All(), id.Equal) }

// Add claims ids.
func (c OwnedIDs) Add(ctx context.Context, ids ...model.ID) error {
	fresh := slices.DeleteFunc(slices.Clone(ids), c.Has)
	return c.set(ctx, append(c.All(), fresh...))
}

// Drop gives up the claims on ids.
func (c OwnedIDs) Drop(ctx context.Context, ids ...model.ID) error {
	return c.set(ctx, slices.DeleteFunc(c.All(), func(id model.ID) bool { return slices.ContainsFunc(ids, id.Equal) }))
}

// Delete deletes from Azure the claimed things that doomed accepts, and returns nil once they are gone.
func (c OwnedIDs) Delete(ctx context.Context, selected func(model.ID) bool) error {
	var gone []model.ID
	var errs []error
	for _, id := range c.All() {
		if !selected(id) {
			continue
		}
		err := azure.Delete(ctx, c.scope.Azure, id)
		if errs = append(errs, err); err == nil {
			gone = append(gone, id)
		}
	}
	return chain.Join(append(errs, c.Drop(ctx, gone...))...)
}

func (c OwnedIDs) set(ctx context.Context, ids []model.ID) error {
	if slices.Equal(ids, c.All()) {
		return nil
	}
	return c.deps.Edit(ctx, c.scope.Object, func() { model.WriteAnnotation(c.scope.Object, model.OwnedIDsAnnotation, ids) })
}

// The claims of an object that goes without its things wait in a Secret, with
// the placement that they belong to, for the object that takes the things up.
var savedKeys = map[string]string{"placement": model.PlacementAnnotation, "claims": model.OwnedIDsAnnotation}

func (c OwnedIDs) secretName() string {
	return c.scope.Object.GetName() + "-" + strings.ToLower(Kind(c.scope.Object)) + "-claims"
}

// SaveToSecret saves the claims for a later object of the same name.
func (c OwnedIDs) SaveToSecret(ctx context.Context) error {
	if len(c.All()) == 0 {
		return nil
	}
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: c.scope.Object.GetNamespace(), Name: c.secretName(),
			Labels: map[string]string{clusterv1.ClusterNameLabel: c.scope.Placement.Cluster, managedByLabel: managedBy},
		},
		Data: map[string][]byte{},
	}
	for key, annotation := range savedKeys {
		secret.Data[key] = []byte(c.scope.Object.GetAnnotations()[annotation])
	}
	err := c.deps.Create(ctx, secret)
	if apierrors.IsAlreadyExists(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil
	}
	return err
}

// LoadFromSecret takes over what an earlier object of the same name and placement
// bequeathed. The placement must have been recorded.
func (c OwnedIDs) LoadFromSecret(ctx context.Context) error {
	// The cache will do: a bequest is older than its heir, and is looked for in every reconcile.
	var secret corev1.Secret
	if err := c.deps.Client.Get(ctx, client.ObjectKey{Namespace: c.scope.Object.GetNamespace(), Name: c.secretName()}, &secret); err != nil {
		return microerror.Mask(client.IgnoreNotFound(err))
	}
	earlier := &metav1.ObjectMeta{Namespace: secret.Namespace, Name: c.scope.Object.GetName()}
	for key, annotation := range savedKeys {
		model.Annotate(earlier, annotation, string(secret.Data[key]))
	}
	if was, _ := model.PlacementOf(earlier); was == nil || was.CheckChange(c.scope.Placement) != nil {
		return nil
	}
	if err := c.Add(ctx, model.OwnedIDsOf(earlier)...); err != nil {
		return err
	}
	return c.deps.Delete(ctx, &secret)
}
