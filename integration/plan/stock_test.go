package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/azure-operator/azure-operator/internal/stocktest"
)

const motd = "apiVersion: v1\nkind: Secret\nmetadata: {name: motd}\nstringData: {text: hello}\n"

// template returns the provider's, but with the default strategy, a file from a Secret, and the add-ons and identity that need no preparation.
func (l *life) template(version string) string {
	manifests := motd
	variables := stocktest.Variables(l.Subscription, l.Sim.TenantID(), l.Sim.Operator().ClientID)
	variables["WORKER_MACHINE_COUNT"], variables["KUBERNETES_VERSION"] = "12", version
	for _, obj := range stocktest.Generate(l.T, stocktest.Templates(l.T, "cluster-template-machinepool.yaml")[0], l.Namespace, variables) {
		switch obj.GetKind() {
		case "Cluster":
			obj.SetAnnotations(map[string]string{"azure-operator.dev/install-cloud-provider": "true", "azure-operator.dev/install-pod-network": "true"})
		case "KubeadmConfig":
			files, _, _ := unstructured.NestedSlice(obj.Object, "spec", "files")
			file := map[string]any{"path": "/etc/motd", "contentFrom": map[string]any{"secret": map[string]any{"name": "motd", "key": "text"}}}
			require.NoError(l.T, unstructured.SetNestedSlice(obj.Object, append(files, file), "spec", "files"))
		}
		unstructured.RemoveNestedField(obj.Object, "spec", "kubeadmConfigSpec", "clusterConfiguration", "controllerManager", "extraArgs", "allocate-node-cidrs")
		for _, name := range []string{"identity", "userAssignedIdentities", "strategy"} {
			unstructured.RemoveNestedField(obj.Object, "spec", name)
			unstructured.RemoveNestedField(obj.Object, "spec", "template", "spec", name)
		}
		text, err := yaml.Marshal(obj.Object)
		require.NoError(l.T, err)
		manifests += "---\n" + string(text)
	}
	return manifests
}

func TestAStockTemplateIsPlannedInItsOwnVersion(t *testing.T) {
	l := &life{planner: newPlanner(t)}
	l.cluster = l.template("v1.36.3")
	require.Contains(t, l.cluster, "apiVersion: controlplane.cluster.x-k8s.io/v1beta1")
	assert.Len(t, l.apply().Machines, 13)

	upgrade := l.plan(l.template("v1.37.2"))
	assert.Subset(t, upgrade.changes(), []string{"delete machine demo-master-0", "delete machine demo-mp-0000000", "delete machine demo-mp-000000b"})
	assert.Len(t, upgrade.Machines, 13)
	require.Len(t, upgrade.Quotas, 1)
	assert.Equal(t, 2*upgrade.Quotas[0].Used/13, upgrade.Quotas[0].Needed, "one master and one worker more, though the plan hurries through so long a roll")
	assert.Empty(t, upgrade.Outages)

	// Neither a Secret nor a KubeadmConfig has a controller: they are known to matter by what names them.
	secret := l.plan(edit(t, motd, "hello", "hush"))
	require.Len(t, secret.Machines, 12, secret.text)
	assert.Equal(t, "demo-mp-0000000", secret.Machines[0].Name)
	assert.Equal(t, "its bootstrap configuration changes", secret.Machines[0].Why)
	assert.Contains(t, secret.text, "(sensitive)")
	assert.NotContains(t, secret.text, "hush")
}
