package azurejson

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/scope/scopetest"
)

const identity = "/subscriptions/s/identity"

func newSecret() *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: scopetest.Namespace, Name: "small-azure-json"}}
}

func TestOnlyAGroupsOwnSecretIsUpdatedAndDeleted(t *testing.T) {
	for name, tc := range map[string]struct {
		change func(*corev1.Secret)
		ours   bool
	}{
		"its own":               {func(*corev1.Secret) {}, true},
		"not the user's":        {func(s *corev1.Secret) { s.Annotations = nil }, false},
		"not another object's":  {func(s *corev1.Secret) { s.Annotations[model.MadeForAnnotation] = "MachineDeployment/small" }, false},
		"not another cluster's": {func(s *corev1.Secret) { s.Labels[clusterv1.ClusterNameLabel] = "other" }, false},
	} {
		t.Run(name, func(t *testing.T) {
			e, secret := scopetest.New(t), newSecret()
			p := &scope.NodeGroup{CloudSecret: secret.Name}
			e.Begin(p, &expv1.AzureMachinePool{ObjectMeta: scopetest.Meta("small")})
			require.NoError(t, NodeGroup(e.Deps).EnsureCreated(t.Context(), p))
			e.Edit(secret, func() { tc.change(secret) })

			p.Spec.Identities = []model.ID{identity}
			require.NoError(t, NodeGroup(e.Deps).EnsureCreated(t.Context(), p))
			require.True(t, e.Refresh(secret))
			assert.Equal(t, tc.ours, bytes.Contains(secret.Data["worker-node-azure.json"], []byte(identity)))
			require.NoError(t, NodeGroup(e.Deps).EnsureDeleted(t.Context(), p))
			assert.Equal(t, tc.ours, !e.Refresh(secret))
		})
	}
}

func TestTheMastersSecretWaitsForTheirIdentity(t *testing.T) {
	e, secret := scopetest.New(t), newSecret()
	p := &scope.Masters{Template: "small"}
	e.Begin(p, &infrav1.AzureMachine{ObjectMeta: scopetest.Meta("demo-master-0")})
	require.NoError(t, Masters(e.Deps).EnsureCreated(t.Context(), p))
	assert.False(t, e.Refresh(secret))

	p.Identity.Set(identity)
	require.NoError(t, Masters(e.Deps).EnsureCreated(t.Context(), p))
	require.True(t, e.Refresh(secret))
	assert.Empty(t, secret.Finalizers)
	for _, key := range []string{"azure.json", "control-plane-azure.json", "worker-node-azure.json"} {
		assert.Contains(t, string(secret.Data[key]), identity)
	}
}
