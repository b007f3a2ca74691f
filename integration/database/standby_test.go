package database_test

import (
	"testing"

	mysql "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/mysql/armmysqlflexibleservers"
	"github.com/stretchr/testify/assert"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
)

func TestAStandbyComesWithANewServerAndCanOnlyBeRemoved(t *testing.T) {
	scenario.Long(t)
	s := newShop(t)
	spec := &s.server.Spec
	spec.Location, spec.SKU, spec.HighAvailability.Mode = "westus", azurev1.SKU{Name: "Standard_D2ds_v4"}, "ZoneRedundant"
	mode := func() mysql.HighAvailabilityMode {
		return *world.Get[mysql.Server](s.World, s.serverID).Properties.HighAvailability.Mode
	}
	s.Create(s.group, s.server)
	assert.Contains(t, s.AwaitStalled(s.server, "UnknownZone"), "spec.highAvailability.mode")

	s.Edit(s.server, func() { spec.Location = "westeurope" })
	s.AwaitReady(s.server)
	assert.Equal(t, mysql.HighAvailabilityModeZoneRedundant, mode())

	s.Edit(s.server, func() { spec.HighAvailability.Mode, spec.SKU.Name = "", "Standard_D4ds_v4" })
	s.AwaitReady(s.server)
	assert.Equal(t, mysql.HighAvailabilityModeZoneRedundant, mode(), "removing the field must not remove the standby")

	s.Edit(s.server, func() { spec.HighAvailability.Mode, spec.SKU.Name = "Disabled", "Standard_B1ms" })
	s.AwaitReady(s.server)
	assert.Equal(t, mysql.HighAvailabilityModeDisabled, mode())

	s.Edit(s.server, func() { spec.HighAvailability.Mode, spec.SKU.Name = "ZoneRedundant", "Standard_D2ds_v4" })
	assert.Contains(t, s.AwaitStalled(s.server, "ImmutableField"), "only a new server")
}
