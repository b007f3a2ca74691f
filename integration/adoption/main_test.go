// Package adoption_test moves clusters in that upstream built, with the commands of docs/moving-in.md.
package adoption_test

import (
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/integration/internal/capz"
	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
)

func TestMain(m *testing.M) { world.Main(m, world.Light) }

// cluster is the cluster "demo" that upstream has built, and the folder that clusterctl has written for it.
type cluster struct {
	*world.World
	upstream *capz.Cluster
	// dir holds the folder "moved".
	dir string
	// The objects in the new management cluster, which have only their names until they are read.
	cluster      *clusterv1.Cluster
	infra        *infrav1.AzureCluster
	controlPlane *controlplanev1.KubeadmControlPlane
	masters      *infrav1.AzureMachine
	deployment   *clusterv1.MachineDeployment
	pool         *clusterv1.MachinePool
	// others are the resources that were there before upstream came.
	others []string
}

func newWorld(t *testing.T, options ...func(*world.World)) *world.World {
	scenario.Long(t)
	return world.New(t, append(options, capz.WorkloadIdentity, world.WithWebhooks)...)
}

func newCluster(t *testing.T, options capz.Options) *cluster { return build(newWorld(t), options) }

func build(w *world.World, options capz.Options) *cluster {
	w.T.Helper()
	c := &cluster{
		World: w, others: w.Resources(), upstream: capz.Build(w, options), dir: w.T.TempDir(),
		cluster: &clusterv1.Cluster{ObjectMeta: named("demo")}, infra: &infrav1.AzureCluster{ObjectMeta: named("demo")},
		controlPlane: &controlplanev1.KubeadmControlPlane{ObjectMeta: named("demo-control-plane")},
		masters:      &infrav1.AzureMachine{ObjectMeta: named("demo-master-0")},
		deployment:   &clusterv1.MachineDeployment{ObjectMeta: named("demo-md-0")}, pool: &clusterv1.MachinePool{ObjectMeta: named("demo-mp-0")},
	}
	for _, id := range w.Resources() {
		if strings.Contains(id, "/capz-ci") {
			c.others = append(c.others, id)
		}
	}
	c.writeFolder()
	return c
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Name: name} }

func (c *cluster) writeFolder() {
	require.NoError(c.T, os.MkdirAll(filepath.Join(c.dir, "moved"), 0o700))
	c.upstream.WriteDirectory(filepath.Join(c.dir, "moved"))
}

// vms returns what tells each VM from a replacement, by its name.
func (c *cluster) vms() map[string]string {
	ids := map[string]string{}
	for _, vm := range world.List[armcompute.VirtualMachine](c.World, c.Compute("demo", "virtualMachines")) {
		ids[*vm.Name] = *vm.Properties.VMID
	}
	return ids
}

// nodes returns the UID of each node by its name, through the kubeconfig that upstream made.
func (c *cluster) nodes() map[string]types.UID {
	var list corev1.NodeList
	c.Await(func() error { return c.upstream.Workload.List(c.T.Context(), &list) })
	uids := map[string]types.UID{}
	for _, node := range list.Items {
		uids[node.Name] = node.UID
	}
	return uids
}

// containing returns the names of the subscription's resources that hold the text.
func (c *cluster) containing(text string) (names []string) {
	for _, id := range c.Resources() {
		if strings.Contains(path.Base(id), text) {
			names = append(names, path.Base(id))
		}
	}
	return slices.Sorted(slices.Values(names))
}

func (c *cluster) awaitGoneFromAzure(text string) {
	c.T.Helper()
	c.Await(func() error {
		return world.Unless(len(c.containing(text)) == 0, "Azure still has %q", c.containing(text))
	})
}

func (c *cluster) wait() { c.T.Helper(); c.Run("wait", "demo") }

// delete deletes the Cluster, and fails unless just what others made is left.
func (c *cluster) delete() {
	c.T.Helper()
	c.Delete(c.cluster)
	c.AwaitGone(c.cluster)
	assert.ElementsMatch(c.T, c.others, c.Resources())
	assert.Empty(c.T, c.MachinesAndSets())
	for _, obj := range c.SecretsAndRanges() {
		assert.Contains(c.T, obj.GetName(), "identity", "%T is left", obj)
	}
}

// snapshot returns all that Azure says of each resource, but for what a write of tags changes.
func (c *cluster) snapshot() map[string]string {
	volatile := regexp.MustCompile(`"(etag|tags)":("(\\.|[^"])*"|\{[^}]*\}),?`)
	all := map[string]string{}
	for _, id := range c.Resources() {
		all[id] = strings.ReplaceAll(volatile.ReplaceAllString(string(*world.Get[json.RawMessage](c.World, id)), ""), ",}", "}")
	}
	return all
}
