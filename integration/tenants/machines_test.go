package tenants_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
)

func TestMachinesStayUntilAPoolIsRestarted(t *testing.T) {
	w := world.New(t, world.AsShard("a"))
	manifests := func() (world.Manifests, *clusterv1.MachineDeployment, []client.Object) {
		m := w.Example("demo")
		m.MachinePool.Spec.Replicas = new(int32(1))
		md, template := m.Deployment("demo-md", 1)
		return m, md, append(m.All(), md, template)
	}
	m, md, objects := manifests()
	w.CreateIn("a", objects...)
	w.AwaitReady(m.Cluster, md)
	machines, writes := uidsOf(w.MachinesAndSets()), w.AzureWrites()
	require.Len(t, machines, 4, "three Machines and a MachineSet")

	// As with `kubectl replace`, the objects lose all that the operator has written to them. They also move to another shard.
	w.Restart(world.AsShard("b"))
	_, _, replacements := manifests()
	for i, obj := range replacements {
		obj.SetNamespace(w.Namespace)
		obj.SetLabels(map[string]string{clusterv1.WatchLabel: "b"})
		require.NoError(t, retry.RetryOnConflict(retry.DefaultBackoff, func() error {
			require.NoError(t, w.Refresh(objects[i]))
			obj.SetResourceVersion(objects[i].GetResourceVersion())
			return w.Kube.Update(t.Context(), obj)
		}))
	}
	w.Await(func() error {
		moved := w.Machines(client.MatchingLabels{clusterv1.WatchLabel: "b"})
		return world.Unless(len(moved) == 3, "%d Machines have moved", len(moved))
	})
	w.AwaitReady(m.Cluster, md, m.AzureMachine, m.AzureMachinePool)
	assert.Equal(t, "DeploymentCompleted", m.AzureMachine.Annotations["azure-operator.dev/stage"])
	assert.NotEmpty(t, m.AzureMachinePool.Finalizers)
	assert.True(t, metav1.IsControlledBy(m.AzureMachinePool, m.MachinePool))
	assert.Equal(t, machines, uidsOf(w.MachinesAndSets()))
	assert.Equal(t, writes, w.AzureWrites())

	ofPool := client.MatchingLabels{clusterv1.MachinePoolNameLabel: m.MachinePool.Name}
	old := &w.Machines(ofPool)[0]
	w.Edit(m.MachinePool, func() {
		m.MachinePool.Spec.Template.Annotations = map[string]string{"cluster.x-k8s.io/restartedAt": time.Now().Add(time.Second).Format(time.RFC3339)}
	})
	w.AwaitGone(old)
	w.AwaitReady(m.MachinePool)
	assert.Subset(t, machines, uidsOf(w.MachinesAndSets())[:3], "the others stay")
	assert.Len(t, w.Machines(ofPool), 1)
}

func uidsOf(objects []client.Object) (uids []types.UID) {
	for _, obj := range objects {
		uids = append(uids, obj.GetUID())
	}
	return uids
}
