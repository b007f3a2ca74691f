package identity

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/authorization/armauthorization/v2"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"k8s.io/utils/ptr"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/vm"
)

// ensureSystemAssigned gives each master's own identity the masters' role, and the one that the
// spec names. A VM keeps the former for as long as it exists, also after the spec has changed.
func ensureSystemAssigned(ctx context.Context, deps *scope.Deps, p *scope.Masters) error {
	a := assigner{deps: deps, scope: p, owned: deps.OwnedIDs(p), system: true}
	var principals []principal
	if p.Spec.SystemIdentity || slices.ContainsFunc(a.owned.All(), ofSystemIdentity) {
		var err error
		if principals, err = principalsOfMasters(ctx, p); err != nil {
			return err
		}
	}
	if len(principals) == 0 {
		if p.Spec.CloudIdentity() != "" {
			p.Rights.Set(scope.Rights{})
		}
		return withoutStall(a.deleteExcept(ctx, nil))
	}
	asked := askedAssignments(p.Spec.Role, p.Placement, principals)
	a.asked = slices.Collect(maps.Keys(asked))
	return withoutStall(chain.Join(a.ensureFor(ctx, principals...), assignAsked(ctx, p.Azure, a.owned, asked)))
}

// withoutStall makes a wait of a stall, which would keep the next resource from making a master whatever is wrong with its roles.
func withoutStall(err error) error {
	if outcome := chain.OutcomeOf(err); outcome.State == chain.StateStalled {
		outcome.State = chain.StatePending
		return outcome
	}
	return err
}

// principalsOfMasters leaves out an identity that someone else, such as Azure Policy, has given to a master.
func principalsOfMasters(ctx context.Context, p *scope.Masters) (principals []principal, err error) {
	vms, err := azure.List[armcompute.VirtualMachine](ctx, p.Azure, p.Placement.Group().All(model.VirtualMachines))
	for _, live := range vms {
		if live.Identity == nil || live.Identity.PrincipalID == nil || vm.MadeByUpstream(live) {
			continue
		}
		r := azure.ResourceOf(live)
		revision, known := p.Record().Revisions.Of(r.Tag(vm.HashTag))
		if p.Azure.Owns(r) && (revision.Machine.SystemIdentity || (!known && p.Spec.SystemIdentity)) {
			principals = append(principals, principal{*live.Identity.PrincipalID, true})
		}
	}
	return principals, err
}

// NodeGroup returns the resource that gives a group's system-assigned identities the role that its spec names.
func NodeGroup(deps *scope.Deps) chain.Resource[*scope.NodeGroup] {
	return chain.NewResource("roles", func(ctx context.Context, p *scope.NodeGroup) error {
		vms, observed := p.VMs.Lookup()
		if !observed {
			return nil
		}
		var principals []principal
		for _, id := range vms.Observed().Principals {
			principals = append(principals, principal{id, true})
		}
		owned, asked := deps.OwnedIDs(p), askedAssignments(p.Spec.Role, p.Placement, principals)
		// Azure refuses a second assignment that differs from the first only in its name.
		if err := owned.Delete(ctx, assignmentsExcept(slices.Collect(maps.Keys(asked)))); err != nil {
			return err
		}
		return assignAsked(ctx, p.Azure, owned, asked)
	}, func(ctx context.Context, p *scope.NodeGroup) error {
		return deps.OwnedIDs(p).Delete(ctx, isAssignment)
	})
}

// askedAssignments returns the grants of a spec's role by their IDs.
func askedAssignments(role model.Role, at model.Placement, principals []principal) map[model.ID]grant {
	asked := map[model.ID]grant{}
	if role.Definition == "" {
		return asked
	}
	for _, principal := range principals {
		g := grant{cmp.Or(role.Scope, at.Group()), role.Definition, principal}
		if role.Name != "" {
			asked[g.scope.Resource(model.RoleAssignments, role.Name)] = g
		} else {
			asked[g.id()] = g
		}
	}
	return asked
}

func assignAsked(ctx context.Context, client *azure.Client, owned scope.OwnedIDs, asked map[model.ID]grant) error {
	var ids []model.ID
	for _, id := range slices.Sorted(maps.Keys(asked)) {
		if theirs, err := checkName(ctx, client, owned, id, asked[id]); err != nil {
			return err
		} else if !theirs {
			ids = append(ids, id)
		}
	}
	if err := owned.Add(ctx, ids...); err != nil {
		return err
	}
	var errs []error
	for _, id := range ids {
		_, err := azure.Ensure(ctx, client, id, azure.With(asked[id].assignment()))
		if azure.IsForbidden(err) {
			return chain.Stalled(reason.RoleRefused, "systemAssignedIdentityRole: the operator may not assign the role %s on %s: "+
				"add it to both parts of the condition on the operator's role, or use a user-assigned identity (%v)", asked[id].role, asked[id].scope.Describe(), err).Because(err)
		}
		errs = append(errs, err)
	}
	return chain.Join(errs...)
}

// checkName reads an assignment before it goes on record, since one that cannot be read could never leave that again.
// theirs says that someone else has made the very assignment that the user names. Azure changes none, so one of ours that differs is deleted.
func checkName(ctx context.Context, client *azure.Client, owned scope.OwnedIDs, id model.ID, g grant) (theirs bool, err error) {
	derived := id.Equal(g.id())
	if derived && owned.Has(id) {
		return false, nil
	}
	live, err := azure.Get[armauthorization.RoleAssignment](ctx, client, id)
	switch {
	case err != nil:
		return false, azure.IgnoreNotFound(err)
	case roleOf(live) == g.role && strings.EqualFold(ptr.Deref(propertiesOf(live).PrincipalID, ""), g.principal.id):
		return !derived && !owned.Has(id), nil
	case owned.Has(id):
		return false, azure.Delete(ctx, client, id)
	}
	return false, chain.Stalled(reason.NameInUse, "systemAssignedIdentityRole.name: %s exists and was not made by this operator: write another GUID, or remove the field", id.Describe())
}
