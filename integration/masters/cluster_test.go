package masters_test

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
)

var flatcar = world.Flatcar()

// cluster is the cluster "demo" of one test. It has no pool unless the test creates it.
type cluster struct {
	*world.World
	world.Manifests
	written []string
}

func newCluster(t *testing.T, options ...func(*world.World)) *cluster {
	t.Helper()
	w := world.New(t, options...)
	t.Cleanup(func() { noteTransitions(w) })
	return &cluster{World: w, Manifests: w.Example("demo")}
}

func (c *cluster) create() { c.Create(c.Cluster, c.AzureCluster, c.AzureMachine) }

func (c *cluster) stage() string {
	require.NoError(c.T, c.Refresh(c.AzureMachine))
	return c.AzureMachine.Annotations["azure-operator.dev/stage"]
}

// awaitStage starts its patience again with each master that is awaited, since a rollout takes longer with more of them.
func (c *cluster) awaitStage(stage string) {
	c.T.Helper()
	for awaited, reached := map[string]bool{}, false; !reached; {
		c.Await(func() error {
			reached = c.stage() == stage
			message := world.Condition(c.AzureMachine, "Ready").Message
			master := masterName.FindString(message) + fmt.Sprint(c.named("disks"))
			isNew := !awaited[master]
			awaited[master] = true
			return world.Unless(reached || isNew, "the masters are in %s, not %s: %s", c.stage(), stage, message)
		})
	}
}

var masterName = regexp.MustCompile(`master(-flatcar)?-\d`)

func (c *cluster) awaitRecord(field string) {
	c.T.Helper()
	c.Await(func() error {
		stage := c.stage()
		return world.Unless(bytes.Contains(c.record().Data["state.json"], []byte(`"`+field+`"`)), "no %s on record in %s", field, stage)
	})
}

func (c *cluster) record() *corev1.Secret {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: c.Namespace, Name: "demo-master-0-azuremachine-state"}}
	require.NoError(c.T, c.Refresh(secret))
	return secret
}

// editRecord sets a string in the masters' record.
func (c *cluster) editRecord(field, value string) {
	c.T.Helper()
	secret, stored := c.record(), regexp.MustCompile(`"`+field+`":"[^"]*"`)
	require.Regexp(c.T, stored, string(secret.Data["state.json"]))
	c.Edit(secret, func() {
		secret.Data["state.json"] = stored.ReplaceAll(secret.Data["state.json"], fmt.Appendf(nil, "%q:%q", field, value))
	})
}

// awaitCompletedAgain waits until the masters have left DeploymentCompleted and come back to it.
func (c *cluster) awaitCompletedAgain() {
	c.T.Helper()
	c.Await(func() error {
		return world.Unless(c.stage() != "DeploymentCompleted", "the masters are still in DeploymentCompleted")
	})
	c.awaitStage("DeploymentCompleted")
	c.AwaitReady(c.AzureMachine)
}

// stopIn halts the operator in a state, before it has done any of that state's work.
func (c *cluster) stopIn(stage string, cause func()) {
	c.T.Helper()
	reached := c.StopAfterWrite(`"azure-operator.dev/stage":"` + stage + `"`)
	cause()
	c.Await(func() error { return world.Unless(reached(), "the masters have not reached %s: %s", stage, c.stage()) })
	c.Stop()
}

func (c *cluster) setImage(image *infrav1.Image) {
	c.Edit(c.AzureMachine, func() { c.AzureMachine.Spec.Image = image })
}

func (c *cluster) confirm(gate string) {
	c.T.Helper()
	c.awaitStage(gate)
	assert.Contains(c.T, c.AwaitStalled(c.AzureMachine, gate), "azure-operator confirm demo -n "+c.Namespace)
	assert.Contains(c.T, c.Run("confirm", "demo"), gate)
}

// write stores something that must survive whatever comes next.
func (c *cluster) write() {
	c.T.Helper()
	name := fmt.Sprintf("precious-%d", len(c.written))
	c.WriteData("demo", name)
	c.written = append(c.written, name)
}

func (c *cluster) assertNothingWasLost() {
	c.T.Helper()
	assert.Subset(c.T, c.Data("demo"), c.written)
}

// named returns the names of the cluster's resources of a type.
func (c *cluster) named(kind string) (names []string) {
	for _, id := range c.Resources() {
		if _, name, ok := strings.Cut(id, "/"+kind+"/"); ok && !strings.HasSuffix(name, "_OSDisk") {
			names = append(names, name)
		}
	}
	return slices.Sorted(slices.Values(names))
}

