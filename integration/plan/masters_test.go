package plan_test

import (
	"slices"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/stretchr/testify/assert"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
)

func TestAPlanGrowsToFiveMastersAndRollsAnInstanceThatHoldsAVolume(t *testing.T) {
	scenario.Long(t)
	l := &life{planner: newPlanner(t), cluster: example(t, "cluster.yaml")}
	l.apply()
	volume := l.Compute("demo", "disks/pvc-1")
	world.Put(l.World, volume, armcompute.Disk{Location: new("westeurope"), Properties: &armcompute.DiskProperties{
		DiskSizeGB: new(int32(8)), CreationData: &armcompute.CreationData{CreateOption: new(armcompute.DiskCreateOptionEmpty)},
	}})
	l.Post(l.Compute("demo", "virtualMachineScaleSets/demo-workers/virtualMachines/0/attachDetachDataDisks"), `{"dataDisksToAttach": [{"diskId": "`+volume+`"}]}`)

	planned := l.plan(edit(t, edit(t, l.cluster, `replicas: "1"`, `replicas: "5"`), "Standard_D4s_v5", "Standard_D2s_v5"))
	assert.Empty(t, slices.Concat(planned.Waits, planned.Problems), planned.text)
	assert.Empty(t, planned.Outages)
	var machines []string
	for _, m := range planned.Machines {
		machines = append(machines, m.Action+" "+m.Name)
	}
	assert.ElementsMatch(t, []string{
		"create demo-master-1", "create demo-master-2", "create demo-master-3", "create demo-master-4",
		"replace demo-workers000000", "replace demo-workers000001",
	}, machines)
	assert.NotContains(t, planned.text, "pvc-1")
}
