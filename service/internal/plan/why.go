package plan

import (
	"context"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// Intended tells what an AzureMachine, an AzureMachinePool or a MachineDeployment asks of its machines, if that can be told.
type Intended func(context.Context, client.Object) (model.Machine, bool)

// whyOutdated says, for each object by its name, what the request changes in its machines. The
// controllers cannot: all that they know of an existing machine's spec is its hash.
func (p *Planner) whyOutdated(ctx context.Context, operator Operator) (map[string]string, error) {
	reasons := map[string]string{}
	if len(p.deletions) == 0 {
		return reasons, nil
	}
	for key := range p.affected {
		settled, err := p.memory.Find(ctx, key)
		if err != nil {
			return nil, err
		}
		was, wasKnown := operator.Before(ctx, p.memory.Original(key))
		if is, known := operator.After(ctx, settled); known && wasKnown {
			reasons[key.String()] = changesIn(was.Differences(is))
		}
	}
	return reasons, nil
}

// changesIn completes the sentence "it is deleted because".
func changesIn(settings []string) string {
	switch last := len(settings) - 1; last {
	case -1:
		return ""
	case 0:
		return "its " + settings[0] + " changes"
	default:
		return "its " + strings.Join(settings[:last], ", ") + " and " + settings[last] + " change"
	}
}
