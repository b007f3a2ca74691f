package plan

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/plan/memory"
)

func TestTooLargeAnInputIsRefusedBeforeAnyManifestIsChecked(t *testing.T) {
	for kind, limit := range map[string]int{"Cluster": MaxClusters, "MySQLFirewallRule": MaxObjects} {
		nameless := Manifest{Unstructured: &unstructured.Unstructured{}}
		nameless.SetKind(kind)
		manifests := slices.Repeat([]Manifest{nameless}, limit+1)

		_, err := planning().Plan(t.Context(), Request{Manifests: manifests}, Operator{})
		assert.ErrorContains(t, err, fmt.Sprintf("a plan takes at most %d: plan a part of it at a time", limit))
		assert.NoError(t, Request{Manifests: manifests[:limit]}.checkInput())
		assert.NoError(t, Request{Manifests: manifests, NoLimit: true}.checkInput())
	}
}

func TestAnInputThatAffectsTooManyClustersIsRefused(t *testing.T) {
	affected := map[memory.Key]bool{}
	affect := func(kind string, i int) {
		affected[memory.Key{GroupVersionKind: clusterv1.GroupVersion.WithKind(kind), ObjectKey: client.ObjectKey{Name: fmt.Sprint(i)}}] = true
	}
	for i := range MaxClusters {
		affect("Cluster", i)
		affect("MachinePool", i)
	}
	assert.NoError(t, Request{}.checkAffected(affected))
	affect("Cluster", MaxClusters)
	assert.ErrorContains(t, Request{}.checkAffected(affected), "affects 2501 clusters")
	assert.NoError(t, Request{NoLimit: true}.checkAffected(affected))
}
