package service

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/labels"
	capi "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/flag"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

func TestTheCacheHoldsNeitherRecordsNorOtherShardsMachines(t *testing.T) {
	options, err := cacheOptions(flag.Kubernetes{WatchFilter: "a"})
	require.NoError(t, err)
	selectors := map[string]labels.Selector{}
	for obj, cached := range options.ByObject {
		selectors[scope.Kind(obj)] = cached.Label
	}
	assert.True(t, selectors["Secret"].Matches(labels.Set{capi.ClusterNameLabel: "demo"}))
	assert.False(t, selectors["Secret"].Matches(labels.Set{}))
	assert.False(t, selectors["Secret"].Matches(labels.Set{capi.ClusterNameLabel: "demo", state.Label: "AzureCluster"}))
	assert.NotContains(t, selectors, "MachineHealthCheck")
	assert.NotContains(t, selectors, "AzureMachineTemplate")
	for _, kind := range []string{"Cluster", "Machine", "MachineSet"} {
		assert.True(t, selectors[kind].Matches(labels.Set{capi.WatchLabel: "a"}), kind)
		assert.False(t, selectors[kind].Matches(labels.Set{capi.WatchLabel: "b"}), kind)
	}
}
