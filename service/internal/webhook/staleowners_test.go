package webhook_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/azure-operator/azure-operator/pkg/apis"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/webhook"
)

func TestOnlyReferencesToClusterAPIObjectsThatAreGoneAreDropped(t *testing.T) {
	cluster := &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "demo", UID: "new"}}
	handler := webhook.DropStaleOwners(fake.NewClientBuilder().WithScheme(apis.NewScheme()).WithObjects(cluster).Build())
	secret := corev1.Secret{ObjectMeta: metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{
		{APIVersion: "cluster.x-k8s.io/v1beta2", Kind: "Cluster", Name: "demo", UID: "old"},
		{APIVersion: "cluster.x-k8s.io/v1beta2", Kind: "Cluster", Name: "demo", UID: "new"},
		{APIVersion: "apps/v1", Kind: "Deployment", Name: "gone", UID: "old"},
		{APIVersion: "controlplane.cluster.x-k8s.io/v1beta2", Kind: "KubeadmControlPlane", Name: "yet-to-come", UID: "old"},
	}}}
	removed := func() (paths []string) {
		var request admission.Request
		var err error
		request.Namespace = "shop"
		request.Object.Raw, err = json.Marshal(secret)
		require.NoError(t, err)
		response := handler.Handle(t.Context(), request)
		require.True(t, response.Allowed)
		for _, patch := range response.Patches {
			paths = append(paths, patch.Operation+" "+patch.Path)
		}
		return paths
	}
	assert.Equal(t, []string{"remove /metadata/ownerReferences/3", "remove /metadata/ownerReferences/0"}, removed())

	secret.Finalizers = []string{model.Finalizer}
	assert.Empty(t, removed(), "the controllers recover the operator's own objects")
}
