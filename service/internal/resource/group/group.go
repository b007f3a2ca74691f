// Package group keeps resource groups: a cluster's, whose region's zones it looks up, and a ResourceGroup's.
package group

import (
	"context"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"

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
	if len(foreign) > 0 {
		if keep, err := choice(p, foreign); keep || err != nil {
			return err
		}
	}
	return azure.DeleteOwned(ctx, p.Azure, p.Placement.Group())
}

// Holding returns resources whose things may be kept in use by strangers in our
// group, such as a NIC in our subnet. Those things then share the group's fate.
func Holding(resources ...chain.Resource[*scope.Infrastructure]) []chain.Resource[*scope.Infrastructure] {
	held := make([]chain.Resource[*scope.Infrastructure], len(resources))
	for i, r := range resources {
		held[i] = chain.NewResource(r.Name(), r.EnsureCreated, func(ctx context.Context, p *scope.Infrastructure) error {
			refusal := r.EnsureDeleted(ctx, p)
			if !azure.IsInUse(refusal) || !p.Placement.VNet.GroupID().Equal(p.Placement.Group()) {
				return refusal
			}
			foreign, err := foreignResources(ctx, &p.Base, p.Azure.InCluster)
			if err != nil || len(foreign) == 0 {
				return chain.Join(refusal, err)
			}
			_, err = choice(&p.Base, foreign)
			return err
		})
	}
	return held
}

// foreignResources names what others have put into the group, if it is ours and not being deleted yet.
func foreignResources(ctx context.Context, p *scope.Base, belongs func(azure.Resource) bool) (foreign []string, err error) {
	id := p.Placement.Group()
	group, err := azure.Get[azure.Resource](ctx, p.Azure, id)
	if err != nil || !p.Azure.Owns(*group) || group.Busy() {
		return nil, azure.IgnoreNotFound(err)
	}
	contents, err := azure.List[azure.Resource](ctx, p.Azure, id.Children("resources"))
	for _, r := range contents {
		if !belongs(*r) {
			foreign = append(foreign, r.ID.Describe())
		}
	}
	slices.Sort(foreign)
	return foreign, err
}

// choice returns what the user wants for a group with strangers in it, or a stall that asks.
func choice(p *scope.Base, foreign []string) (keep bool, err error) {
	switch strings.ToLower(strings.TrimSpace(p.Object.GetAnnotations()[model.ForeignResourcesAnnotation])) {
	case "keep":
		return true, nil
	case "delete":
		return false, nil
	}
	return false, chain.Stalled(reason.GroupNotEmpty,
		"the resource group %s holds %s, which is not its own: move that away, or annotate the %s with %s=keep to leave the group, or with =delete to delete everything in it",
		p.Placement.ResourceGroup, scope.Some(foreign), scope.Kind(p.Object), model.ForeignResourcesAnnotation)
}
