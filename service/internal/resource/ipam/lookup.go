package ipam

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/giantswarm/microerror"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// The cache's indexes, without which each reconcile would go through every cluster's claims.
const (
	byLabel   = "label"
	byVNet    = "vnet"
	byCluster = "clusterName"
)

// AddIndexes adds the fields by which the allocator finds objects in its cache.
func AddIndexes(ctx context.Context, indexer client.FieldIndexer) error {
	return errors.Join(
		indexer.IndexField(ctx, &v1alpha1.AddressRange{}, byLabel, func(obj client.Object) (keys []string) {
			for _, label := range []string{scopeLabel, networkLabel, tentativeLabel} {
				if s := (selector{label, obj.GetLabels()[label]}); s.value != "" || label == scopeLabel {
					keys = append(keys, s.key())
				}
			}
			return keys
		}),
		indexer.IndexField(ctx, &infrav1.AzureCluster{}, byVNet, func(obj client.Object) []string {
			if placement, _ := model.PlacementOf(obj); placement != nil {
				return []string{placement.VNet.Key()}
			}
			return nil
		}),
		indexer.IndexField(ctx, &clusterv1.MachinePool{}, byCluster, clusterName),
		indexer.IndexField(ctx, &clusterv1.MachineDeployment{}, byCluster, clusterName),
	)
}

func clusterName(group client.Object) []string {
	switch g := group.(type) {
	case *clusterv1.MachinePool:
		return []string{g.Spec.ClusterName}
	case *clusterv1.MachineDeployment:
		return []string{g.Spec.ClusterName}
	}
	return nil
}

// selector picks claims by the value of a label or, without a value, by its absence.
type selector struct{ label, value string }

func (s selector) key() string { return s.label + "=" + s.value }

// ApplyToList implements client.ListOption.
func (s selector) ApplyToList(options *client.ListOptions) {
	if s.value != "" {
		client.MatchingLabels{s.label: s.value}.ApplyToList(options)
		return
	}
	absent, err := labels.NewRequirement(s.label, selection.DoesNotExist, nil)
	utilruntime.Must(err)
	options.LabelSelector = labels.NewSelector().Add(*absent)
}

func inScope(scope string) selector {
	if scope == globalScope {
		return selector{label: scopeLabel}
	}
	return selector{scopeLabel, digest(scope)}
}

// known returns claims as the cache has them. They must not be changed.
func (m *IPAM) known(ctx context.Context, s selector) (claims, error) {
	return list(ctx, m.deps.Client, s, client.MatchingFields{byLabel: s.key()}, client.UnsafeDisableDeepCopy)
}

// knownIn returns a scope's claims as the watch or the cache has them.
func (m *IPAM) knownIn(ctx context.Context, scope string) (scopeClaims, error) {
	if all, filled := m.store.claims(scope); filled {
		return all, nil
	}
	all, err := m.known(ctx, inScope(scope))
	return all.parsed(), err
}

// manyClaims is the size of a scope from which a list of its specs costs more than reading the new ones one by one.
const manyClaims = 50

// refresh returns claims as the API server has them, given an earlier list of them.
// Of many, only the metadata is listed: a spec never changes.
func (m *IPAM) refresh(ctx context.Context, earlier scopeClaims, options ...client.ListOption) (scopeClaims, error) {
	if len(earlier) < manyClaims {
		all, err := list(ctx, m.deps.Live, options...)
		return all.parsed(), err
	}
	var found metav1.PartialObjectMetadataList
	found.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("AddressRangeList"))
	if err := m.deps.Live.List(ctx, &found, options...); err != nil {
		return nil, microerror.Mask(err)
	}
	specs := make(map[types.UID]*v1alpha1.AddressRangeSpec, len(earlier))
	for _, c := range earlier {
		specs[c.UID] = &c.Spec
	}
	all := make(claims, 0, len(found.Items))
	for _, item := range found.Items {
		if spec, ok := specs[item.UID]; ok {
			all = append(all, claim{v1alpha1.AddressRange{ObjectMeta: item.ObjectMeta, Spec: *spec}})
			continue
		}
		// One that has gone since cannot conflict, and one that has replaced it is the later of the two.
		c, err := get(ctx, m.deps.Live, item.Name)
		if err != nil {
			return nil, err
		}
		if c.exists() {
			all = append(all, c)
		}
	}
	return all.sorted().parsed(), nil
}

// list returns claims in the order of their names.
func list(ctx context.Context, from client.Reader, options ...client.ListOption) (claims, error) {
	var found v1alpha1.AddressRangeList
	if err := from.List(ctx, &found, options...); err != nil {
		return nil, microerror.Mask(err)
	}
	all := make(claims, len(found.Items))
	for i, item := range found.Items {
		all[i] = claim{item}
	}
	return all.sorted(), nil
}

func (cs claims) sorted() claims {
	slices.SortFunc(cs, func(a, b claim) int { return strings.Compare(a.Name, b.Name) })
	return cs
}

// get returns the claim of that name, or the zero claim.
func get(ctx context.Context, from client.Reader, name string) (claim, error) {
	var c claim
	err := from.Get(ctx, client.ObjectKey{Name: name}, &c.AddressRange)
	return c, microerror.Mask(client.IgnoreNotFound(err))
}
