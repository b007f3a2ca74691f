package plan_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/internal/scenario"
)

// planKustomization plans a kustomization of the manifests. It gives no -n, and so no hint of where to look.
func (p *planner) planKustomization(manifests string, args ...string) (planned plan) {
	p.T.Helper()
	dir, resources := p.T.TempDir(), "[all.yaml]"
	if manifests == "" {
		resources = "[]"
	}
	require.NoError(p.T, os.WriteFile(filepath.Join(dir, "all.yaml"), []byte(manifests), 0o600))
	require.NoError(p.T, os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte("namespace: "+p.Namespace+"\nresources: "+resources), 0o600))
	planned.text, _, planned.exit = p.command("", append(args, "-k", dir, "-o", "json")...)
	require.NoError(p.T, json.Unmarshal([]byte(planned.text), &planned))
	return planned
}

func (p plan) deletedKinds() (kinds []string) {
	for _, o := range p.Objects {
		if o.Action == "delete" {
			kinds = append(kinds, strings.Fields(o.Object)[0])
		}
	}
	return kinds
}

func TestWhatAKustomizationLeavesOutIsCountedOrPruned(t *testing.T) {
	scenario.Long(t)
	p := newPlanner(t)
	// A server's name is unique in all of Azure, and another test uses the example's.
	cluster, database := example(t, "machinedeployment.yaml"), strings.ReplaceAll(example(t, "database.yaml"), "shop-db", "pruned-db")
	both := cluster + "---\n" + database
	p.kubectl(both, "apply", "-f", "-")
	p.kubectl(both, "label", "-f", "-", "from="+p.Namespace)
	p.Run("wait", "--timeout", "5m")
	// The other tests' objects are in the same management cluster.
	everywhere := []string{"--service.kubernetes.namespace=", "-l", "from=" + p.Namespace}
	clusterKinds := []string{"Cluster", "AzureCluster", "KubeadmControlPlane", "MachineDeployment", "AzureMachineTemplate", "AzureMachineTemplate", "KubeadmConfigTemplate"}

	t.Log("what the operator has made is not left out")
	whole := p.planKustomization(both, "--prune")
	assert.Equal(t, 0, whole.exit, whole.text)
	assert.Empty(t, whole.Objects)

	t.Log("without --prune, the rest is counted")
	assert.Equal(t, len(clusterKinds), p.planKustomization(database).LeftOut)
	text, _, exit := p.run(database)
	assert.Equal(t, 0, exit)
	assert.Contains(t, text, "The input leaves out 7 live objects.")

	t.Log("a removed cluster")
	pruned := p.planKustomization(database, "--prune")
	assert.Equal(t, 2, pruned.exit, pruned.text)
	assert.ElementsMatch(t, clusterKinds, pruned.deletedKinds())
	assert.Len(t, pruned.Machines, 3)
	assert.Len(t, pruned.Outages, 1)

	t.Log("all that a namespace had")
	emptied := p.planKustomization("", append(everywhere, "--prune")...)
	assert.Subset(t, emptied.deletedKinds(), append(clusterKinds, "ResourceGroup", "MySQLServer", "MySQLFirewallRule"))
	assert.Empty(t, append(emptied.Problems, emptied.Waits...))
	assert.Contains(t, emptied.text, "/flexibleServers/")

	t.Log("a selector that would hide it")
	hidden := p.planKustomization(database, "--prune", "-l", "from=misspelt")
	assert.Equal(t, 1, hidden.exit)
	assert.Contains(t, hidden.text, "matches none")

	t.Log("what Flux is told to keep")
	p.kubectl(database, "annotate", "-f", "-", "kustomize.toolkit.fluxcd.io/prune=disabled")
	assert.Empty(t, p.planKustomization(cluster, "--prune").deletedKinds())

	t.Log("a protected cluster")
	p.kubectl("", "annotate", "cluster/demo", "azure-operator.dev/deletion-policy=protect")
	refused := p.planKustomization(database, "--prune")
	assert.Equal(t, 1, refused.exit)
	assert.Len(t, refused.Problems, len(clusterKinds), refused.text)
	assert.Empty(t, refused.Machines)
}
