package upstream

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

// quietTime is for how long the tags must stay before upstream counts as stopped. Azure Service Operator
// writes each of its resources once an hour, with its own tags only.
const quietTime = 75 * time.Minute

// observation is what has become of an adopted cluster in Azure.
type observation struct {
	// unknown is a VM or a scale set that upstream has made since.
	unknown model.ID
	// untagged have lost the operator's tags.
	untagged []model.ID
	missing  model.ID
}

func (a adoption) observe(ctx context.Context) (found observation, err error) {
	p, record := a.scope, a.scope.Record().Adoption
	known := sets.New(record.ScaleSets...)
	for _, vm := range record.VMs {
		known.Insert(vm.Name)
	}
	for _, t := range []model.Type{model.VirtualMachines, model.ScaleSets} {
		all, err := azure.List[azure.Resource](ctx, p.Azure, p.Placement.Group().All(t))
		if err != nil {
			return found, err
		}
		for _, r := range all {
			if madeFor(*r, p.Placement.Cluster) && !r.Managed() && !known.Has(r.ID.Name()) {
				found.unknown = r.ID
			}
		}
	}
	for _, id := range record.Resources {
		// Upstream deletes an availability set that is empty, and a user may.
		if id.Is(model.AvailabilitySets) {
			continue
		}
		switch live, err := azure.Get[azure.Resource](ctx, p.Azure, id); {
		case azure.IsNotFound(err):
			found.missing = id
		case err != nil:
			return found, err
		case !live.Managed() && madeFor(*live, p.Placement.Cluster):
			found.untagged = append(found.untagged, id)
		}
	}
	return found, nil
}

// stallIfActive records the evidence, which also holds the cluster's machines. Tags that were
// lost are set again: that they stay is the only sign that upstream has stopped.
func (a adoption) stallIfActive(ctx context.Context, found observation) error {
	now, record := a.deps.Clock.Now().UTC().Truncate(time.Second), a.scope.Record().Adoption
	if len(found.untagged) > 0 {
		record.TagsLost = now
	}
	var evidence, remedy string
	delay := record.TagsLost.Add(quietTime).Sub(now)
	switch {
	case found.unknown != "":
		evidence, remedy = "upstream has made "+found.unknown.Describe()+" since the adoption", "and then drain and delete that"
	case delay > 0:
		evidence = "the operator's tags were removed from the network, as upstream's Azure Service Operator does"
		remedy = "and the stall ends at " + record.TagsLost.Add(quietTime).Format(time.RFC3339)
	default:
		record.TagsLost = time.Time{}
	}
	if err := a.save(ctx, func(r *state.Adoption) { r.Evidence, r.TagsLost = evidence, record.TagsLost }); err != nil || evidence == "" {
		return err
	}
	stall := chain.Stalled(reason.UpstreamActive, "%s, so no machine is made from the spec: pause the Cluster in the former management cluster, %s", evidence, remedy)
	if delay > 0 {
		stall = stall.After(delay)
	}
	return chain.Join(stall, a.tag(ctx, found.untagged))
}