func (c *cluster) vm(name string) *armcompute.VirtualMachine {
	return world.Get[armcompute.VirtualMachine](c.World, c.Compute("demo", "virtualMachines/"+name))
}

// awaitMachines waits until the masters' Machines are the named ones and Ready, and returns them.
func (c *cluster) awaitMachines(names ...string) []clusterv1.Machine {
	c.T.Helper()
	var list clusterv1.MachineList
	c.Await(func() error {
		require.NoError(c.T, c.Kube.List(c.T.Context(), &list, client.InNamespace(c.Namespace), client.HasLabels{clusterv1.MachineControlPlaneLabel}))
		var ready []string
		for _, m := range list.Items {
			if meta.IsStatusConditionTrue(m.Status.Conditions, "Ready") {
				ready = append(ready, m.Name)
			}
		}
		return world.Unless(slices.Equal(ready, names) && len(list.Items) == len(names), "%q of %d Machines are Ready", ready, len(list.Items))
	})
	return list.Items
}

// awaitSilent waits until the nodes have stopped reporting.
func (c *cluster) awaitSilent(names ...string) {
	c.T.Helper()
	for _, name := range names {
		c.Await(func() error {
			var node corev1.Node
			if err := c.Workload("demo").Get(c.T.Context(), client.ObjectKey{Name: name}, &node); err != nil {
				return err
			}
			return world.Unless(world.Condition(&node, "Ready").Status == metav1.ConditionUnknown, "%s still reports", name)
		})
	}
}

// lose deletes a master's VM, and perhaps its etcd disk.
func (c *cluster) lose(name string, disk bool) {
	c.Remove(c.Compute("demo", "virtualMachines/"+name))
	if disk {
		c.Remove(c.Compute("demo", "disks/"+name+"_etcddisk"))
	}
}

func (c *cluster) rules() (names []string) {
	for _, rule := range world.Get[armnetwork.SecurityGroup](c.World, c.Network("demo", "networkSecurityGroups/demo-controlplane-nsg")).Properties.SecurityRules {
		names = append(names, *rule.Name)
	}
	return names
}

func (c *cluster) assertOpen() {
	c.T.Helper()
	assert.Equal(c.T, []string{"allow_apiserver"}, c.rules())
}

func (c *cluster) assertClosed() {
	c.T.Helper()
	assert.Contains(c.T, c.rules(), "azure-operator-block-api")
	assert.Error(c.T, c.Workload("demo").List(c.T.Context(), &corev1.NodeList{}))
}

// assertOrder checks that the last writes that end in each of the suffixes came in that order.
func (c *cluster) assertOrder(writes ...string) {
	c.T.Helper()
	var positions []int
	for _, write := range writes {
		method, suffix, _ := strings.Cut(write, " ")
		at := -1
		for i, made := range c.AzureWrites() {
			if strings.HasPrefix(made, method) && strings.HasSuffix(made, suffix) {
				at = i
			}
		}
		require.GreaterOrEqual(c.T, at, 0, "there was no %s", write)
		positions = append(positions, at)
	}
	assert.IsIncreasing(c.T, positions, "%q", writes)
}

// awaitMembers waits until the named masters are all that the cluster has: as Machines, Nodes, members of etcd, and in Azure.
func (c *cluster) awaitMembers(names ...string) {
	c.T.Helper()
	c.awaitMachines(names...)
	c.awaitStage("DeploymentCompleted")
	for kind, suffix := range map[string]string{"virtualMachines": "", "disks": "_etcddisk", "networkInterfaces": "-nic"} {
		var owners []string
		for _, name := range c.named(kind) {
			owners = append(owners, strings.TrimSuffix(name, suffix))
		}
		assert.Equal(c.T, names, owners, kind)
	}
	var nodes []string
	for _, node := range c.Nodes("demo") {
		nodes = append(nodes, node.Name)
		assert.False(c.T, node.Spec.Unschedulable, node.Name)
	}
	assert.ElementsMatch(c.T, names, nodes)

	const list = `cd /etc/kubernetes/pki; curl -s --cacert etcd/ca.crt --cert apiserver-etcd-client.crt --key apiserver-etcd-client.key -d {} https://127.0.0.1:2379/v3/cluster/member/list`
	members := string(c.Post(c.Compute("demo", "virtualMachines/"+names[0]+"/runCommand"), fmt.Sprintf(`{"commandId": "RunShellScript", "script": [%q]}`, list)))
	assert.Equal(c.T, len(names), strings.Count(members, "peerURLs"), members)
}
