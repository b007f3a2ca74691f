package plan

import (
	"context"
	"maps"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// Intended tells what an AzureMachine, an AzureMachinePool or a MachineDeployment asks of its machines, if that can be told.
type Intended func(context.Context, client.Object) (model.Machine, bool)

// whyOutdated says, for each object by its name, what the request changes in its machines. The
// controllers cannot for a machine whose revision is not on record.
func (p *Planner) whyOutdated(ctx context.Context, operator Operator) (map[string]string, error) {
	reasons := map[string]string{}
	if !slices.ContainsFunc(slices.Collect(maps.Values(p.deletions)), func(d scope.Deletion) bool { return d.Why == model.EarlierSpec }) {
		return reasons, nil
	}
	for key := range p.affected {
		settled, err := p.memory.Find(ctx, key)
		if err != nil {
			return nil, err
		}
		was, wasKnown := operator.Before(ctx, p.memory.Original(key))
		if is, known := operator.After(ctx, settled); known && wasKnown {
			reasons[key.String()] = model.DescribeChanges(was.Differences(is))
		}
	}
	return reasons, nil
}
