package azuresim_test

import (
	"net/http"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/stretchr/testify/assert"
)

func TestAnAvailabilitySetKeepsItsVMs(t *testing.T) {
	a := newAzure(t).withSubnet()
	sets := a.compute.NewAvailabilitySetsClient()
	put := func(faultDomains int) result[armcompute.AvailabilitySetsClientCreateOrUpdateResponse] {
		return try(sets.CreateOrUpdate(a.ctx, group, "set", model[armcompute.AvailabilitySet](a,
			`{"location": "westeurope", "sku": {"name": "Aligned"}, "properties": {"platformFaultDomainCount": %d}}`, faultDomains), nil))
	}
	inSet := func(vm *armcompute.VirtualMachine) {
		vm.Properties.AvailabilitySet = &armcompute.SubResource{ID: a.id("Compute/availabilitySets/set")}
	}
	a.putNIC("vm", "").must(a)

	a.putVM("vm", inSet).refused(a, http.StatusNotFound, "NotFound")
	put(4).refused(a, http.StatusBadRequest, "InvalidParameter")
	put(2).must(a)
	put(1).refused(a, http.StatusConflict, "PropertyChangeNotAllowed")
	a.putVM("vm", inSet, func(vm *armcompute.VirtualMachine) { vm.Zones = []*string{new("1")} }).refused(a, http.StatusBadRequest, "BadRequest")
	a.putVM("vm", inSet).must(a)
	assert.Equal(t, []*armcompute.SubResource{{ID: a.id("Compute/virtualMachines/vm")}}, try(sets.Get(a.ctx, group, "set", nil)).must(a).Properties.VirtualMachines)

	a.putVM("vm").refused(a, http.StatusConflict, "PropertyChangeNotAllowed")
	try(sets.Delete(a.ctx, group, "set", nil)).refused(a, http.StatusConflict, "OperationNotAllowed")
	a.deleteVM("vm")
	try(sets.Delete(a.ctx, group, "set", nil)).must(a)
}
