package lifecycle_test

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
)

const widgets = `
{apiVersion: example.com/v1, kind: Widget, metadata: {name: first, namespace: shop}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
---
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
`

// sets is a cluster with the label that its sets select.
type sets struct {
	*world.World
	world.Manifests
	api client.Client
}

func settings(name, data string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: default}, data: {%s}}", name, data)
}

func newSet(name, strategy, kind string) *addonsv1.ClusterResourceSet {
	return &addonsv1.ClusterResourceSet{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: addonsv1.ClusterResourceSetSpec{
		ClusterSelector: metav1.LabelSelector{MatchLabels: map[string]string{"add-ons": "yes"}},
		Strategy:        strategy, Resources: []addonsv1.ResourceRef{{Kind: kind, Name: name}},
	}}
}

func manifestsIn(name, text string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string]string{"all.yaml": text}}
}

// data returns "absent" for a ConfigMap that the cluster does not have.
func (s sets) data(name string) string {
	var found corev1.ConfigMap
	err := s.api.Get(s.T.Context(), client.ObjectKey{Namespace: "default", Name: name}, &found)
	if apierrors.IsNotFound(err) {
		return "absent"
	}
	require.NoError(s.T, err)
	return fmt.Sprint(found.Data)
}

// settle waits as a user would, for the set's status to be about its resources as they are now.
func (s sets) settle(name string) { s.Run("wait", "clusterresourceset/"+name) }

func TestClusterResourceSets(t *testing.T) {
	scenario.Long(t)
	w := world.New(t)
	s := sets{World: w, Manifests: w.Example("demo")}
	s.Cluster.Labels = map[string]string{"add-ons": "yes"}
	w.Create(s.Cluster, s.AzureCluster, s.AzureMachine)
	w.AwaitReady(s.Cluster)
	s.api = w.Workload("demo")

	s.bindingFromUpstreamAppliesNothing()
	s.applyOnceCreatesWhatIsMissingOnce()
	s.reconcileFollowsItsSecret()

	w.Delete(newSet("moved", "", ""), newSet("once", "", ""), newSet("always", "", ""))
	w.AwaitGone(newSet("moved", "", ""), &addonsv1.ClusterResourceSetBinding{ObjectMeta: metav1.ObjectMeta{Name: "demo"}})
	assert.Equal(t, "map[a:3]", s.data("always"))
	assert.NoError(t, w.Refresh(manifestsIn("once", "")))
}

func (s sets) bindingFromUpstreamAppliesNothing() {
	text, set := settings("moved", "a: '1'"), newSet("moved", "Reconcile", "ConfigMap")
	set.Finalizers = []string{addonsv1.ClusterResourceSetFinalizer}
	binding := &addonsv1.ClusterResourceSetBinding{ObjectMeta: metav1.ObjectMeta{Name: "demo"}, Spec: addonsv1.ClusterResourceSetBindingSpec{ClusterName: "demo"}}
	binding.GetOrCreateBinding(set).SetBinding(addonsv1.ResourceBinding{
		ResourceRef: set.Spec.Resources[0], Hash: fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(text))), Applied: new(true),
	})
	s.Create(binding, manifestsIn("moved", text), set)
	s.AwaitCondition(set, "ResourcesApplied", "Applied")
	assert.Equal(s.T, "absent", s.data("moved"))
}

func (s sets) applyOnceCreatesWhatIsMissingOnce() {
	theirs := manifestsIn("theirs", "kept")
	theirs.Namespace = "default"
	require.NoError(s.T, s.api.Create(s.T.Context(), theirs))
	set, source := newSet("once", "", "ConfigMap"), manifestsIn("once", widgets+"---\n"+settings("theirs", "a: '1'"))
	s.Create(set)
	s.AwaitCondition(set, "Ready", "WaitingForConfigMap")
	s.Create(source)
	s.AwaitReady(set)
	widget := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "example.com/v1", "kind": "Widget"}}
	require.NoError(s.T, s.api.Get(s.T.Context(), client.ObjectKey{Namespace: "shop", Name: "first"}, widget))
	assert.Equal(s.T, "map[all.yaml:kept]", s.data("theirs"))

	s.Edit(source, func() { source.Data["later.yaml"] = settings("later", "") })
	s.settle("once")
	assert.Equal(s.T, "absent", s.data("later"))
}

func (s sets) reconcileFollowsItsSecret() {
	set := newSet("always", "Reconcile", "Secret")
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "always"}, StringData: map[string]string{"all.yaml": settings("always", "a: '1', b: '1'")}}
	s.Create(secret.DeepCopy(), set)
	s.AwaitStalled(set, "WrongSecretType")
	assert.Equal(s.T, "absent", s.data("always"))
	s.Delete(secret)
	secret.Type = addonsv1.ClusterResourceSetSecretType
	s.Create(secret)
	s.AwaitReady(set)
	change := func(data string) {
		s.Edit(secret, func() { secret.Data["all.yaml"] = []byte(settings("always", data)) })
	}
	change("a: '2'")
	s.settle("always")
	assert.Equal(s.T, "map[a:2]", s.data("always"))

	change("'hunter2!': x")
	assert.Contains(s.T, s.AwaitStalled(set, "ApplyRefused"), "an object in the key all.yaml of the Secret always to the Cluster demo: the API answers 422")
	s.AwaitEvent(set, "ApplyRefused")
	assert.NotContains(s.T, fmt.Sprint(s.Log(), s.Events(set), set.Status), "hunter2")

	s.Edit(s.Cluster, func() { s.Cluster.Spec.Paused = new(true) })
	s.AwaitReady(set)
	change("a: '3'")
	s.settle("always")
	assert.Equal(s.T, "0/1 clusters, not demo", s.AwaitCondition(set, "ResourcesApplied", "NotApplied"))
	assert.Equal(s.T, "map[a:2]", s.data("always"))
	s.Edit(s.Cluster, func() { s.Cluster.Spec.Paused = nil })
	s.AwaitCondition(set, "ResourcesApplied", "Applied")

	s.Run("wait")
	writes := s.KubeWrites()
	s.Restart()
	s.AwaitReads(3, "/resourceGroups/demo")
	assert.Equal(s.T, writes, s.KubeWrites(), "nothing is written at rest")
}
