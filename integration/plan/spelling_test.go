package plan_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
)

const spelledDeployment = `---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: demo-md}
spec:
  clusterName: demo
  replicas: 1
  selector: {matchLabels: {cluster.x-k8s.io/deployment-name: demo-md}}
  template:
    spec:
      clusterName: demo
      version: v1.36.3
      bootstrap: {dataSecretName: ""}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureMachineTemplate, name: TEMPLATE}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata: {name: TEMPLATE}
spec:
  template:
    spec:
      vmSize: Standard_D4s_v5
      osDisk:
        osType: Linux
        diskSizeGB: 64
`

// spellings are a cluster with a master, a Uniform pool, a Flexible pool and a MachineDeployment.
type spellings struct {
	*planner
	world.Manifests
	// plain leaves out every default, and written has them all.
	plain, written string
}

func newSpellings(t *testing.T) *spellings {
	s := &spellings{planner: newPlanner(t)}
	s.Manifests = s.Example("demo")
	cluster := edit(t, example(t, "cluster.yaml"), "replicas: 2", "replicas: 1")
	flexible := edit(t, strings.ReplaceAll(poolOf(cluster), "demo-workers", "demo-flexible"), "  template:\n", "  orchestrationMode: Flexible\n  template:\n")
	all := cluster + "---\n" + flexible + spelledDeployment
	s.plain = strings.NewReplacer("TEMPLATE", "plain", "diskSizeGB: 64", "").Replace(all)
	s.apply(s.plain)
	s.awaitReconciles()

	var written strings.Builder
	key := strings.TrimSpace(string(s.Secret("demo-ssh").Data["ssh-publickey"]))
	for line := range strings.Lines(strings.ReplaceAll(all, "TEMPLATE", "written")) {
		switch indent, _, _ := strings.Cut(line, strings.TrimSpace(line)); {
		case strings.Contains(line, "vmSize"):
			fmt.Fprintf(&written, "%s%ssshPublicKey: %s\n%[2]sacceleratedNetworking: true\n", line, indent, key)
			fmt.Fprintf(&written, "%simage: {computeGallery: {gallery: ClusterAPI-f72ceb4f-5159-4c26-a0fe-2ea738f0d019, name: capi-ubun2-2404, version: 1.36.3}}\n", indent)
		case strings.Contains(line, "diskSizeGB"):
			fmt.Fprintf(&written, "%sdiskSizeGB: 30\n%[1]scachingType: None\n%[1]smanagedDisk: {storageAccountType: Premium_LRS}\n", indent)
		default:
			written.WriteString(line)
		}
	}
	s.written = written.String()
	return s
}

// awaitReconciles waits until all that manages machines is Ready with its present spec.
func (s *spellings) awaitReconciles() {
	s.AwaitReady(s.Cluster)
	s.AwaitReads(2, "/virtualMachineScaleSets/demo-workers")
	s.AwaitReady(s.AzureMachine, s.AzureMachinePool, &expv1.AzureMachinePool{ObjectMeta: metav1.ObjectMeta{Name: "demo-flexible"}},
		&clusterv1.MachineDeployment{ObjectMeta: metav1.ObjectMeta{Name: "demo-md"}})
}

// forgetRevisions leaves the records with hashes alone.
func (s *spellings) forgetRevisions() {
	var secrets corev1.SecretList
	require.NoError(s.T, s.Kube.List(s.T.Context(), &secrets))
	var forgotten int
	for _, secret := range secrets.Items {
		var record map[string]json.RawMessage
		if json.Unmarshal(secret.Data["state.json"], &record) == nil && record["revisions"] != nil {
			delete(record, "revisions")
			text, err := json.Marshal(record)
			require.NoError(s.T, err)
			s.Edit(&secret, func() { secret.Data["state.json"] = text })
			forgotten++
		}
	}
	require.Equal(s.T, 4, forgotten)
}

func names(objects []client.Object) (all []string) {
	for _, obj := range objects {
		all = append(all, obj.GetName())
	}
	return all
}

func TestAMachineIsReplacedOnlyIfItWouldDiffer(t *testing.T) {
	scenario.Long(t)
	s := newSpellings(t)
	nodes, objects, writes := s.NodeUIDs("demo"), names(s.MachinesAndSets()), s.AzureWrites()
	for _, manifests := range []string{s.written, s.plain} {
		planned := s.plan(manifests)
		require.Empty(t, planned.Machines)
		assert.Empty(t, planned.Resources)
		s.apply(manifests)
		s.awaitReconciles()
		assert.Equal(t, writes, s.AzureWrites())
		assert.Equal(t, objects, names(s.MachinesAndSets()))
	}

	t.Log("machines of which only the hash is known")
	s.Edit(s.Cluster, func() { s.Cluster.Spec.Paused = new(true) })
	s.AwaitCondition(s.AzureMachine, "Paused", "Paused")
	s.AwaitCondition(s.AzureMachinePool, "Paused", "Paused")
	s.forgetRevisions()
	resized := strings.ReplaceAll(s.plain, "Standard_D4s_v5", "Standard_D2s_v5")
	var reasons []string
	for _, m := range s.plan(strings.Replace(resized, "spec:\n", "spec:\n  paused: false\n", 1)).Machines {
		if m.Why != "" {
			reasons = append(reasons, m.Why)
		}
	}
	assert.Equal(t, slices.Repeat([]string{"its vmSize changes"}, len(nodes)), reasons)
	// The hash does not say whether they have accelerated networking, which the first release left off.
	s.apply(strings.ReplaceAll(s.written, "acceleratedNetworking: true", ""))
	s.Edit(s.Cluster, func() { s.Cluster.Spec.Paused = nil })
	s.awaitReconciles()
	assert.Equal(t, nodes, s.NodeUIDs("demo"))

	t.Log("a real change beside a new spelling")
	s.apply(resized)
	assert.Contains(t, s.AwaitEvent(s.AzureMachine, "ReplacingMaster"), "since its vmSize changes")
	assert.Contains(t, s.AwaitEvent(s.AzureMachinePool, "MachineOutdated"), "because its vmSize changes")
	s.awaitReconciles()
	s.tagsFollow()
}

func (s *spellings) tagsFollow() {
	require.True(s.T, slices.ContainsFunc(s.Resources(), func(id string) bool { return strings.Contains(id, "/snapshots/") }))
	for _, wanted := range []map[string]string{{"temporary": "yes", "budget": "old"}, {"budget": "new"}} {
		s.Edit(s.AzureCluster, func() { s.AzureCluster.Spec.AdditionalTags = wanted })
		s.Await(func() error {
			for _, id := range s.Resources() {
				tags := world.Get[struct{ Tags map[string]string }](s.World, id).Tags
				if tags["budget"] != wanted["budget"] || tags["temporary"] != wanted["temporary"] {
					return fmt.Errorf("%s has the tags %v", id, tags)
				}
			}
			return nil
		})
	}
	s.awaitReconciles()
	writes := s.AzureWrites()
	s.Restart()
	s.awaitReconciles()
	assert.Equal(s.T, writes, s.AzureWrites())
}
