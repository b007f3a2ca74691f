package plan_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/internal/scenario"
)

const (
	resourceSet = `
apiVersion: addons.cluster.x-k8s.io/v1beta1
kind: ClusterResourceSet
metadata: {name: base}
spec:
  clusterSelector: {matchLabels: {add-ons: base}}
  strategy: Reconcile
  resources: [{kind: ConfigMap, name: base}]
---`
	setsConfigMap = `
apiVersion: v1
kind: ConfigMap
metadata: {name: base}
data: {all.yaml: "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}"}
`
)

func TestAPlanSaysWhichResourcesOfASetGoToWhichClusters(t *testing.T) {
	scenario.Long(t)
	p := newPlanner(t)
	applied := remark{Object: "ClusterResourceSet " + p.Namespace + "/base", Reason: "ResourceApplied", Message: "the ConfigMap base is applied to the Cluster demo"}
	cluster := strings.Replace(example(t, "cluster.yaml"), "metadata:\n", "metadata:\n  labels: {add-ons: base}\n", 1)

	assert.Contains(t, p.plan(resourceSet+setsConfigMap+"---\n"+cluster).Notes, applied)
	assert.Equal(t, []string{"InvalidManifest"}, reasons(p.plan(resourceSet+edit(t, setsConfigMap, "kind: Namespace", "")).Problems))
	assert.Equal(t, []string{"NotPlanned"}, reasons(p.plan(setsConfigMap).Notes))

	p.apply(resourceSet + setsConfigMap)
	assert.Contains(t, p.plan(cluster).Notes, applied)
	p.apply(cluster)
	p.Run("wait")
	assert.NotContains(t, p.plan(resourceSet+setsConfigMap).Notes, applied)
	assert.Contains(t, p.plan(edit(t, setsConfigMap, "shop", "store")).Notes, applied)

	_, stderr, exit := p.run("{apiVersion: addons.cluster.x-k8s.io/v1alpha1, kind: HelmChartProxy, metadata: {name: calico}}")
	require.Equal(t, 1, exit)
	assert.Contains(t, stderr, `"Helm charts" in docs/add-ons.md`)
	assert.Contains(t, example(t, "../add-ons.md"), "\n## Helm charts\n")
}
