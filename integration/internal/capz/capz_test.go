package capz_test

import (
	"encoding/json"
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
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/capz"
	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
)

func TestMain(m *testing.M) { world.Main(m, world.Light) }

func TestEveryMachineBecomesAReadyNode(t *testing.T) {
	scenario.Long(t)
	for name, options := range map[string]capz.Options{
		"default":           {Masters: 3, Workers: 2, PoolWorkers: 2},
		"no zones":          {Location: "northcentralus", Version: "v1.34.3", Workers: 1, Edit: withBootstrapExtension},
		"service principal": {ServicePrincipal: true, Workers: 1},
		"private":           {Private: true, Masters: 3, Workers: 1, PoolWorkers: 1},
	} {
		t.Run(name, func(t *testing.T) {
			w := world.New(t)
			c := capz.Build(w, options)
			assertReady(t, c, max(options.Masters, 1)+options.Workers+options.PoolWorkers)
			assert.Empty(t, w.AzureWrites(), "the operator has no part in it")
			assertTakesTags(w)
			w.Remove(w.Group("demo"))
		})
	}
}

// assertTakesTags shows that a PATCH of its tags changes nothing else about any resource.
func assertTakesTags(w *world.World) {
	for _, id := range w.Resources() {
		before := *world.Get[map[string]any](w, id)
		tags := map[string]any{"team": "platform"}
		world.Patch(w, id, map[string]any{"tags": tags})
		after := *world.Get[map[string]any](w, id)
		assert.Equal(w.T, tags, after["tags"], id)
		assert.Equal(w.T, withoutETags(before["properties"]), withoutETags(after["properties"]), id)
	}
}

func withoutETags(value any) any {
	switch value := value.(type) {
	case map[string]any:
		delete(value, "etag")
		for _, member := range value {
			withoutETags(member)
		}
	case []any:
		for _, item := range value {
			withoutETags(item)
		}
	}
	return value
}

func withBootstrapExtension(m *capz.Manifests) {
	m.MasterTemplate.Spec.Template.Spec.DisableVMBootstrapExtension = new(false)
}

func TestMastersJoinARealEtcd(t *testing.T) {
	scenario.Long(t)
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
	scenario.Long(t)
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

func TestWhatExistsStaysTheUsers(t *testing.T) {
	scenario.Long(t)
	w := world.New(t)
	vnet := w.Network("network", "virtualNetworks/demo-vnet")
	world.Put(w, w.Group("network"), map[string]any{"location": "westeurope"})
	world.Put(w, vnet, json.RawMessage(`{"location": "westeurope", "properties": {"addressSpace": {"addressPrefixes": ["172.20.0.0/16"]}, "subnets": [
		{"name": "control-plane-subnet", "properties": {"addressPrefix": "172.20.0.0/24"}},
		{"name": "node-subnet", "properties": {"addressPrefix": "172.20.1.0/24"}}]}}`))
	before := world.Get[armnetwork.VirtualNetwork](w, vnet)

	c := capz.Build(w, capz.Options{Private: true, Edit: func(m *capz.Manifests) {
		m.AzureCluster.Spec.BastionSpec.AzureBastion = nil
		network := &m.AzureCluster.Spec.NetworkSpec
		network.Vnet.ResourceGroup, network.Subnets[1].ID = "network", vnet+"/subnets/node-subnet"
		network.APIServerLB.FrontendIPs = []infrav1.FrontendIP{{Name: "api", FrontendIPClass: infrav1.FrontendIPClass{PrivateIPAddress: "172.20.0.100"}}}
	}})
	c.Reapply()

	assertReady(t, c, 1)
	assert.Equal(t, before.Etag, world.Get[armnetwork.VirtualNetwork](w, vnet).Etag)
	assert.False(t, w.Exists(w.Network("network", "networkSecurityGroups/demo-node-nsg")))
	assert.Equal(t, []string{"172.20.1.0/24"}, c.AzureCluster.Spec.NetworkSpec.Subnets[1].CIDRBlocks)
	assert.Equal(t, "skip", c.Object("VirtualNetwork", "demo-vnet").GetAnnotations()["serviceoperator.azure.com/reconcile-policy"])
}

func TestAnUpstreamThatStillRuns(t *testing.T) {
	scenario.Long(t)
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
