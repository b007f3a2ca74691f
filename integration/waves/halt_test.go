package waves_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
)

func TestAStalledClusterHaltsTheRestUntilItIsSkipped(t *testing.T) {
	scenario.Long(t)
	f := newFleet(t).withoutSoak()
	canary, shop := f.member(f.World, "canary", "canary"), f.member(f.World, "shop", "production")
	create(canary, shop)
	f.start()
	nodes := shop.nodes()

	resize("Standard_Unknown", canary)
	upgrade(canary, shop)
	assert.Contains(t, f.await("Halted", "canary is stalled"), "azure-operator.dev/skip-rollout=true")
	shop.AwaitCondition(shop.AzureMachine, "Ready", "WaitingForWave")
	assert.Equal(t, nodes, shop.nodes())

	f.Annotate(canary.Cluster, "skip-rollout", "true")
	shop.awaitUpgraded()

	t.Log("the fix gets through")
	resize(small, canary)
	f.Annotate(canary.Cluster, "skip-rollout", "")
	canary.awaitUpgraded()
	f.await("Idle", "")
}

func TestAHeldClusterIsScaledAndRepairedAtItsOldVersion(t *testing.T) {
	scenario.Long(t)
	f := newFleet(t).withoutSoak()
	canary, shop := f.member(f.World, "canary", "canary"), f.member(f.World, "shop", "production")
	deployment, template := shop.Deployment("shop-md", 1)
	f.Create(deployment, template)
	create(canary, shop)
	f.AwaitReady(deployment)
	f.start()

	upgrade(shop)
	f.Edit(shop.AzureMachine, func() { shop.AzureMachine.Spec.VMSize = large })
	f.Edit(deployment, func() { deployment.Spec.Template.Spec.Version = second })
	f.await("Waiting", "shop waits")

	t.Log("a repair")
	master := &clusterv1.Machine{}
	master.Name = "shop-master-0"
	assert.NoError(t, f.Refresh(master))
	f.Remove(f.Compute("shop", "virtualMachines/shop-master-0"))
	f.Await(func() error {
		masters := f.Machines(client.MatchingLabels{clusterv1.ClusterNameLabel: "shop", clusterv1.MachineControlPlaneLabel: ""})
		return world.Unless(len(masters) == 1 && masters[0].Annotations["azure-operator.dev/machine"] != master.Annotations["azure-operator.dev/machine"], "the master has no new VM")
	})
	f.AwaitCondition(shop.AzureMachine, "Ready", "WaitingForWave")
	awaitNodes(f.World, "shop", 3, first)

	t.Log("scaling")
	f.Annotate(shop.AzureMachine, "replicas", "3")
	f.Edit(shop.MachinePool, func() { shop.MachinePool.Spec.Replicas = new(int32(2)) })
	f.Edit(deployment, func() { deployment.Spec.Replicas = new(int32(2)) })
	awaitNodes(f.World, "shop", 7, first)

	upgrade(canary)
	canary.awaitUpgraded()
	awaitNodes(f.World, "shop", 7, second)
	f.await("Idle", "")
}
