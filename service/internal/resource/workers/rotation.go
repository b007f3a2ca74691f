package workers

import (
	"context"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

// Rotation returns the resource that tells the masters when all of a group's machines have the authorities that its spec asks for.
// It must follow the rollout.
func Rotation(deps *scope.Deps) chain.Resource[*scope.NodeGroup] {
	return chain.NewResource("rotation", func(ctx context.Context, p *scope.NodeGroup) error {
		status, seen := p.Status.Lookup()
		workers, _ := p.Workers.Lookup()
		// A Uniform set's next machine comes from its model, which may not be the spec's yet.
		if counts := status.Count(nil); !seen || !workers.Current || counts.UpToDate < counts.Existing {
			return nil
		}
		return deps.SaveGroup(ctx, p, func(r *state.NodeGroup) { r.Authorities = p.Spec.Authorities })
	}, nil)
}
