package apis_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/azure-operator/azure-operator/pkg/apis"
)

func parse(t *testing.T, text string) (obj *unstructured.Unstructured) {
	require.NoError(t, yaml.Unmarshal([]byte(text), &obj))
	return obj
}

func TestToStored(t *testing.T) {
	const cluster = `kind: Cluster, metadata: {name: a}, spec: {infrastructureRef: {kind: AzureCluster, name: a, `
	for _, c := range []struct{ written, stored string }{
		{
			`{apiVersion: cluster.x-k8s.io/v1beta1, ` + cluster + `apiVersion: infrastructure.cluster.x-k8s.io/v1beta1}}}`,
			`{apiVersion: cluster.x-k8s.io/v1beta2, ` + cluster + `apiGroup: infrastructure.cluster.x-k8s.io}}}`,
		},
		{`{apiVersion: azure.microsoft.com/v1alpha2, kind: MySQLServer}`, `{apiVersion: azure.microsoft.com/v1alpha1, kind: MySQLServer}`},
		{`{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, other: 1}`, `{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, other: 1}`},
		{`{apiVersion: example.com/v1beta1, kind: Cluster}`, `{apiVersion: example.com/v1beta1, kind: Cluster}`},
	} {
		obj := parse(t, c.written)
		got, err := apis.ToStored(obj)
		require.NoError(t, err)
		assert.Equal(t, parse(t, c.stored), got)
		assert.Equal(t, parse(t, c.written), obj, "the original stays as it is")
	}
}

func TestAMisspeltFieldIsNotLostInConversion(t *testing.T) {
	_, err := apis.ToStored(parse(t, `{apiVersion: cluster.x-k8s.io/v1beta1, kind: MachinePool, metadata: {name: a}, spec: {replica: 3}}`))
	assert.ErrorContains(t, err, `unknown field "spec.replica"`)
}

func TestV1beta1ReadsBackAsItWasWritten(t *testing.T) {
	written := parse(t, `
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachinePool
metadata: {name: a, namespace: shop}
spec:
  clusterName: a
  replicas: 2
  template:
    metadata: {}
    spec:
      clusterName: a
      nodeDrainTimeout: 5m
      bootstrap: {dataSecretName: ""}
      infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1alpha4, kind: AzureMachinePool, name: a}
`)
	stored, err := apis.ToStored(written)
	require.NoError(t, err)
	read := func() *unstructured.Unstructured {
		obj, err := apis.Convert(stored, "v1beta1")
		require.NoError(t, err)
		return obj
	}
	assert.Equal(t, written.Object["spec"], read().Object["spec"])
	again, err := apis.ToStored(read())
	require.NoError(t, err)
	assert.Equal(t, stored, again)

	machine := []string{"spec", "template", "spec"}
	require.NoError(t, unstructured.SetNestedField(stored.Object, int64(60), append(machine, "deletion", "nodeDrainTimeoutSeconds")...))
	require.NoError(t, unstructured.SetNestedField(written.Object, "1m0s", append(machine, "nodeDrainTimeout")...))
	assert.Equal(t, written.Object["spec"], read().Object["spec"], "an edit as v1beta2 shows, and the other spellings stay")

	stored.SetAnnotations(map[string]string{apis.SpellingsAnnotation: `[{"path": ["spec", "replicas"], "converted": 2, "written": 9}]`})
	assert.EqualValues(t, 2, read().Object["spec"].(map[string]any)["replicas"], "the annotation cannot change the meaning")
}

func TestTheKindsOfWorkersReadBackAsV1beta1(t *testing.T) {
	const (
		machine = `{clusterName: a, version: v1.34.3, nodeDrainTimeout: 5m,
  bootstrap: {configRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta1, kind: KubeadmConfigTemplate, name: a}},
  infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureMachineTemplate, name: a}}`
		group = `clusterName: a, replicas: 2, selector: {}, template: {metadata: {}, spec: ` + machine + `}`
	)
	for _, c := range []struct{ group, kind, spec, path, stored string }{
		{"", "Machine", machine, "deletion.nodeDrainTimeoutSeconds", "300"},
		{"", "MachineSet", `{` + group + `, deletePolicy: Oldest}`, "deletion.order", "Oldest"},
		{"", "MachineDeployment", `{` + group + `, strategy: {type: OnDelete}}`, "rollout.strategy.type", "OnDelete"},
		{"", "MachineHealthCheck", `{clusterName: a, selector: {}, nodeStartupTimeout: 10m}`, "checks.nodeStartupTimeoutSeconds", "600"},
		{
			"bootstrap.", "KubeadmConfigTemplate", `{template: {metadata: {}, spec: {joinConfiguration: {discovery: {}, nodeRegistration: {kubeletExtraArgs: {v: "2"}}}}}}`,
			"template.spec.joinConfiguration.nodeRegistration.kubeletExtraArgs", "[map[name:v value:2]]",
		},
	} {
		written := parse(t, fmt.Sprintf("{apiVersion: %scluster.x-k8s.io/v1beta1, kind: %s, metadata: {name: a, namespace: shop}, spec: %s}", c.group, c.kind, c.spec))
		stored, err := apis.ToStored(written)
		require.NoError(t, err, c.kind)
		value, _, _ := unstructured.NestedFieldNoCopy(stored.Object, strings.Split("spec."+c.path, ".")...)
		assert.Equal(t, c.stored, fmt.Sprint(value), c.kind)
		_, hasSelector, _ := unstructured.NestedMap(stored.Object, "spec", "selector")
		assert.Equal(t, strings.Contains(c.spec, "selector"), hasSelector, "the schema of a %s requires its selector, even if empty", c.kind)

		read, err := apis.Convert(stored, "v1beta1")
		require.NoError(t, err, c.kind)
		assert.Equal(t, written.Object["spec"], read.Object["spec"], c.kind)
	}
}
