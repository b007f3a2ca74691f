package scope_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

var demo = client.ObjectKey{Namespace: "default", Name: "demo"}

func TestThatASecretIsMissingIsNeverTheCachesWord(t *testing.T) {
	d, obj, _ := newDeps(t)
	d.Client = fake.NewClientBuilder().Build()
	found, err := d.Secrets(demo).Get(t.Context(), obj.Name)
	require.NoError(t, err)
	assert.NotNil(t, found)
	found, err = d.Secrets(demo).Get(t.Context(), "none")
	require.NoError(t, err)
	assert.Nil(t, found)
}

func TestReleasingDeletesOnlyTheSecretsThatWeMadeForTheCluster(t *testing.T) {
	d, supplied, _ := newDeps(t)
	secrets := d.Secrets(demo)
	require.NoError(t, secrets.Keep(t.Context(), supplied))
	assert.Equal(t, []string{model.Finalizer}, stored(t, d, supplied).Finalizers)
	made, err := secrets.Create(t.Context(), "demo-ca", nil)
	require.NoError(t, err)
	assert.Empty(t, made.OwnerReferences)
	_, err = secrets.Create(t.Context(), "demo-ca", nil)
	require.True(t, apierrors.IsAlreadyExists(err))
	var others []*corev1.Secret
	for _, cluster := range []client.ObjectKey{{Namespace: "default", Name: "other"}, {Namespace: "other", Name: "demo"}} {
		other, err := d.Secrets(cluster).Create(t.Context(), cluster.Name+"-ca", nil)
		require.NoError(t, err)
		others = append(others, other)
	}

	require.NoError(t, secrets.ReleaseAll(t.Context()))
	assert.True(t, apierrors.IsNotFound(d.Live.Get(t.Context(), client.ObjectKeyFromObject(made), made)))
	assert.Empty(t, stored(t, d, supplied).Finalizers)
	for _, other := range others {
		assert.Equal(t, other.ResourceVersion, stored(t, d, other).ResourceVersion)
	}
}
