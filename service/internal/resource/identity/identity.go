// Package identity keeps the managed identity with which the masters' cloud
// provider works, its rights, and the roles of system-assigned identities.
package identity

import (
	"context"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/msi/armmsi"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// New returns the resource. Masters that name an identity get none of ours, so
// that the operator can run without the right to assign roles.
func New(deps *scope.Deps) chain.Resource[*scope.Masters] {
	return chain.NewResource("identity", func(ctx context.Context, p *scope.Masters) error {
		if named := p.Spec.CloudIdentity(); named != "" {
			p.Identity.Set(named)
			return ensureSystemAssigned(ctx, deps, p)
		}
		if p.Adoption.Phase() == model.Unchanged {
			return nil // Upstream's masters do without it.
		}
		return chain.Join(ensureSystemAssigned(ctx, deps, p), ensure(ctx, deps, p))
	}, func(ctx context.Context, p *scope.Masters) error {
		if err := deps.OwnedIDs(p).Delete(ctx, isAssignment); err != nil {
			return err
		}
		return azure.DeleteOwned(ctx, p.Azure, p.Placement.MastersIdentity())
	})
}

func ensure(ctx context.Context, deps *scope.Deps, p *scope.Masters) error {
	id := p.Placement.MastersIdentity()
	identity, err := azure.Own(ctx, p.Azure, model.Ref{ID: id}, p.Spec.Tags, azure.With(armmsi.Identity{}))
	if err != nil {
		return err
	}
	if identity.Properties == nil || identity.Properties.PrincipalID == nil {
		return chain.Pending(reason.WaitingForAzure, "waiting for %s to get its principal", id.Describe())
	}
	return assigner{deps: deps, scope: p, owned: deps.OwnedIDs(p)}.ensureFor(ctx, principal{id: *identity.Properties.PrincipalID})
}
