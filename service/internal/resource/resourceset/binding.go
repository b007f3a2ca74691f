package resourceset

import (
	"context"
	"slices"
	"time"

	"github.com/giantswarm/microerror"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// clusterGrace is how long a binding may be without its Cluster, which a restore may bring later.
const clusterGrace = 10 * time.Minute

// binding records what all sets have applied to the Cluster of its name. It has no owner, so that
// the garbage collector does not take a restored one. The zero binding has nothing applied.
type binding struct {
	addonsv1.ClusterResourceSetBinding
}

func readBinding(ctx context.Context, from client.Reader, key client.ObjectKey) (b binding, err error) {
	err = from.Get(ctx, key, &b.ClusterResourceSetBinding)
	return b, microerror.Mask(client.IgnoreNotFound(err))
}

// isFor is false for the binding of an earlier cluster of the same name. One that Cluster API wrote does not tell.
func (b *binding) isFor(c scope.SelectedCluster) bool {
	uid := b.Annotations[model.ClusterUIDAnnotation]
	return uid == "" || uid == c.SystemUID
}

// isFromUpstream reports whether Cluster API bound the set, and we have not written the binding since.
func (b *binding) isFromUpstream(p *scope.ResourceSet) bool {
	return b.indexOf(p.Object) >= 0 && b.Annotations[model.ClusterUIDAnnotation] == ""
}

// due returns the sources that the cluster does not have as the set's strategy demands.
func (b *binding) due(p *scope.ResourceSet, c scope.SelectedCluster, sources []source) []source {
	i := b.indexOf(p.Object)
	if i < 0 || !b.isFor(c) {
		return sources
	}
	return slices.DeleteFunc(slices.Clone(sources), func(s source) bool {
		entry := b.Spec.Bindings[i].GetResource(s.ResourceRef)
		return entry != nil && ptr.Deref(entry.Applied, false) && (!p.Spec.Reconcile || entry.Hash == s.hash)
	})
}

func (b *binding) indexOf(set *addonsv1.ClusterResourceSet) int {
	return slices.IndexFunc(b.Spec.Bindings, func(entry addonsv1.ResourceSetBinding) bool { return entry.ClusterResourceSetName == set.Name })
}

// record says in a cluster's binding whether sources are applied.
func (r resource) record(ctx context.Context, p *scope.ResourceSet, c scope.SelectedCluster, applied bool, sources ...source) error {
	return r.editBinding(ctx, client.ObjectKeyFromObject(c), func(b *binding) {
		if !b.isFor(c) {
			b.Spec.Bindings = nil
		}
		b.Spec.ClusterName = c.Name
		model.Annotate(b, model.ClusterUIDAnnotation, c.SystemUID)
		b.OwnerReferences = slices.DeleteFunc(b.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.Kind == model.KindResourceSet })
		entries := b.GetOrCreateBinding(p.Object)
		for _, s := range sources {
			if was := entries.GetResource(s.ResourceRef); was == nil || was.Hash != s.hash || ptr.Deref(was.Applied, false) != applied {
				entries.SetBinding(addonsv1.ResourceBinding{ResourceRef: s.ResourceRef, Hash: s.hash, Applied: &applied, LastAppliedTime: metav1.NewTime(r.deps.Clock.Now())})
			}
		}
	})
}

// editBinding creates a binding for its first set, and deletes it with its last. Several sets may be writing it.
func (r resource) editBinding(ctx context.Context, key client.ObjectKey, change func(*binding)) error {
	overtaken := func(err error) bool {
		return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err)
	}
	return retry.OnError(retry.DefaultRetry, overtaken, func() error {
		live, err := readBinding(ctx, r.deps.Live, key)
		if err != nil {
			return err
		}
		wanted := binding{*live.DeepCopy()}
		wanted.Namespace, wanted.Name = key.Namespace, key.Name
		change(&wanted)
		switch exists, empty := live.Name != "", len(wanted.Spec.Bindings) == 0; {
		case exists && empty:
			return microerror.Mask(r.deps.Client.Delete(ctx, &live.ClusterResourceSetBinding, client.Preconditions{ResourceVersion: &live.ResourceVersion}))
		case exists:
			return r.deps.Edit(ctx, &live.ClusterResourceSetBinding, func() { live = wanted })
		case empty:
			return nil
		}
		return r.deps.Create(ctx, &wanted.ClusterResourceSetBinding)
	})
}

// unbind takes the set out of those bindings of its namespace that are obsolete. Nothing leaves the clusters.
func (r resource) unbind(ctx context.Context, p *scope.ResourceSet, from client.Reader, obsolete func(*binding) bool) error {
	var list addonsv1.ClusterResourceSetBindingList
	if err := from.List(ctx, &list, client.InNamespace(p.Object.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return microerror.Mask(err)
	}
	for _, item := range list.Items {
		if b := (&binding{item}); b.indexOf(p.Object) < 0 || !obsolete(b) {
			continue
		}
		if err := r.editBinding(ctx, client.ObjectKeyFromObject(&item), func(b *binding) { b.RemoveBinding(p.Object) }); err != nil {
			return err
		}
	}
	return nil
}

// clusterDeleted is false if that cannot be told.
func (r resource) clusterDeleted(ctx context.Context, b *binding) bool {
	var cluster clusterv1.Cluster
	key := client.ObjectKeyFromObject(b)
	if err := r.deps.Client.Get(ctx, key, &cluster, client.UnsafeDisableDeepCopy); err == nil {
		return cluster.DeletionTimestamp != nil
	}
	// The cache lacks the Clusters of other shards.
	return r.deps.Clock.Since(b.CreationTimestamp.Time) > clusterGrace && apierrors.IsNotFound(r.deps.Live.Get(ctx, key, &cluster))
}
