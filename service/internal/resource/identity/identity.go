// Package identity keeps the managed identity with which the masters' cloud
// provider works, and its rights.
package identity

import (
	"context"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/authorization/armauthorization/v2"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/msi/armmsi"
	"github.com/google/uuid"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// Azure's built-in roles.
const (
	contributor        = "b24988ac-6180-42a0-ab88-20f7382dd24c"
	networkContributor = "4d97b98b-1d4f-4787-a291-c67834d212e7"
)

// New returns the resource. Masters that name an identity get none of ours, so
// that the operator can run without the right to assign roles.
func New(deps *scope.Deps) chain.Resource[*scope.Masters] {
	return chain.NewResource("identity", func(ctx context.Context, p *scope.Masters) error {
		if len(p.Spec.Identities) > 0 {
			p.Identity.Set(p.Spec.Identities[0])
			return nil
		}
		return ensure(ctx, deps.OwnedIDs(p), p)
	}, func(ctx context.Context, p *scope.Masters) error {
		if err := deps.OwnedIDs(p).Delete(ctx, isAssignment); err != nil {
			return err
		}
		return azure.DeleteOwned(ctx, p.Azure, p.Placement.MastersIdentity())
	})
}

func isAssignment(id model.ID) bool { return id.Is(model.RoleAssignments) }

func ensure(ctx context.Context, owned scope.OwnedIDs, p *scope.Masters) error {
	id := p.Placement.MastersIdentity()
	identity, err := azure.Own(ctx, p.Azure, model.Ref{ID: id}, p.Spec.Tags, azure.With(armmsi.Identity{}))
	if err != nil {
		return err
	}
	if identity.Properties == nil || identity.Properties.PrincipalID == nil {
		return chain.Pending(reason.WaitingForAzure, "waiting for %s to get its principal", id.Describe())
	}

	var subnets []*azure.Resource
	if !inOwnGroup(p.Cluster, p.Cluster.VNet) {
		if subnets, err = azure.List[azure.Resource](ctx, p.Azure, p.Cluster.VNet.Children("subnets")); err != nil {
			return err
		}
	}
	grants := wantedGrants(p.Cluster, *identity.Properties.PrincipalID, subnets, owned.All())
	var ids []model.ID
	for _, g := range grants {
		ids = append(ids, g.id())
	}
	if err := owned.Add(ctx, ids...); err != nil {
		return err
	}
	var errs []error
	for _, g := range grants {
		_, err := azure.Ensure(ctx, p.Azure, g.id(), azure.With(g.assignment()))
		errs = append(errs, err)
	}
	if errs[0] == nil {
		p.Identity.Set(id)
	}
	return chain.Join(append(errs, owned.Delete(ctx, assignmentsExcept(ids)))...)
}

func assignmentsExcept(wanted []model.ID) func(model.ID) bool {
	return func(id model.ID) bool { return isAssignment(id) && !slices.ContainsFunc(wanted, id.Equal) }
}

func inOwnGroup(c model.Cluster, id model.ID) bool { return id.GroupID().Equal(c.Group()) }

// grant is a role that a principal has at a scope.
type grant struct {
	scope           model.ID
	role, principal string
}

// wantedGrants returns the role on the cluster's group, and then those on what Services need
// outside it: the nodes' security group, and the cluster's among the VNet's subnets.
func wantedGrants(c model.Cluster, principal string, subnets []*azure.Resource, owned []model.ID) []grant {
	grants := []grant{{c.Group(), contributor, principal}}
	if inOwnGroup(c, c.VNet) {
		return grants
	}
	if group := c.Network.NodeSecurityGroup.ID; !inOwnGroup(c, group) {
		grants = append(grants, grant{group, networkContributor, principal})
	}
	for _, subnet := range subnets {
		g := grant{subnet.ID, networkContributor, principal}
		// A pool's subnet is missing from the spec for a moment whenever the manifest is applied again.
		if _, listed := c.Network.Subnet(subnet.ID.Name()); listed || slices.ContainsFunc(owned, g.id().Equal) {
			grants = append(grants, g)
		}
	}
	return grants
}

// id is derived from all that an assignment says, since none of it can be changed.
func (g grant) id() model.ID {
	name := uuid.NewSHA1(uuid.NameSpaceURL, []byte(g.scope.Key()+" "+g.role+" "+g.principal))
	return g.scope.Resource(model.RoleAssignments, name.String())
}

func (g grant) assignment() armauthorization.RoleAssignment {
	role := model.Subscription(g.scope.SubscriptionID()).Resource("Microsoft.Authorization/roleDefinitions", g.role)
	return armauthorization.RoleAssignment{Properties: &armauthorization.RoleAssignmentProperties{
		RoleDefinitionID: role.Ptr(),
		PrincipalID:      &g.principal,
		// Without the type, Azure looks the principal up, and a new one is not found for minutes.
		PrincipalType: new(armauthorization.PrincipalTypeServicePrincipal),
	}}
}
