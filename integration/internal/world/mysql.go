package world

import (
	"strings"

	mysql "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/mysql/armmysqlflexibleservers"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"
)

// PutServer makes a MySQL server and its group as someone else.
func (w *World) PutServer(id string) {
	w.T.Helper()
	group, _, _ := strings.Cut(id, "/providers/")
	Put(w, group, armresources.ResourceGroup{Location: new("westeurope")})
	Put(w, id, mysql.Server{
		Location: new("westeurope"), SKU: &mysql.SKU{Name: new("Standard_B1ms"), Tier: new(mysql.SKUTierBurstable)},
		Properties: &mysql.ServerProperties{AdministratorLogin: new("dba"), AdministratorLoginPassword: new("Their-0wn-secret")},
	})
	w.Await(func() error { return Unless(w.Exists(id), "the server cannot be read") })
}

// PutRule writes a server's firewall rule as someone else.
func (w *World) PutRule(server, name, start, end string) {
	w.T.Helper()
	Put(w, server+"/firewallRules/"+name, mysql.FirewallRule{
		Properties: &mysql.FirewallRuleProperties{StartIPAddress: &start, EndIPAddress: &end},
	})
}
