// Package group keeps resource groups: a cluster's, whose region's zones it looks up, and a ResourceGroup's.
package group

import (
	"context"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// New returns the resource.
func New() chain.Resource[*scope.Infrastructure] {
	return chain.NewResource("group", ensure, func(ctx context.Context, p *scope.Infrastructure) error {
		return remove(ctx, &p.Base, p.Azure.InCluster)
	})
}

// Standalone keeps a ResourceGroup's group. One that exists already is used as it is.
func Standalone() chain.Resource[*scope.Group] {
	return chain.NewResource("group", func(ctx context.Context, p *scope.Group) error {
		id := p.Placement.Group()
		_, err := azure.Own(ctx, p.Azure, model.Ref{ID: id, Named: true}, nil, func(live *armresources.ResourceGroup) error {
			if live.ID == nil {
				p.ID.Set("")
			}
			return nil
		})
		if err == nil {
			p.ID.Set(id)
		}
		return err
	}, func(ctx context.Context, p *scope.Group) error {
		// Its servers have gone with their objects. One that is still there was orphaned, to be kept.
		return remove(ctx, &p.Base, func(azure.Resource) bool { return false })
	})
}

func ensure(ctx context.Context, p *scope.Infrastructure) error {
	region, err := p.Azure.Region(ctx)
	if err != nil {
		return err
	}
	p.Zones.Set(region.Zones())
	ref := model.Ref{ID: p.Placement.Group(), Named: p.Cluster.GroupNamed}
	_, err = azure.Own(ctx, p.Azure, ref, p.Cluster.Tags, azure.With(armresources.ResourceGroup{}))
	return p.Group.Unless(err)
}

// remove deletes our own group, which takes everything in it along, and so must
// first make sure that nothing in it is someone else's.
func remove(ctx context.Context, p *scope.Base, belongs func(azure.Resource) bool) error {
	foreign, err := foreignResources(ctx, p, belongs)
	if err != nil {
		return err
	}
	if keep, err := keepsGroup(p.Object, p.Placement.ResourceGroup, foreign); keep || err != nil {
		return err
	}
	return azure.DeleteOwned(ctx, p.Azure, p.Placement.Group())
}

// Members wraps resources whose deletion can be blocked by what others have put into our group, such
// as a NIC in our subnet. What cannot be deleted is then kept or deleted together with the group.
func Members(resources ...chain.Resource[*scope.Infrastructure]) []chain.Resource[*scope.Infrastructure] {
	wrapped := make([]chain.Resource[*scope.Infrastructure], len(resources))
	for i, r := range resources {
		wrapped[i] = chain.NewResource(r.Name(), r.EnsureCreated, func(ctx context.Context, p *scope.Infrastructure) error {
			refusal := r.EnsureDeleted(ctx, p)
			if !inUseInOwnGroup(refusal, p.Placement) {
				return refusal
			}
			foreign, err := foreignResources(ctx, &p.Base, p.Azure.InCluster)
			if err != nil || len(foreign) == 0 {
				return chain.Join(refusal, err)
			}
			_, err = keepsGroup(p.Object, p.Placement.ResourceGroup, foreign)
			return err
		})
	}
	return wrapped
}

// inUseInOwnGroup reports whether a deletion was refused for a network that deleting the group would take along.
func inUseInOwnGroup(refusal error, at model.Placement) bool {
	return azure.IsInUse(refusal) && at.VNet.GroupID().Equal(at.Group())
}

// foreignResources names what others have put into the group, if it is ours and not being deleted yet.
func foreignResources(ctx context.Context, p *scope.Base, belongs func(azure.Resource) bool) ([]string, error) {
	id := p.Placement.Group()
	group, err := azure.Get[azure.Resource](ctx, p.Azure, id)
	if err != nil || !p.Azure.Owns(*group) || group.Busy() {
		return nil, azure.IgnoreNotFound(err)
	}
	contents, err := azure.List[azure.Resource](ctx, p.Azure, id.Children("resources"))
	return describeForeign(contents, belongs), err
}

// describeForeign sorts the names, so that a message is the same in every reconcile.
func describeForeign(contents []*azure.Resource, belongs func(azure.Resource) bool) (foreign []string) {
	for _, r := range contents {
		if !belongs(*r) {
			foreign = append(foreign, r.ID.Describe())
		}
	}
	slices.Sort(foreign)
	return foreign
}

// keepsGroup reports whether the user wants a group kept for the foreign resources in it, or returns a stall that asks.
func keepsGroup(obj client.Object, group string, foreign []string) (bool, error) {
	if len(foreign) == 0 {
		return false, nil
	}
	switch strings.ToLower(strings.TrimSpace(obj.GetAnnotations()[model.ForeignResourcesAnnotation])) {
	case "keep":
		return true, nil
	case "delete":
		return false, nil
	}
	return false, chain.Stalled(reason.GroupNotEmpty,
		"the resource group %s holds %s, which is not its own: move that away, or annotate the %s with %s=keep to leave the group, or with =delete to delete everything in it",
		group, scope.Some(foreign), scope.Kind(obj), model.ForeignResourcesAnnotation)
}
