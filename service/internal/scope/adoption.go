package scope

import (
	"context"

	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// Adoption is what the masters or a group of workers know of their cluster's. It is zero while the AzureCluster is not ready.
type Adoption struct{ AzureCluster *infrav1.AzureCluster }

// Phase is empty for a cluster that the operator built.
func (a Adoption) Phase() model.AdoptionPhase {
	if a.AzureCluster == nil {
		return ""
	}
	return model.AdoptionPhaseOf(a.AzureCluster)
}

// AwaitNetwork comes before the operator makes a machine. In an adopted cluster it asks for the
// network to be brought to what that machine needs, and returns nil once it is.
func (d *Deps) AwaitNetwork(ctx context.Context, p *Base) error {
	if phase := p.Adoption.Phase(); phase == "" || phase == model.Changed {
		return nil
	}
	infra := p.Adoption.AzureCluster
	if infra.Annotations[model.FirstChangeAnnotation] == "" {
		if err := d.Edit(ctx, infra, func() { model.Annotate(infra, model.FirstChangeAnnotation, Kind(p.Object)+" "+p.Object.GetName()) }); err != nil {
			return err
		}
	}
	return chain.Pending(reason.Adopting, "waiting for the AzureCluster %s to prepare the adopted network for new machines", infra.Name)
}
