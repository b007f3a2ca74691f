package workload_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/azure-operator/azure-operator/service/internal/workload"
)

func TestOnlyTheFormerCAIsDistrusted(t *testing.T) {
	ca := func(name string) string {
		key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		require.NoError(t, err)
		made, err := cert.NewSelfSignedCACert(cert.Config{CommonName: name}, key)
		require.NoError(t, err)
		text, err := cert.EncodeCertificates(made)
		require.NoError(t, err)
		return string(text)
	}
	former, current, users, proxy := ca("kubernetes"), ca("kubernetes"), ca("corporate"), ca("kubernetes")
	config := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: "kube-system", Name: "extension-apiserver-authentication"},
		Data:       map[string]string{"client-ca-file": former + users + current, "requestheader-client-ca-file": proxy},
	}
	c := fake.NewClientBuilder().WithObjects(config).Build()
	require.NoError(t, workload.DistrustFormer(t.Context(), c, []byte(current), []byte(proxy)))
	require.NoError(t, c.Get(t.Context(), client.ObjectKeyFromObject(config), config))
	assert.Equal(t, map[string]string{"client-ca-file": users + current, "requestheader-client-ca-file": proxy}, config.Data)
}
