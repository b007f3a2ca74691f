package scope

import (
	"context"

	"github.com/giantswarm/microerror"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/azure-operator/azure-operator/service/internal/drift"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/observed"
)

// The label that tells the Secrets which the operator made from those that users supplied.
const (
	managedByLabel = "app.kubernetes.io/managed-by"
	managedBy      = "azure-operator"
)

// MadeByOperator reports whether the operator made the Secret.
func MadeByOperator(secret *corev1.Secret) bool { return secret.Labels[managedByLabel] == managedBy }

// keptForAnnotation is on a Secret that outlives its cluster, and names what still needs it.
const keptForAnnotation = model.Prefix + "kept-for"

// CreatedByOperator selects the Secrets that the operator made.
var CreatedByOperator = client.MatchingLabels{managedByLabel: managedBy}

// Secrets are one cluster's Secrets. They carry its label and our finalizer, and
// no owner reference: after a restore, the garbage collector would take a CA
// whose owner has a new UID.
type Secrets struct {
	deps    *Deps
	cluster types.NamespacedName
	reads   *drift.ReadSet
}

// Secrets returns the Secrets of the scope's Cluster.
func (d *Deps) Secrets(p Placed) Secrets {
	return Secrets{d, p.Common().ClusterKey(), &p.Common().ReadSet}
}

// Get returns a Secret of the cluster's namespace, or nil if there is none. A later change of it
// has the object reconciled again.
func (s Secrets) Get(ctx context.Context, name string) (*corev1.Secret, error) {
	secret, key := &corev1.Secret{}, types.NamespacedName{Namespace: s.cluster.Namespace, Name: name}
	var source drift.Source = cachedSecrets{s.deps}
	err := s.deps.Client.Get(ctx, key, secret)
	if apierrors.IsNotFound(err) { // The cache may be behind, and holds only Secrets with a cluster's label.
		source, err = liveSecret{s.deps, key}, s.deps.Live.Get(ctx, key, secret)
	}
	observed.Note(ctx, name, secret, err)
	s.reads.Add(func() drift.Fingerprint { return secretView(secret).Fingerprint(source, secretKey(key)) })
	if err != nil {
		return nil, microerror.Mask(client.IgnoreNotFound(err))
	}
	return secret, nil
}

// Create stores a new Secret. It fails if there is one of that name.
func (s Secrets) Create(ctx context.Context, name string, data map[string][]byte) (*corev1.Secret, error) {
	secret := s.New(name, data)
	return secret, s.deps.Create(ctx, secret)
}

// New returns a Secret that is yet to be stored.
func (s Secrets) New(name string, data map[string][]byte) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: s.cluster.Namespace, Name: name, Finalizers: []string{model.Finalizer},
			Labels: map[string]string{clusterv1.ClusterNameLabel: s.cluster.Name, managedByLabel: managedBy},
		},
		Type: clusterv1.ClusterSecretType,
		Data: data,
	}
}

// Keep gives a Secret that the user supplied, or restored, the label and the finalizer.
func (s Secrets) Keep(ctx context.Context, secret *corev1.Secret) error {
	return s.deps.Edit(ctx, secret, func() {
		metav1.SetMetaDataLabel(&secret.ObjectMeta, clusterv1.ClusterNameLabel, s.cluster.Name)
		model.Annotate(secret, keptForAnnotation, "")
		if secret.DeletionTimestamp == nil {
			controllerutil.AddFinalizer(secret, model.Finalizer)
		}
	})
}

// TakeOver makes a Secret that upstream generated one that the operator made. change, if set, edits it in the same write.
func (s Secrets) TakeOver(ctx context.Context, secret *corev1.Secret, change func()) error {
	return s.deps.Edit(ctx, secret, func() {
		secret.OwnerReferences = nil
		metav1.SetMetaDataLabel(&secret.ObjectMeta, clusterv1.ClusterNameLabel, s.cluster.Name)
		metav1.SetMetaDataLabel(&secret.ObjectMeta, managedByLabel, managedBy)
		if change != nil {
			change()
		}
	})
}

// Retain lets a Secret outlive its cluster, until a person deletes it.
func (s Secrets) Retain(ctx context.Context, secret *corev1.Secret, neededBy string) error {
	return client.IgnoreNotFound(s.deps.Edit(ctx, secret, func() {
		model.Annotate(secret, keptForAnnotation, neededBy)
		// One that is being deleted would go at once.
		if secret.DeletionTimestamp == nil {
			controllerutil.RemoveFinalizer(secret, model.Finalizer)
		}
	}))
}

// Release takes the finalizer off a Secret, and deletes it if the operator made it.
func (s Secrets) Release(ctx context.Context, secret *corev1.Secret) error {
	if err := s.deps.Edit(ctx, secret, func() {
		controllerutil.RemoveFinalizer(secret, model.Finalizer)
		model.Annotate(secret, model.ClusterUIDAnnotation, "") // A user's own CA may serve the next cluster.
	}); err != nil {
		return client.IgnoreNotFound(err)
	}
	if !MadeByOperator(secret) {
		return nil
	}
	return s.deps.Delete(ctx, secret)
}

// ReleaseSecrets releases every Secret with the cluster's label, but for those that were retained.
func (d *Deps) ReleaseSecrets(ctx context.Context, cluster types.NamespacedName) error {
	s := Secrets{deps: d, cluster: cluster}
	var list corev1.SecretList
	err := s.deps.Live.List(ctx, &list, client.InNamespace(s.cluster.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: s.cluster.Name})
	if err != nil {
		return microerror.Mask(err)
	}
	for i := range list.Items {
		if list.Items[i].Annotations[keptForAnnotation] != "" {
			continue
		}
		if err := s.Release(ctx, &list.Items[i]); err != nil {
			return err
		}
	}
	return nil
}
