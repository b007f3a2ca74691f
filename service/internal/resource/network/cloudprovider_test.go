package network

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/scope/scopetest"
)

func TestWhatServicesLeaveStaysWhileANamesakeHasMastersInTheGroup(t *testing.T) {
	type tagged struct {
		Tags map[string]*string `json:"tags"`
	}
	for namespace, left := range map[string][]string{scopetest.Namespace: {"other"}, "another": {"demo", "other"}} {
		infra, masters := &infrav1.AzureCluster{ObjectMeta: scopetest.Meta("infra")}, &infrav1.AzureMachine{ObjectMeta: scopetest.Meta("demo-master-0")}
		masters.Namespace = namespace
		e := scopetest.New(t, infra)
		var p scope.Infrastructure
		e.Begin(&p, infra)
		scopetest.Put(e, p.Placement.ID(model.RouteTables, "ours"), tagged{p.Azure.Tags(nil)})
		scopetest.Put(e, p.Placement.ID(model.VirtualMachines, "demo-master-0"), tagged{e.AzureClient(masters, p.Placement).Tags(nil)})
		types := []model.Type{model.PublicIPs, model.PrivateLinkServices}
		for _, kind := range types {
			for _, cluster := range []string{"demo", "other"} {
				scopetest.Put(e, p.Placement.ID(kind, cluster), azure.Resource{Tags: map[string]string{"k8s-azure-cluster-name": cluster}})
			}
		}

		require.NoError(t, Services().EnsureDeleted(t.Context(), &p))
		for _, kind := range types {
			assert.ElementsMatch(t, left, e.Azure.Names(kind), "%s in %s", kind, namespace)
		}
	}
}
