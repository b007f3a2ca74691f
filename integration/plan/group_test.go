package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/internal/scenario"
)

func TestAPlanShowsAGroupsDeletionAndWhatGoesOnWithoutItsSpec(t *testing.T) {
	scenario.Long(t)
	p := newPlanner(t)
	cluster := example(t, "cluster.yaml")
	p.kubectl(cluster, "apply", "-f", "-")
	p.Run("wait", "--timeout", "5m")
	pool := poolOf(cluster)

	withoutSecret := p.plan(edit(t, edit(t, pool, "replicas: 2", "replicas: 1"), `dataSecretName: ""`, "dataSecretName: missing"))
	assert.Equal(t, []string{"WaitingForSecret"}, reasons(withoutSecret.Problems), withoutSecret.text)
	require.Len(t, withoutSecret.Machines, 1)
	assert.Equal(t, "delete", withoutSecret.Machines[0].Action)

	deletion := p.plan(pool, "--delete")
	assert.Len(t, deletion.Machines, 2, deletion.text)
	assert.Empty(t, append(deletion.Problems, deletion.Waits...))
	for _, node := range p.Nodes("demo") {
		assert.False(t, node.Spec.Unschedulable, "planning cordoned %s", node.Name)
	}

	p.kubectl("", "annotate", "machine", deletion.Machines[0].Name, "pre-drain.delete.hook.machine.cluster.x-k8s.io/backup=true")
	held := p.plan(pool, "--delete")
	assert.Equal(t, []string{"WaitingForHook"}, reasons(held.Waits), held.text)
	assert.Empty(t, held.Machines)
}
