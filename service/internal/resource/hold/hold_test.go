package hold_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/azure-operator/azure-operator/pkg/apis"
	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/resource/hold"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

func TestOnlyANamespaceThatMayUseAnIdentityHoldsUpItsDeletion(t *testing.T) {
	identity := &infrav1.AzureClusterIdentity{ObjectMeta: metav1.ObjectMeta{Namespace: "platform", Name: "azure"}, Spec: infrav1.AzureClusterIdentitySpec{
		Type: infrav1.WorkloadIdentity, ClientID: "6f1c2a34-5b6d-4e7f-8a90-1b2c3d4e5f60",
		AllowedNamespaces: &infrav1.AllowedNamespaces{NamespaceList: []string{"shop"}},
	}}
	spec, err := model.NewIdentity(identity)
	require.NoError(t, err)

	for namespace, reason := range map[string]string{"shop": "InUse", "stranger": ""} {
		user := &infrav1.AzureCluster{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "demo"}}
		model.WriteAnnotation(user, model.PlacementAnnotation, model.Placement{
			Object: namespace + "/demo", Identity: model.IdentityRef{Namespace: "platform", Name: "azure"},
		})
		kube := fake.NewClientBuilder().WithScheme(apis.NewScheme()).WithObjects(user).Build()
		err := hold.New(&scope.Deps{Client: kube, Live: kube}, &infrav1.AzureClusterList{}).EnsureDeleted(t.Context(), &scope.Identity{Object: identity, Spec: spec})
		assert.Equal(t, reason, chain.OutcomeOf(err).Reason, namespace)
	}
}
