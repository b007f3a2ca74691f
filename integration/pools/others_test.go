package pools_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/stretchr/testify/assert"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
)

func TestIdentitiesThatOthersAddStay(t *testing.T) {
	scenario.Long(t)
	w := world.New(t)
	region := map[string]string{"location": "westeurope"}
	world.Put(w, w.Group("ids"), region)
	identities := w.Group("ids") + "/providers/Microsoft.ManagedIdentity/userAssignedIdentities/"
	mine, theirs := identities+"mine", identities+"theirs"
	world.Put(w, mine, region)
	world.Put(w, theirs, region)

	p := &pool{World: w, Manifests: w.Example("demo")}
	md, template := p.Deployment("demo-md", 1)
	p.MachinePool.Spec.Replicas, p.AzureMachinePool.Spec.Identity = new(int32(1)), infrav1.VMIdentityUserAssigned
	p.AzureMachinePool.Spec.UserAssignedIdentities = []infrav1.UserAssignedIdentity{{ProviderID: "azure://" + mine}}
	w.Create(append(p.All(), md, template)...)
	w.AwaitReady(p.Cluster)
	p.api = w.Workload("demo")

	const both = armcompute.ResourceIdentityTypeSystemAssignedUserAssigned
	world.Update(w, p.scaleSet(), func(set *scaleSet) {
		set.Identity.Type, set.Identity.UserAssignedIdentities[theirs] = new(both), &armcompute.UserAssignedIdentitiesValue{}
	})
	vms := []string{w.Compute("demo", "virtualMachines/demo-master-0"), w.Compute("demo", "virtualMachines/demo-md-000001")}
	for _, id := range vms {
		world.Update(w, id, func(vm *armcompute.VirtualMachine) {
			if vm.Identity == nil {
				vm.Identity = &armcompute.VirtualMachineIdentity{UserAssignedIdentities: map[string]*armcompute.UserAssignedIdentitiesValue{}}
			}
			vm.Identity.Type, vm.Identity.UserAssignedIdentities[theirs] = new(both), &armcompute.UserAssignedIdentitiesValue{}
		})
	}
	writes := w.AzureWrites()
	p.awaitPass()
	assert.Equal(t, writes, w.AzureWrites())

	// A tag has the operator write each of them.
	w.Edit(p.AzureCluster, func() { p.AzureCluster.Spec.AdditionalTags = infrav1.Tags{"team": "shop"} })
	before := p.names()
	p.edit(func(spec *expv1.AzureMachinePoolSpec) {
		spec.Identity, spec.UserAssignedIdentities = infrav1.VMIdentityNone, nil
	})
	p.awaitNodes(1, notAmong(before...))
	set := world.Get[scaleSet](w, p.scaleSet())
	assert.Equal(t, both, *set.Identity.Type)
	assert.Equal(t, []string{theirs}, slices.Collect(maps.Keys(set.Identity.UserAssignedIdentities)))
	for _, id := range vms {
		var vm *armcompute.VirtualMachine
		w.Await(func() error {
			vm = world.Get[armcompute.VirtualMachine](w, id)
			return world.Unless(vm.Tags["team"] != nil, "%s has no tag", id)
		})
		assert.Equal(t, both, *vm.Identity.Type)
		assert.Contains(t, vm.Identity.UserAssignedIdentities, theirs)
	}
}
