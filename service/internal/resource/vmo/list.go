package vmo

import (
	"context"
	"slices"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// List returns the function that lists a group's VMs, if it is Flexible. That needs no spec.
func List(deps *scope.Deps) func(context.Context, *scope.NodeGroup) ([]scope.Worker, error) {
	return func(ctx context.Context, p *scope.NodeGroup) ([]scope.Worker, error) {
		sets, err := owned(ctx, p, model.ScaleSets)
		if err != nil {
			return nil, err
		}
		f := &vmSet{deps: deps, group: p, sets: slices.DeleteFunc(sets, func(set azure.Resource) bool { return !isVMO(p, set) })}
		err = f.read(ctx)
		return f.observed.Workers, err
	}
}
