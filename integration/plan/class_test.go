package plan_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
	"github.com/azure-operator/azure-operator/internal/stocktest"
)

func replaced(planned plan) (names []string) {
	for _, m := range planned.Machines {
		names = append(names, m.Action+" "+m.Name)
	}
	return names
}

func TestAPlanNamesWhatATopologyAndItsClassChange(t *testing.T) {
	scenario.Long(t)
	const pool = "      machinePools:\n        - {name: batch, class: batch, replicas: 1}\n"
	l := &life{planner: newPlanner(t), cluster: edit(t, example(t, "clusterclass.yaml"), pool, "")}

	t.Log("creation, and then a pool, since two groups that come together take their ranges in any order")
	assert.Len(t, l.apply().Machines, 2)
	l.cluster += pool
	assert.Len(t, l.apply().Machines, 1)
	assert.Zero(t, l.plan(l.cluster).LeftOut, "what the class has made is in no manifest")
	assert.Equal(t, `Standard_D2s_v5`, l.kubectl("", "get", "cluster", "demo", "-o", "jsonpath={.spec.topology.variables[0].value}"))

	t.Log("a variable")
	l.cluster += "    variables: [{name: workerSize, value: Standard_D4s_v5}]\n"
	resize := l.apply()
	require.Equal(t, []string{"replace demo-workers-000001"}, replaced(resize))
	assert.Equal(t, []field{{"vmSize", "Standard_D2s_v5", "Standard_D4s_v5"}}, resize.Machines[0].Fields)

	t.Log("a template of the class, planned alone")
	l.cluster = edit(t, l.cluster, "example.com/class=standard", "example.com/class=plain")
	documents := strings.Split(l.cluster, "---\n")
	alone := l.plan(documents[len(documents)-2])
	assert.Len(t, alone.Machines, 2, alone.text)
	assert.Equal(t, replaced(alone), replaced(l.apply()))

	t.Log("an upgrade")
	l.cluster = strings.ReplaceAll(l.cluster, "v1.36.3", "v1.37.2")
	assert.Len(t, l.apply().Machines, 3)

	t.Log("what is refused")
	_, stderr, exit := l.run(edit(t, l.cluster, "value: Standard_D4s_v5", "value: Standard_M128s"))
	assert.Equal(t, 1, exit)
	assert.Contains(t, stderr, "spec.topology.variables[workerSize].value")
	broken := l.plan(edit(t, l.cluster, "/spec/template/spec/vmSize", "/spec/template/spec/size"))
	assert.Equal(t, []string{"InvalidSpec"}, reasons(broken.Problems), broken.text)

	t.Log("a pool leaves the topology")
	l.cluster = edit(t, l.cluster, pool, "")
	assert.Len(t, l.apply().Machines, 1)
	l.Await(func() error {
		configs := l.kubectl("", "get", "kubeadmconfigs,azuremachinepools", "-o", "name")
		return world.Unless(configs == "", "%s to be deleted", configs)
	})
	assert.Len(t, l.plan(documents[len(documents)-1], "--delete").Machines, 2)
}

func TestAChangeOfUpstreamsClassIsPlannedForEachOfItsClusters(t *testing.T) {
	scenario.Long(t)
	p := newPlanner(t)
	variables := stocktest.Variables(p.Subscription, p.Sim.TenantID(), p.Sim.Operator().ClientID)
	variables["CLUSTER_CLASS_NAME"], variables["WORKER_MACHINE_COUNT"] = "standard", "1"
	generate := func(template string) (manifests string) {
		for _, obj := range stocktest.Generate(t, stocktest.Templates(t, template)[0], p.Namespace, variables) {
			unstructured.RemoveNestedField(obj.Object, "spec", "template", "spec", "kubeadmConfigSpec", "clusterConfiguration", "controllerManager", "extraArgs", "allocate-node-cidrs")
			if obj.GetKind() == "Cluster" {
				obj.SetAnnotations(map[string]string{"azure-operator.dev/install-cloud-provider": "true", "azure-operator.dev/install-pod-network": "true"})
			}
			text, err := yaml.Marshal(obj.Object)
			require.NoError(t, err)
			manifests += "---\n" + string(text)
		}
		return manifests
	}
	class, cluster := generate("cluster-template-clusterclass.yaml"), generate("cluster-template-topology.yaml")
	both := class + cluster + edit(t, cluster, "name: demo\n", "name: second\n")
	require.Len(t, p.plan(both).Machines, 4)
	p.kubectl(both, "apply", "-f", "-")
	p.AwaitReady(&clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: "demo"}}, &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: "second"}})
	unchanged := p.plan(both)
	assert.Zero(t, unchanged.exit, unchanged.text)

	variables["AZURE_NODE_MACHINE_TYPE"] = "Standard_D4s_v5"
	assert.Equal(t, []string{"replace demo-md-0-000001", "replace second-md-0-000001"}, replaced(p.plan(generate("cluster-template-clusterclass.yaml"))))
}
