package adoption_test

import (
	"cmp"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/capz"
	"github.com/azure-operator/azure-operator/integration/internal/world"
)

func TestAnAdoptionSurvivesACrashAfterEachWrite(t *testing.T) {
	var crashes atomic.Int32
	c := build(newWorld(t, func(w *world.World) {
		w.Intercept = func(call world.Call) (*http.Response, error) {
			resp, err := call.Next.RoundTrip(call.Request)
			if call.Method == http.MethodDelete || (call.Target == world.Azure && call.Method == http.MethodPatch) {
				crashes.Add(1)
				call.Die()
			}
			return resp, err
		}
	}), capz.Options{Masters: 3, Workers: 1, PoolWorkers: 1})
	azure, nodes := c.snapshot(), c.nodes()
	c.RestartAfterWrites(`"adoption"`)
	c.followUpTo(stepAdopt, "azure-operator wait")
	c.AwaitReady(c.masters, c.deployment, c.pool, c.cluster)
	assert.Equal(t, azure, c.snapshot())
	assert.Equal(t, nodes, c.nodes())
	assert.Greater(t, int(crashes.Load()), len(azure)-len(c.others), "one for each resource, and for each of upstream's objects")
}

func TestAnAdoptedClusterOutlivesItsRecords(t *testing.T) {
	c := newCluster(t, capz.Options{Workers: 1, PoolWorkers: 1})
	c.follow(stepAdopt)
	azure := c.snapshot()
	c.Annotate(c.cluster, "deletion-policy", "orphan")
	c.Delete(c.cluster)
	c.AwaitGone(c.cluster, c.infra, c.masters, c.deployment, c.pool, c.controlPlane)
	c.DeleteState(c.infra)

	// As from Git, which has no Machines, and no annotation.
	for _, obj := range c.upstream.Objects {
		if slices.Contains([]string{"Cluster", "AzureCluster", "KubeadmControlPlane", "MachineDeployment", "MachinePool", "AzureMachinePool"}, obj.GetKind()) {
			obj = &unstructured.Unstructured{Object: map[string]any{
				"apiVersion": obj.GetAPIVersion(), "kind": obj.GetKind(), "metadata": map[string]any{"name": obj.GetName()}, "spec": obj.Object["spec"],
			}}
			unstructured.RemoveNestedField(obj.Object, "spec", "paused")
			c.Create(obj)
		}
	}
	c.wait()
	assert.Equal(t, azure, c.snapshot())

	// As from a backup that lacks the Secrets of the records.
	vms := c.vms()
	c.Stop()
	for _, obj := range []client.Object{c.infra, c.masters, c.deployment} {
		require.NoError(t, c.Refresh(obj))
		c.DeleteState(obj)
	}
	c.Clock.Skip(11 * time.Minute)
	c.Start()
	c.Await(func() error {
		return cmp.Or(c.Refresh(c.infra), world.Unless(c.infra.Annotations["azure-operator.dev/adoption"] == "Changed", "the network has not changed"))
	})
	c.wait()
	assert.Equal(t, vms, c.vms())
	c.delete()
}
