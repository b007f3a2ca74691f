package webhook

import (
	"errors"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// classExample returns the manual's class, its templates and its Cluster.
func classExample(t *testing.T) objects {
	text, err := os.ReadFile(repository + "docs/examples/clusterclass.yaml")
	require.NoError(t, err)
	all := objects{}
	for _, obj := range documentsOf(t, string(text)) {
		obj.SetNamespace("default")
		all[obj.GetKind()] = obj
	}
	return all
}

func TestAClassAndItsTopologyAreRefusedByPath(t *testing.T) {
	all := classExample(t)
	reader := all.reader(t)
	for _, c := range []struct{ why, kind, patch, want string }{
		{"the example's class", "ClusterClass", `{}`, ""},
		{"the example's Cluster", "Cluster", `{}`, ""},
		{"an external patch", "ClusterClass", `spec: {patches: [{name: a, external: {generatePatchesExtension: a.b}}]}`, `spec.patches\[0].external.generatePatchesExtension: .*definitions`},
		{"an external upgrade plan", "ClusterClass", `spec: {upgrade: {external: {generateUpgradePlanExtension: a.b}}}`, `spec.upgrade.external.\w+: .*kubernetesVersions`},
		{"AKS", "ClusterClass", `spec: {infrastructure: {templateRef: {kind: AzureManagedClusterTemplate}}}`, `spec.infrastructure.templateRef: .*only the kind AzureClusterTemplate`},
		{"a patch's variable that is not defined", "ClusterClass", `spec: {variables: null}`, `spec.patches\[0].definitions\[0].*workerSize`},
		{"a hook", "Cluster", `metadata: {annotations: {before-upgrade.hook.cluster.cluster.x-k8s.io/a: ""}}`, `metadata.annotations\[before-upgrade.*hooks are not supported`},
		{"a value outside the schema", "Cluster", `spec: {topology: {variables: [{name: workerSize, value: huge}]}}`, `spec.topology.variables\[workerSize].value: `},
		{"workers of no class", "Cluster", `spec: {topology: {workers: {machinePools: [{name: a, class: gpu}]}}}`, `spec.topology.workers.machinePools\[0].class: `},
		{
			"what a MachineDeployment cannot have", "Cluster", `spec: {topology: {workers: {machineDeployments: [{name: a, class: general, minReadySeconds: 9}]}}}`,
			`spec.topology.workers.machineDeployments\[0].minReadySeconds: .*not supported`,
		},
		{
			"a size for an autoscaled pool", "Cluster",
			`spec: {topology: {workers: {machinePools: [{name: a, class: batch, replicas: 1, metadata: {annotations: {cluster.x-k8s.io/replicas-managed-by: a}}}]}}}`,
			`spec.topology.workers.machinePools\[0].replicas: `,
		},
		{"a value that a patch will replace", "AzureClusterTemplate", `spec: {template: {spec: {location: "?"}}}`, ""},
		{"what a control plane cannot have", "KubeadmControlPlaneTemplate", `spec: {template: {spec: {remediation: {maxRetry: 3}}}}`, `spec.template.spec.remediation.maxRetry: `},
	} {
		t.Run(c.why, func(t *testing.T) {
			_, err := Validate(t.Context(), reader, settings, nil, patched(t, all[c.kind], c.patch))
			assertVerdict(t, c.want, err)
		})
	}
}

func TestAClassKeepsWhatItsClustersUse(t *testing.T) {
	all := classExample(t)
	class := all["ClusterClass"]
	withoutPools := patched(t, class, `spec: {workers: {machinePools: null}}`)
	verdicts := func() (change, deletion error) {
		_, change = Validate(t.Context(), all.reader(t), settings, class, withoutPools)
		_, deletion = AdmitDeletion(t.Context(), all.reader(t), class)
		return change, deletion
	}
	change, deletion := verdicts()
	assertVerdict(t, `spec.workers.machinePools: .*used by Cluster "demo"`, change)
	assertVerdict(t, `metadata.name: .*used by Cluster`, deletion)

	all.patch(t, "Cluster", `{metadata: {namespace: shop}, spec: {topology: {classRef: {namespace: default}}}}`)
	change, deletion = verdicts()
	assert.NoError(t, errors.Join(change, deletion), "a namespace that may not use a class cannot hold it")

	all.patch(t, "ClusterClass", `metadata: {annotations: {azure-operator.dev/shared-with: "billing, shop"}}`)
	_, deletion = verdicts()
	assertVerdict(t, `metadata.name: .*shop/demo`, deletion)
}

func TestAClusterWhoseClassIsGoneCanStillBeAnnotated(t *testing.T) {
	cluster := classExample(t)["Cluster"]
	_, err := Validate(t.Context(), objects{}.reader(t), settings, cluster, patched(t, cluster, `metadata: {annotations: {azure-operator.dev/deletion-policy: orphan}}`))
	assert.NoError(t, err)
}
