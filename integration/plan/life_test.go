package plan_test

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
)

const (
	machineTemplate = `---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata: {name: demo-md}
spec: {template: {spec: {vmSize: Standard_D4s_v5, osDisk: {osType: Linux}}}}
`
	configTemplate = `---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: {name: demo-md}
spec: {template: {spec: {preKubeadmCommands: [date]}}}
`
	deployment = machineTemplate + configTemplate + `---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: demo-md}
spec:
  clusterName: demo
  replicas: 1
  selector: {}
  template:
    spec:
      clusterName: demo
      version: v1.37.2
      bootstrap: {configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, name: demo-md}}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureMachineTemplate, name: demo-md}
`
)

// life is a cluster, which is applied on the client, and its database, which is applied on the server.
type life struct {
	*planner
	cluster, database string
	// azure is as the last step left it. So a write that comes late fails the next.
	azure state
}

func (l *life) manifests() string { return l.cluster + "\n---\n" + l.database }

func TestAPlanNamesExactlyWhatApplyingChanges(t *testing.T) {
	l := &life{planner: newPlanner(t), cluster: example(t, "cluster.yaml"), database: example(t, "database.yaml")}

	t.Log("creation")
	creation := l.apply()
	assert.Len(t, creation.Machines, 3)
	assert.Empty(t, creation.Outages)
	l.checkRanges(creation)

	t.Log("a tag edit")
	untagged := l.cluster
	l.cluster = edit(t, l.cluster, "  name: demo\nspec:\n  location: westeurope\n", "  name: demo\nspec:\n  location: westeurope\n  additionalTags: {team: shop}\n")
	tags := l.apply()
	assert.Empty(t, tags.Machines)
	for _, r := range tags.Resources {
		assert.Equal(t, []field{{Path: "tags.team", New: "shop"}}, r.Fields, r.ID)
	}
	untagging := l.plan(untagged)
	assert.Equal(t, tags.changes(), untagging.changes(), "a field that leaves a manifest leaves the object")

	t.Log("a resize")
	l.cluster = edit(t, l.cluster, "Standard_D4s_v5", "Standard_D8s_v5")
	resize := l.apply()
	require.Len(t, resize.Machines, 2)
	assert.Equal(t, []field{{"vmSize", "Standard_D4s_v5", "Standard_D8s_v5"}}, resize.Machines[0].Fields)
	assert.Empty(t, resize.Outages)
	assert.Equal(t, 12, resize.Quotas[0].Needed, "two machines of 8 cores beside the last of 4, where there were two of 4")

	t.Log("an upgrade")
	l.cluster = strings.ReplaceAll(l.cluster, "v1.36.3", "v1.37.2")
	l.askWithHolds()
	upgrade := l.apply()
	require.Len(t, upgrade.Machines, 3)
	for _, m := range upgrade.Machines {
		assert.Equal(t, "replace", m.Action)
		assert.Equal(t, "its version changes", m.Why)
		assert.Equal(t, []field{{"version", "v1.36.3", "v1.37.2"}}, m.Fields)
	}
	assert.Empty(t, upgrade.Outages)

	// One after the other, or they may get each other's ranges.
	t.Log("a new pool")
	pool := strings.ReplaceAll(poolOf(l.cluster), "demo-workers", "demo-batch")
	l.cluster += "---\n" + edit(t, edit(t, pool, "replicas: 2", "replicas: 1"), "  template:\n", "  orchestrationMode: Flexible\n  template:\n")
	l.addGroup(2)

	t.Log("a new MachineDeployment")
	l.cluster += deployment
	l.addGroup(3)
	l.askToReplaceMachines()

	t.Log("a narrowed firewall rule")
	l.database = edit(t, l.database, "203.0.113.255", "203.0.113.15")
	narrowed := l.apply()
	require.Len(t, narrowed.Resources, 1)
	assert.Equal(t, []field{{"properties.endIpAddress", "203.0.113.255", "203.0.113.15"}}, narrowed.Resources[0].Fields)
	// The schema refuses a rule that keeps its addresses and names a cluster too.
	following := l.plan(edit(t, l.database, "  startIpAddress: 203.0.113.0\n  endIpAddress: 203.0.113.15\n", "  clusterName: demo\n"))
	assert.Contains(t, following.changes(), "delete "+strings.ToLower(narrowed.Resources[0].ID))

	l.askForAMigration()
	_, refusal, exit := l.run(l.cluster, "--delete", "--service.installation", "another")
	assert.Equal(t, 1, exit)
	assert.Contains(t, refusal, `was built by the installation "test", not "another"`)

	t.Log("a deletion")
	deletion := l.step(func() { l.kubectl(l.manifests(), "delete", "--timeout", "3m", "-f", "-") }, func() error { return nil }, "--delete")
	assert.Len(t, deletion.Ranges, 5)
	assert.Contains(t, deletion.Outages[0].When, "for good")
	assert.Empty(t, l.azure.resources)
}

// addGroup applies the manifests of a new group of one worker.
func (l *life) addGroup(manifests int) {
	added := l.apply()
	assert.Len(l.T, added.Ranges, 1)
	assert.Len(l.T, added.Machines, 1)
	assert.Len(l.T, added.Objects, manifests, "no Machine and no state Secret")
	l.checkRanges(added)
}

func (l *life) apply() plan {
	return l.step(func() {
		l.kubectl(l.cluster, "apply", "-f", "-")
		if l.database != "" {
			l.kubectl(l.database, "apply", "--server-side", "-f", "-")
		}
	}, func() error {
		cluster := &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: "demo"}}
		err := l.Refresh(cluster)
		ready := world.Condition(cluster, "Ready")
		return cmp.Or(err, world.Unless(ready.Status == metav1.ConditionTrue, "%s", ready.Message))
	})
}

