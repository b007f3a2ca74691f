package vm

import (
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// existingNIC returns a master's NIC as Azure has it after the first write.
func existingNIC(t *testing.T) *armnetwork.Interface {
	t.Helper()
	var nic armnetwork.Interface
	require.NoError(t, full().UpdateMasterNIC(&nic, apiPool, ""))
	nic.ID, nic.Properties.IPConfigurations[0].Properties.PrivateIPAddress = new("nic"), new("10.0.0.4")
	return &nic
}

func TestAMasterKeepsTheAddressThatAzureGaveIt(t *testing.T) {
	nic := existingNIC(t)
	_, static := Address(nic)
	require.False(t, static)

	require.NoError(t, full().UpdateMasterNIC(nic, apiPool, "10.0.0.9"))
	address, static := Address(nic)
	assert.True(t, static)
	assert.Equal(t, "10.0.0.4", address.String())
}

func TestAMastersNICThatDoesNotForwardIsNotRewritten(t *testing.T) {
	nic := existingNIC(t)
	nic.Properties.IPConfigurations[0].Properties.PrivateIPAllocationMethod = new(armnetwork.IPAllocationMethodStatic)
	nic.Properties.EnableIPForwarding = new(false)
	before := jsonOf(t, nic)
	require.NoError(t, full().UpdateMasterNIC(nic, apiPool, ""))
	assert.JSONEq(t, before, jsonOf(t, nic))
}

func TestOnlyDiagnosticsChangeOnARunningMaster(t *testing.T) {
	m := Master{Master: model.Master{VM: "/vm", NIC: "/nic", EtcdDisk: "/disk"}}
	plain := func(value string) *string { return &value }
	vm, want := minimal().MasterVM(m, plain), minimal()
	want.NoBootDiagnostics = true
	require.NoError(t, full().UpdateMasterVM(&vm))
	assert.JSONEq(t, jsonOf(t, want.MasterVM(m, plain)), jsonOf(t, vm))
}
