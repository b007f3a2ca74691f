package stock_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"

	"github.com/azure-operator/azure-operator/internal/scenario"
)

func TestASetInstallsWhatNodesNeedToBecomeReady(t *testing.T) {
	scenario.Long(t)
	c := newCluster(t)
	objects := append(cloudProvider(), calico())
	for _, obj := range objects {
		kind, err := c.Kube.GroupVersionKindFor(obj)
		require.NoError(t, err)
		obj.GetObjectKind().SetGroupVersionKind(kind)
		obj.SetNamespace(metav1.NamespaceSystem)
	}
	manifests, err := json.Marshal(objects)
	require.NoError(t, err)
	labels := map[string]string{"cni": "calico"}
	set := &addonsv1.ClusterResourceSet{ObjectMeta: named("calico"), Spec: addonsv1.ClusterResourceSetSpec{
		ClusterSelector: metav1.LabelSelector{MatchLabels: labels}, Resources: []addonsv1.ResourceRef{{Kind: "ConfigMap", Name: "calico"}},
	}}
	c.Create(set, &corev1.ConfigMap{ObjectMeta: named("calico"), Data: map[string]string{"all.json": string(manifests)}})

	c.makeIdentity()
	documents := c.documents()
	for _, obj := range documents {
		obj.SetLabels(labels)
	}
	c.Create(documents...)
	c.AwaitCondition(c.cluster, "Available", "Available")
	assert.Equal(t, "1/1 clusters", c.AwaitCondition(set, "ResourcesApplied", "Applied"))
	assert.Regexp(t, `ClusterResourceSet/calico +Ready +1/1 clusters`, c.Run("status", "demo"))

	c.Delete(c.cluster)
	c.AwaitGone(c.cluster, &addonsv1.ClusterResourceSetBinding{ObjectMeta: named("demo")})
}
