package scope_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/azure-operator/azure-operator/service/internal/drift"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

var demo = client.ObjectKey{Namespace: "default", Name: "demo"}

func TestThatASecretIsMissingIsNeverTheCachesWord(t *testing.T) {
	d, obj, _ := newDeps(t)
	d.Client = fake.NewClientBuilder().Build()
	found, err := d.Secrets(scopeOf(demo)).Get(t.Context(), obj.Name)
	require.NoError(t, err)
	assert.NotNil(t, found)
	found, err = d.Secrets(scopeOf(demo)).Get(t.Context(), "none")
	require.NoError(t, err)
	assert.Nil(t, found)
}

func TestReleasingDeletesOnlyTheSecretsThatWeMadeForTheCluster(t *testing.T) {
	d, supplied, _ := newDeps(t)
	secrets := d.Secrets(scopeOf(demo))
	require.NoError(t, secrets.Keep(t.Context(), supplied))
	assert.Equal(t, []string{model.Finalizer}, stored(t, d, supplied).Finalizers)
	made, err := secrets.Create(t.Context(), "demo-ca", nil)
	require.NoError(t, err)
	assert.Empty(t, made.OwnerReferences)
	_, err = secrets.Create(t.Context(), "demo-ca", nil)
	require.True(t, apierrors.IsAlreadyExists(err))
	var others []*corev1.Secret
	for _, cluster := range []client.ObjectKey{{Namespace: "default", Name: "other"}, {Namespace: "other", Name: "demo"}} {
		other, err := d.Secrets(scopeOf(cluster)).Create(t.Context(), cluster.Name+"-ca", nil)
		require.NoError(t, err)
		others = append(others, other)
	}

	require.NoError(t, d.ReleaseSecrets(t.Context(), demo))
	assert.True(t, apierrors.IsNotFound(d.Live.Get(t.Context(), client.ObjectKeyFromObject(made), made)))
	assert.Empty(t, stored(t, d, supplied).Finalizers)
	for _, other := range others {
		assert.Equal(t, other.ResourceVersion, stored(t, d, other).ResourceVersion)
	}
}

func scopeOf(cluster client.ObjectKey) *scope.Base {
	return &scope.Base{
		Object: &infrav1.AzureMachine{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace}}, Placement: model.Placement{Cluster: cluster.Name},
	}
}

func TestAChangeOfASecretThatWasReadIsDrift(t *testing.T) {
	for name, cached := range map[string]bool{"in the cache": true, "not in the cache": false} {
		t.Run(name, func(t *testing.T) {
			d, secret, _ := newDeps(t)
			writer := d.Client
			if !cached {
				d.Client = fake.NewClientBuilder().Build()
			}
			p := scopeOf(demo)
			_, err := d.Secrets(p).Get(t.Context(), secret.Name)
			require.NoError(t, err)
			read, complete := p.ReadSet.Fingerprints()
			require.True(t, complete)
			require.Len(t, read, 1)
			poll := func() drift.Fingerprint {
				view, err := read[0].Source.Poll(t.Context(), read[0].Prefix)
				require.NoError(t, err)
				return view.Fingerprint(read[0].Source, read[0].Prefix)
			}

			assert.Equal(t, read[0].Digest, poll().Digest)
			secret.Data = map[string][]byte{"value": []byte("new")}
			require.NoError(t, writer.Update(t.Context(), secret))
			assert.NotEqual(t, read[0].Digest, poll().Digest)
		})
	}
}
