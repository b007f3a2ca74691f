package masters_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
)

func TestAnEphemeralMasterIsStoppedWhileItsDataMovesToArm(t *testing.T) {
	scenario.Long(t)
	c := newCluster(t)
	c.AzureMachine.Spec.VMSize, c.AzureMachine.Spec.OSDisk.DiffDiskSettings = "Standard_D2ds_v5", &infrav1.DiffDiskSettings{Option: "Local"}
	c.create()
	c.AwaitReady(c.Cluster)
	c.write()

	arm := world.Flatcar()
	arm.Marketplace.Offer, arm.Marketplace.SKU = "flatcar-container-linux-corevm", "stable"
	c.Edit(c.AzureMachine, func() { c.AzureMachine.Spec.VMSize, c.AzureMachine.Spec.Image = "Standard_D2pds_v6", arm })
	c.confirm("WaitForBackupConfirmation")
	c.awaitCompletedAgain()
	c.assertNothingWasLost()
	assert.Equal(t, []string{"demo-master-flatcar-0"}, c.named("virtualMachines"))
	c.assertOrder("POST /demo-master-0/powerOff", "PUT "+c.named("snapshots")[0], "DELETE /demo-master-0_etcddisk")
}
