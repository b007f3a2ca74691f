package azuresim_test

import (
	"testing"

	mysql "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/mysql/armmysqlflexibleservers"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAServerHasSystemDatabasesThatCannotBeDropped(t *testing.T) {
	a := newAzure(t)
	withMySQL(a)
	databases := client(a, mysql.NewDatabasesClient)
	orders := model[mysql.Database](a, `{"properties": {"charset": "utf8mb4"}}`)
	try(databases.BeginDelete(a.ctx, group, "shop", "sys", nil)).refused(a, 400, "InvalidParameterValue")
	try(databases.BeginCreateOrUpdate(a.ctx, group, "missing", "orders", orders, nil)).refused(a, 404, "ResourceNotFound")

	require.True(t, a.sim.FailMySQL(*a.id("DBforMySQL/flexibleServers/shop"), "ServiceBusy", 1))
	await(databases.BeginCreateOrUpdate(a.ctx, group, "shop", "orders", orders, nil)).refused(a, 200, "ServiceBusy")
	try(databases.Get(a.ctx, group, "shop", "orders", nil)).refused(a, 404, "NotFound")

	created := await(databases.BeginCreateOrUpdate(a.ctx, group, "shop", "orders", orders, nil)).must(a)
	assert.Equal(t, "utf8mb4_0900_ai_ci", *created.Properties.Collation)
	var names []string
	for pager := databases.NewListByServerPager(group, "shop", nil); pager.More(); {
		for _, database := range try(pager.NextPage(a.ctx)).must(a).Value {
			names = append(names, *database.Name)
		}
	}
	assert.Equal(t, []string{"information_schema", "mysql", "orders", "performance_schema", "sys"}, names)
}

func TestOnlyANewServerInARegionWithZonesGetsAStandby(t *testing.T) {
	a := newAzure(t)
	servers := client(a, mysql.NewServersClient)
	redundant := func(change func(*mysql.Server)) mysql.Server {
		server := mysqlServer(a, "Standard_D2ds_v4", "Long-en0ugh")
		server.SKU.Tier = new(mysql.SKUTierGeneralPurpose)
		server.Properties.HighAvailability = &mysql.HighAvailability{Mode: new(mysql.HighAvailabilityModeZoneRedundant)}
		change(&server)
		return server
	}
	for _, change := range []func(*mysql.Server){
		func(s *mysql.Server) { s.Location = new("westus") },
		func(s *mysql.Server) { s.SKU = mysqlServer(a, "Standard_B1ms", "").SKU },
		func(s *mysql.Server) {
			s.Properties.Storage = &mysql.Storage{AutoGrow: new(mysql.EnableStatusEnumDisabled)}
		},
	} {
		try(servers.BeginCreate(a.ctx, group, "shop", redundant(change), nil)).refused(a, 400, "InvalidParameterValue")
	}
	try(servers.BeginCreate(a.ctx, group, "shop", redundant(func(*mysql.Server) {}), nil)).must(a)
	a.eventually(func() bool { return try(servers.Get(a.ctx, group, "shop", nil)).err == nil })

	mode := func(mode string) mysql.ServerForUpdate {
		return model[mysql.ServerForUpdate](a, `{"properties": {"highAvailability": {"mode": %q}}}`, mode)
	}
	live := await(servers.BeginUpdate(a.ctx, group, "shop", mode("Disabled"), nil)).must(a)
	assert.Equal(t, mysql.HighAvailabilityStateNotEnabled, *live.Properties.HighAvailability.State)
	try(servers.BeginUpdate(a.ctx, group, "shop", mode("ZoneRedundant"), nil)).refused(a, 400, "InvalidParameterValue")
}
