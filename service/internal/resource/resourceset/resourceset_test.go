package resourceset

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/scope/scopetest"
)

var cni = addonsv1.ResourceRef{Kind: "ConfigMap", Name: "cni"}

func named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: scopetest.Namespace, Name: name}
}

// boundScope is of a set whose cluster has the binding that Cluster API would have written for it.
func boundScope() (*scope.ResourceSet, *addonsv1.ClusterResourceSetBinding) {
	text := object("Namespace", "cni")
	p := &scope.ResourceSet{
		Object:    &addonsv1.ClusterResourceSet{ObjectMeta: named("set"), Spec: addonsv1.ClusterResourceSetSpec{Resources: []addonsv1.ResourceRef{cni}}},
		Resources: map[addonsv1.ResourceRef]client.Object{cni: &corev1.ConfigMap{Data: map[string]string{"k": text}}},
		Clusters:  []scope.SelectedCluster{{Cluster: &clusterv1.Cluster{ObjectMeta: named("demo")}, SystemUID: "now"}},
	}
	b := &addonsv1.ClusterResourceSetBinding{ObjectMeta: named("demo")}
	b.CreationTimestamp = metav1.NewTime(scopetest.Start)
	b.GetOrCreateBinding(p.Object).SetBinding(addonsv1.ResourceBinding{ResourceRef: cni, Hash: secretOf(map[string]string{"k": text}).hash, Applied: new(true)})
	return p, b
}

// The workload cluster of these tests never answers, so WaitingForAPI shows that something was to be applied.
func TestWhenASourceIsApplied(t *testing.T) {
	type binding = addonsv1.ClusterResourceSetBinding
	edited := func(p *scope.ResourceSet) {
		p.Resources[cni] = &corev1.ConfigMap{Data: map[string]string{"k": object("Namespace", "other")}}
	}
	for name, c := range map[string]struct {
		change  func(*scope.ResourceSet, *binding)
		want    reason.Reason
		lacking bool
	}{
		"not with Cluster API's hash":   {change: func(p *scope.ResourceSet, _ *binding) { p.Spec.Reconcile = true }},
		"not after a change, if once":   {change: func(p *scope.ResourceSet, _ *binding) { edited(p) }},
		"not after its loss, if once":   {change: func(p *scope.ResourceSet, _ *binding) { clear(p.Resources) }},
		"after a change, to reconcile":  {func(p *scope.ResourceSet, _ *binding) { p.Spec.Reconcile = true; edited(p) }, reason.WaitingForAPI, true},
		"after a failure":               {func(_ *scope.ResourceSet, b *binding) { b.Spec.Bindings[0].Resources[0].Applied = new(false) }, reason.WaitingForAPI, true},
		"to a new cluster of that name": {func(_ *scope.ResourceSet, b *binding) { model.Annotate(b, model.ClusterUIDAnnotation, "before") }, reason.WaitingForAPI, true},
		"not to a suspended cluster":    {func(p *scope.ResourceSet, b *binding) { b.Spec.Bindings, p.Clusters[0].Suspended = nil, true }, "", true},
		"not before it exists":          {func(p *scope.ResourceSet, b *binding) { b.Spec.Bindings, p.Resources = nil, nil }, "WaitingForConfigMap", true},
	} {
		t.Run(name, func(t *testing.T) {
			p, b := boundScope()
			c.change(p, b)
			e := scopetest.New(t, b)
			assert.Equal(t, c.want, reason.Of(New(e.Deps).EnsureCreated(t.Context(), p)))
			lacking, _ := p.Lacking.Lookup()
			assert.Equal(t, c.lacking, len(lacking) > 0)
		})
	}
}

func TestABindingWaitsForItsClusterForAWhile(t *testing.T) {
	p, b := boundScope()
	p.Clusters = nil
	e := scopetest.New(t, b)
	bound := func() bool {
		require.NoError(t, New(e.Deps).EnsureCreated(t.Context(), p))
		return e.Deps.Live.Get(t.Context(), client.ObjectKeyFromObject(b), b) == nil
	}
	assert.True(t, bound())
	e.Clock.SetTime(scopetest.Start.Add(2 * clusterGrace))
	assert.False(t, bound())
}
