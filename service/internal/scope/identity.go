package scope

import (
	"context"

	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// Identity is the scope of an AzureClusterIdentity.
type Identity struct {
	Object *infrav1.AzureClusterIdentity
	Spec   model.Identity
}

// Subject returns the AzureClusterIdentity.
func (p *Identity) Subject() client.Object { return p.Object }

// AzureClient returns a client that works as the placement's identity.
func (d *Deps) AzureClient(owner azure.Owner, placement model.Placement, observe func(context.Context, azure.Write)) *azure.Client {
	driver := d.Azure
	if placement.Identity != (model.IdentityRef{}) {
		driver = d.AzureAs(placement.Identity)
	}
	return driver.Client(owner, placement, observe)
}
