// Package leftover finds what a deleted object still has in Azure, and who else needs it.
package leftover

import (
	"context"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// Choice is what the user wants done with resources that the operator does not manage.
type Choice string

// The choices. Any other value asks the user.
const (
	Keep   Choice = "keep"
	Delete Choice = "delete"
)

// ChoiceOf reads an object's annotation.
func ChoiceOf(obj client.Object) Choice {
	return Choice(strings.ToLower(strings.TrimSpace(obj.GetAnnotations()[model.ForeignResourcesAnnotation])))
}

// Others are what keeps something from being deleted. Both lists are sorted, so that messages are stable.
type Others struct {
	// Owners are other objects, of any installation.
	Owners []string
	// Foreign are resources that no installation manages.
	Foreign []string
}

// And returns the union.
func (o Others) And(more Others) Others {
	union := func(a, b []string) []string { return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b)))) }
	return Others{union(o.Owners, more.Owners), union(o.Foreign, more.Foreign)}
}

// InGroup is what is left in one resource group.
type InGroup struct {
	// Group is the group itself, if it is the object's to delete. Neighbours are then the rest of its contents.
	Group      *azure.Resource
	Neighbours Others
	// Resources are the network resources that are the object's to delete, and Users who uses them or has added to them.
	Resources []azure.Resource
	Users     Others
}

// The types that the operator creates. A resource of any other is foreign, whatever tags it has copied.
var (
	networkTypes = []model.Type{
		model.VirtualNetworks, model.SecurityGroups, model.RouteTables, model.NATGateways, model.PublicIPs, model.LoadBalancers, model.PrivateDNSZones,
	}
	otherTypes = []model.Type{
		model.VirtualMachines, model.ScaleSets, model.NetworkInterfaces, model.Disks, model.Snapshots, model.Identities, model.MySQLServers,
		model.BastionHosts, model.PrivateEndpoints, model.AvailabilitySets,
	}
)

func isManagedType(id model.ID) bool {
	return slices.ContainsFunc(networkTypes, id.Is) || slices.ContainsFunc(otherTypes, id.Is)
}

// Finder looks on behalf of one object.
type Finder struct{ *scope.Base }

// Deletes reports whether a resource is the object's to delete: its cluster's, or released by another object.
func (f Finder) Deletes(r azure.Resource) bool {
	return f.Azure.Owns(r) || (f.Placement.Cluster != "" && f.Azure.InCluster(r)) || f.Azure.MayReclaim(r)
}

// Groups returns the resource groups that the placement names, its own last.
func (f Finder) Groups() (groups []model.ID) {
	own := f.Placement.Group()
	for _, id := range append([]model.ID{f.Placement.VNet}, f.Placement.Elsewhere...) {
		if group := id.GroupID(); id != "" && !group.Equal(own) && !slices.ContainsFunc(groups, group.Equal) {
			groups = append(groups, group)
		}
	}
	return append(groups, own)
}

// List reads a collection in one of the Groups. In someone else's, the role may cover single resources only.
func (f Finder) List(ctx context.Context, collection model.ID) ([]*azure.Resource, error) {
	all, err := azure.List[azure.Resource](ctx, f.Azure, collection)
	if collection.GroupID().Equal(f.Placement.Group()) {
		return all, err
	}
	return all, azure.IgnoreUnreadable(err)
}

// In returns what is left in one of the Groups.
func (f Finder) In(ctx context.Context, id model.ID) (left InGroup, err error) {
	group, err := azure.Get[azure.Resource](ctx, f.Azure, id)
	if err != nil && id.Equal(f.Placement.Group()) {
		return left, azure.IgnoreNotFound(err)
	} else if err != nil {
		return left, azure.IgnoreUnreadable(err)
	}
	if f.Deletes(*group) {
		left.Group = group
	} else if f.Placement.Cluster == "" {
		return left, nil
	}
	if group.Busy() {
		return left, nil
	}
	contents, err := f.List(ctx, id.Children("resources"))
	if err != nil {
		return left, err
	}
	for _, r := range contents {
		if left.Group == nil && !f.Deletes(*r) {
			continue
		}
		if err := f.add(ctx, &left, *r); err != nil {
			return left, err
		}
	}
	left.Neighbours = left.Neighbours.And(Others{})
	return left, nil
}

func (f Finder) add(ctx context.Context, left *InGroup, listed azure.Resource) error {
	switch {
	case !listed.Managed() || !isManagedType(listed.ID):
		left.Neighbours.Foreign = append(left.Neighbours.Foreign, listed.ID.Describe())
		return nil
	case !f.Deletes(listed) && slices.Contains(left.Neighbours.Owners, f.Azure.OwnerOf(listed)):
		return nil
	}
	// A group's list lags behind deletions, and leaves out how a disk was made.
	r, err := azure.Get[azure.Resource](ctx, f.Azure, listed.ID)
	switch {
	case err != nil:
		return azure.IgnoreNotFound(err)
	case r.Copied():
		left.Neighbours.Foreign = append(left.Neighbours.Foreign, r.ID.Describe())
	case !f.Deletes(*r):
		left.Neighbours.Owners = append(left.Neighbours.Owners, f.Azure.OwnerOf(*r))
	case slices.ContainsFunc(networkTypes, r.ID.Is) && r.ID.Equal(r.ID.Root()):
		var users Others
		users, err = f.UsersOf(ctx, r.ID)
		left.Resources, left.Users = append(left.Resources, *r), left.Users.And(users)
	}
	return err
}
