package tenants_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
)

func TestAShardWorksOnlyOnItsOwnObjectsAndTakesOverWithoutAWrite(t *testing.T) {
	w := world.New(t, func(w *world.World) { w.Flags.Service.Kubernetes.WatchFilter = "a" })
	ours, theirs := w.Example("ours"), w.Example("theirs")
	for shard, m := range map[string]world.Manifests{"a": ours, "b": theirs} {
		for _, obj := range []client.Object{m.Cluster, m.AzureCluster} {
			obj.SetLabels(map[string]string{clusterv1.WatchLabel: shard})
			w.Create(obj)
		}
	}
	w.AwaitReady(ours.AzureCluster)
	assert.NotContains(t, strings.Join(append(w.KubeWrites(), w.AzureWrites()...), " "), "theirs")

	// Another shard allocates beside the first one's ranges, and is handed its cluster.
	w.Flags.Service.Kubernetes.WatchFilter = "b"
	w.Restart()
	w.AwaitReady(theirs.AzureCluster)
	assert.NotEqual(t, ours.AzureCluster.Spec.NetworkSpec.Vnet.CIDRBlocks, theirs.AzureCluster.Spec.NetworkSpec.Vnet.CIDRBlocks)
	writes := w.AzureWrites()
	for _, obj := range []client.Object{ours.Cluster, ours.AzureCluster} {
		w.Edit(obj, func() { obj.GetLabels()[clusterv1.WatchLabel] = "b" })
	}
	w.AwaitReads(2, "/ours-vnet")
	assert.Equal(t, writes, w.AzureWrites())
}