// step plans, acts, and waits until Azure has changed in exactly what was planned.
func (l *life) step(act func(), done func() error, args ...string) plan {
	l.T.Helper()
	planned := l.plan(l.manifests(), args...)
	require.Equal(l.T, 2, planned.exit, planned.text)
	require.Empty(l.T, slices.Concat(planned.Waits, planned.Problems))
	require.Subset(l.T, []string{"PatchingEtcd"}, reasons(planned.Notes))
	l.checkSecrecy(planned)

	act()
	var after state
	l.Await(func() error {
		if err := done(); err != nil {
			return err
		}
		after = observe(l.World)
		return cmp.Or(compare(planned.changes(), changes(l.World, l.azure, after)), planned.checkValues(l.azure, after))
	})
	l.azure = after

	// Azure shows a change before it has finished with it, and a plan waits for that as the operator does.
	l.Await(func() error {
		second := l.plan(l.manifests(), args...)
		return world.Unless(second.exit == 0 && len(second.changes())+len(second.Ranges)+len(second.Objects) == 0, "a second plan is not empty: %s", second.text)
	})
	return planned
}

func (l *life) checkRanges(planned plan) {
	var ranges v1alpha1.AddressRangeList
	require.NoError(l.T, l.Kube.List(l.T.Context(), &ranges))
	require.NotEmpty(l.T, planned.Ranges)
	for _, r := range planned.Ranges {
		assert.True(l.T, slices.ContainsFunc(ranges.Items, func(held v1alpha1.AddressRange) bool { return held.Spec.CIDR == r.CIDR }), r.CIDR)
	}
}

func (l *life) checkSecrecy(planned plan) {
	var secrets corev1.SecretList
	require.NoError(l.T, l.Kube.List(l.T.Context(), &secrets))
	for _, secret := range secrets.Items {
		for _, key := range []string{"value", "password", "tls.key", "ssh-privatekey"} {
			if value := secret.Data[key]; len(value) > 0 {
				assert.NotContains(l.T, planned.text, string(value))
				assert.NotContains(l.T, planned.text, base64.StdEncoding.EncodeToString(value))
			}
		}
	}
	for _, r := range planned.Resources {
		for _, f := range r.Fields {
			if path := strings.ToLower(f.Path); strings.HasSuffix(path, "customdata") || strings.HasSuffix(path, "password") {
				assert.Equal(l.T, "(sensitive)", f.New, f.Path)
			}
		}
	}
}

// askWithHolds plans the next change for a paused cluster with a closed window.
func (l *life) askWithHolds() {
	held := l.plan(strings.Replace(l.cluster, "spec:\n", "  annotations: {azure-operator.dev/maintenance-window: 0 0 29 2 * 1m}\nspec:\n  paused: true\n", 1))
	assert.ElementsMatch(l.T, []string{"Paused", "MaintenanceWindow", "PatchingEtcd"}, reasons(held.Notes))
	assert.Len(l.T, held.Machines, 3)
	for _, node := range l.Nodes("demo") {
		assert.False(l.T, node.Spec.Unschedulable, "planning has cordoned %s", node.Name)
	}
}

func (l *life) askForAMigration() {
	const size, flatcar = "spec:\n  vmSize: Standard_D4s_v5\n", "{publisher: kinvolk, offer: flatcar-container-linux-corevm-amd64, sku: stable-gen2, version: latest}"
	migration := l.plan(edit(l.T, l.cluster, size, size+"  image: {marketplace: "+flatcar+"}\n"))
	assert.Equal(l.T, []string{"Gate"}, reasons(migration.Notes))
	assert.Empty(l.T, slices.Concat(migration.Waits, migration.Problems))
	assert.Subset(l.T, migration.changes(), []string{"delete machine demo-master-0", "create machine demo-master-flatcar-0"})
	require.Len(l.T, migration.Outages, 1)
	assert.Equal(l.T, "while etcd's data moves to new masters", migration.Outages[0].When)
}

// askToReplaceMachines plans each way to have the MachineDeployment's machine replaced.
func (l *life) askToReplaceMachines() {
	restart := "  rollout: {after: " + time.Now().UTC().Format(time.RFC3339) + "}\n  selector:"
	var machines clusterv1.MachineList
	require.NoError(l.T, l.Kube.List(l.T.Context(), &machines, client.InNamespace(l.Namespace), client.MatchingLabels{clusterv1.MachineDeploymentNameLabel: "demo-md"}))
	require.Len(l.T, machines.Items, 1)
	deleted := func(name string) plan {
		return l.plan("{apiVersion: cluster.x-k8s.io/v1beta2, kind: Machine, metadata: {name: "+name+"}}", "--delete")
	}
	for why, planned := range map[string]plan{
		"its vmSize changes":                  l.plan(edit(l.T, machineTemplate, "Standard_D4s_v5", "Standard_D8s_v5")),
		"its bootstrap configuration changes": l.plan(edit(l.T, configTemplate, "[date]", "[date, date]")),
		"it is older than the restart":        l.plan(edit(l.T, deployment, "  selector:", restart)),
		"its Machine was deleted":             deleted(machines.Items[0].Name),
	} {
		require.Len(l.T, planned.Machines, 1, planned.text)
		assert.Empty(l.T, slices.Concat(planned.Notes, planned.Waits, planned.Problems), why)
		assert.Len(l.T, planned.Objects, 1, why)
		assert.Equal(l.T, "replace", planned.Machines[0].Action, why)
		assert.Equal(l.T, machines.Items[0].Status.NodeRef.Name, planned.Machines[0].Name, why)
		assert.Contains(l.T, planned.Machines[0].Why, why)
	}
}
