package pools_test

import (
	"net/http"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/stretchr/testify/assert"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
	"github.com/azure-operator/azure-operator/pkg/azuresim"
)

func TestAFlexiblePool(t *testing.T) {
	scenario.Long(t)
	p := newPool(t, infrav1.FlexibleOrchestrationMode)
	p.step("a roll", keepsItsPromiseInARoll)
	p.step("scale-in", scalesInByChoice)
	p.step("a tag", takesATagWithoutNewMachines)
	p.step("the window", rollsOnlyInItsWindow)
	p.step("a new VMO", movesIntoANewVMO)
	p.step("failed creations", leavesNothingOfFailedCreations)
	p.step("a blocked drain", namesWhatBlocksADrain)
	p.step("Spot", replacesAnEvictedMachine)
	p.assertNoWriteWasThrottled()
	assert.Empty(t, p.named("networkInterfaces"))
	assert.Empty(t, p.named("disks"))
}

func (p *pool) record() []string { return p.State(p.AzureMachinePool).NodeGroup.VMOIDs }

func movesIntoANewVMO(p *pool) {
	t, before := p.T, p.names()
	id := func(name string) string { return p.Compute("demo", "virtualMachineScaleSets/demo-workers-vmo-"+name) }
	first := world.Get[scaleSet](p.World, id("fd3"))
	assert.EqualValues(t, 3, *first.Properties.PlatformFaultDomainCount, "West Europe's maximum")

	// One is the pool's and not on record; the other only looks like it.
	p.Sim.Inject(azuresim.Fault{Method: http.MethodDelete, PathContains: id("fd3"), Status: http.StatusConflict, Code: "ScopeLocked"})
	empty := scaleSet{Location: first.Location, Tags: first.Tags, Properties: &armcompute.VirtualMachineScaleSetProperties{
		OrchestrationMode: first.Properties.OrchestrationMode, PlatformFaultDomainCount: new(int32(1)),
	}}
	p.edit(func(spec *expv1.AzureMachinePoolSpec) { spec.PlatformFaultDomainCount = new(int32(2)) })
	p.AwaitStalled(p.AzureMachinePool, "ScopeLocked")
	p.Stop() // It would delete the orphan before Azure had finished making it.
	world.Put(p.World, id("orphan"), empty)
	p.Start()
	empty.Tags["azure-operator-name"] = new("another-pool")
	world.Put(p.World, id("theirs"), empty)
	p.Await(func() error { return world.Unless(!p.Exists(id("orphan")), "one error has ended the clean-up") })
	assert.Contains(t, p.record(), id("fd3"))

	p.Sim.ClearFaults()
	p.awaitNodes(2, notAmong(before...))
	assert.Equal(t, []string{"demo-workers-vmo-fd2", "demo-workers-vmo-theirs"}, p.named("virtualMachineScaleSets"))
	assert.NotContains(t, p.record(), id("fd3"))
	assert.Contains(t, p.record(), id("fd2"))
}

func leavesNothingOfFailedCreations(p *pool) {
	p.Sim.SetCoreQuota(p.Subscription, 12)
	p.scale(3)
	p.AwaitStalled(p.AzureMachinePool, "QuotaExceeded")
	p.scale(2)
	p.awaitNodes(2, anyNode)
	assert.Len(p.T, p.named("networkInterfaces"), 2)

	p.Sim.SetCoreQuota(p.Subscription, 100)
	p.Sim.FailAllocations(p.Subscription, 1)
	p.scale(3)
	p.awaitNodes(3, anyNode)
	assert.Contains(p.T, p.AwaitEvent(p.AzureMachinePool, "MachineUnhealthy"), "failed to provision with AllocationFailed")
	assert.Len(p.T, p.named("networkInterfaces"), 3)
	assert.Len(p.T, p.named("disks"), 3)
}
