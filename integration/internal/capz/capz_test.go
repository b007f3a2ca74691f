package capz_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/capz"
	"github.com/azure-operator/azure-operator/integration/internal/world"
)

func TestMain(m *testing.M) { world.Main(m, world.Light) }

func TestEveryMachineBecomesAReadyNode(t *testing.T) {
	world.Long(t)
	for name, options := range map[string]capz.Options{
		"default":  {Masters: 3, Workers: 2, PoolWorkers: 2},
		"no zones": {Location: "northcentralus", Version: "v1.34.3", Workers: 1, Edit: withBootstrapExtension},
		"private":  {Private: true, Masters: 3, Workers: 1, PoolWorkers: 1},
	} {
		t.Run(name, func(t *testing.T) {
			w := world.New(t)
			c := capz.Build(w, options)
			assertReady(t, c, max(options.Masters, 1)+options.Workers+options.PoolWorkers)
			assert.Empty(t, w.AzureWrites(), "the operator has no part in it")
		})
	}
}

func withBootstrapExtension(m *capz.Manifests) {
	m.MasterTemplate.Spec.Template.Spec.DisableVMBootstrapExtension = new(false)
}

func TestMastersJoinARealEtcd(t *testing.T) {
	world.Long(t)
	c := capz.Build(world.NewOn(t, world.StartAzure(t, false)), capz.Options{Masters: 3, Workers: 1})
	assertReady(t, c, 4)
}

func assertReady(t *testing.T, c *capz.Cluster, count int) {
	t.Helper()
	var nodes corev1.NodeList
	require.NoError(t, c.Workload.List(t.Context(), &nodes))
	assert.Len(t, nodes.Items, count)
	for _, node := range nodes.Items {
		assert.EqualValues(t, corev1.ConditionTrue, world.Condition(&node, string(corev1.NodeReady)).Status, node.Name)
		assert.False(t, slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return strings.HasSuffix(taint.Key, "/uninitialized") }), node.Name)
	}
}

func TestTheDirectoryHoldsEveryOwner(t *testing.T) {
	world.Long(t)
	w := world.New(t)
	c, dir := capz.Build(w, capz.Options{Workers: 1, PoolWorkers: 1}), t.TempDir()
	c.WriteDirectory(dir)

	seen := map[types.UID]bool{}
	for _, obj := range c.Objects {
		content, err := os.ReadFile(filepath.Join(dir, fmt.Sprintf("%s_%s_%s.yaml", obj.GetKind(), w.Namespace, obj.GetName())))
		require.NoError(t, err)
		var written unstructured.Unstructured
		require.NoError(t, written.UnmarshalJSON(content))
		for _, owner := range written.GetOwnerReferences() {
			assert.True(t, seen[owner.UID], "%s %s comes before its owner", obj.GetKind(), obj.GetName())
		}
		seen[written.GetUID()] = true

		// Azure Service Operator's kinds have no CRDs here.
		if !strings.HasSuffix(written.GroupVersionKind().Group, ".azure.com") && written.GetKind() != "AzureMachinePoolMachine" {
			written.SetResourceVersion("")
			assert.NoError(t, w.Kube.Create(t.Context(), &written, client.DryRunAll, client.FieldValidation(metav1.FieldValidationStrict)))
		}
	}
	paused, _, _ := unstructured.NestedBool(c.Object("Cluster", "demo").Object, "spec", "paused")
	assert.True(t, paused)
}

func TestAnUpstreamThatStillRuns(t *testing.T) {
	world.Long(t)
	w := world.New(t)
	c := capz.Build(w, capz.Options{Workers: 1})

	added := c.AddWorker()
	assertReady(t, c, 3)
	assert.False(t, slices.ContainsFunc(c.Objects, func(obj *unstructured.Unstructured) bool { return obj.GetName() == added }))

	vnet := c.AzureCluster.Spec.NetworkSpec.Vnet.ID
	world.Update(w, vnet, func(v *armnetwork.VirtualNetwork) { v.Tags["team"] = new("platform") })
	c.Reapply()
	after := world.Get[armnetwork.VirtualNetwork](w, vnet)
	assert.NotContains(t, after.Tags, "team")
	assert.Contains(t, after.Tags, "sigs.k8s.io_cluster-api-provider-azure_cluster_demo")
	assert.Len(t, after.Properties.Subnets, 2)
}
