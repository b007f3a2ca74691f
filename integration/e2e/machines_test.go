//go:build e2e

package e2e_test

import (
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

func (s *suite) listMachines() {
	table := s.shop("get", "machines")
	s.t.Log("\n" + table)
	const columns = `\S* .*True +True +True +Running +\S+ +` + first + `\n`
	assert.Regexp(s.t, `^NAME .*\ndemo-master-0`+columns+`demo-md`+columns+`demo-workers`+columns+`$`, table)

	// The chart must allow the operator to write the status of these.
	s.waitFor("jsonpath={.status.currentHealthy}=1", "machinehealthcheck/demo-md")
	s.waitFor("jsonpath={.status.capacity.cpu}=4", "azuremachinetemplate/demo-md")
}

func (s *suite) clusterctl() {
	tree := s.run("clusterctl", "describe", "cluster", "demo", "-n", tenant)
	s.t.Log("\n" + tree)
	// clusterctl has no columns for a MachinePool.
	for _, rows := range []string{
		`\nCluster/demo +3/3 .* True`,
		`AzureCluster/demo .* True`,
		`AzureMachine/demo-master-0 .* True.*\n.* └─Machine/demo-master-0 .* True`,
		`MachineDeployment/demo-md +1/1 .* True.*\n.* └─Machine/demo-md\S+ .* True`,
		`MachinePool/demo-workers.*\n.* └─Machine/demo-workers\S+ .* True`,
	} {
		assert.Regexp(s.t, rows, tree)
	}
	assert.NotContains(s.t, tree, "Other", "that is where clusterctl lists Machines without a known owner")
	assert.Contains(s.t, s.dialled(s.ctx), s.workload().Discovery().RESTClient().Get().URL().Host, "KIND's pods would not reach the cluster")
}

// deleteMachine deletes the Machine of the MachineDeployment's worker. The other nodes must stay.
func (s *suite) deleteMachine() {
	name := s.shop("get", "machines", "-l", clusterv1.MachineDeploymentNameLabel, "-o", "jsonpath={.items[0].metadata.name}")
	before := s.nodeUIDs()
	require.Contains(s.t, before, name)

	s.shop("delete", "machine", name)
	s.awaitReady()
	after := s.nodeUIDs()
	for node, uid := range before {
		assert.Equal(s.t, node != name, after[node] == uid, "whether %s is still there", node)
	}
	assert.Equal(s.t, []string{first, first, first}, s.versions())
	assert.Len(s.t, s.resources("/virtualMachines/demo-md"), 1)
	assert.Len(s.t, strings.Fields(s.shop("get", "machines", "-o", "name")), len(before))
}

func (s *suite) nodeUIDs() map[string]types.UID {
	nodes, err := s.workload().CoreV1().Nodes().List(s.ctx, metav1.ListOptions{})
	require.NoError(s.t, err)
	uids := map[string]types.UID{}
	for _, node := range nodes.Items {
		uids[node.Name] = node.UID
	}
	return uids
}
