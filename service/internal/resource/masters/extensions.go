package masters

import (
	"context"

	"github.com/azure-operator/azure-operator/service/internal/machine"
	"github.com/azure-operator/azure-operator/service/internal/vm"
)

// ensureExtensions gives the VMs that were made from the spec its extensions. They are no part of
// the deployment, so that one which fails cannot keep a master from serving.
func (t maintainer) ensureExtensions(ctx context.Context) error {
	current := t.in.seen.where(func(m master) bool {
		return hasVM(m) && !madeByUpstream(m) && t.in.revisions.WhyOutdated(m.vm.Tag(vm.HashTag), t.in.spec.Machine) == ""
	})
	return each(ctx, current, func(ctx context.Context, m master) error {
		return machine.EnsureExtensions(ctx, t.scope.Azure, m.liveVM, t.in.spec.Extensions)
	})
}
