package plan_test

import (
	"path/filepath"
	"strings"
	"testing"

	mysql "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/mysql/armmysqlflexibleservers"
	"github.com/stretchr/testify/assert"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
)

// actionsByName returns the planned action on each resource, by the last segment of its ID.
func (p plan) actionsByName() map[string]string {
	actions := map[string]string{}
	for _, r := range p.Resources {
		actions[filepath.Base(r.ID)] = r.Action
	}
	return actions
}

func TestAPlanShowsAServersAdoptionAndWhatBecomesOfItsDatabases(t *testing.T) {
	scenario.Long(t)
	p := newPlanner(t)
	server := p.Group("shop") + "/providers/Microsoft.DBforMySQL/flexibleServers/shop-sql"
	p.PutServer(server)
	p.PutRule(server, "office", "203.0.113.0", "203.0.113.255")
	world.Put(p.World, server+"/databases/orders", mysql.Database{Properties: &mysql.DatabaseProperties{Charset: new("utf8mb4")}})
	p.kubectl("", "create", "secret", "generic", "mysqlserver-shop-sql",
		"--from-literal=username=dba", "--from-literal=password=Their-0wn-secret", "--from-literal=mySqlServerName=shop-sql")
	adopted := example(t, "adopt-database.yaml")
	const carts = `---
apiVersion: azure.microsoft.com/v1alpha1
kind: MySQLDatabase
metadata: {name: carts, annotations: {azure-operator.dev/deletion-policy: delete}}
spec: {resourceGroup: shop, server: shop-sql}
`

	t.Log("a spec that differs from the server")
	refused := p.planKustomization(strings.Replace(adopted, "Standard_B1ms", "Standard_B2s", 1))
	assert.Equal(t, []string{"AdoptionRefused"}, reasons(refused.Problems), refused.text)

	t.Log("one that matches")
	planned := p.planKustomization(adopted + carts)
	assert.Equal(t, map[string]string{"shop-sql": "update", "carts": "create"}, planned.actionsByName(), planned.text)
	assert.Equal(t, []string{"Adopted", "Adopted"}, reasons(planned.Notes))
	assert.Empty(t, append(planned.Problems, planned.Waits...))
	assert.NotContains(t, planned.text, "Their-0wn-secret")
	for _, r := range planned.Resources {
		for _, f := range r.Fields {
			assert.True(t, r.Action == "create" || strings.HasPrefix(f.Path, "tags."), f.Path)
		}
	}

	t.Log("a database that is left out")
	p.kubectl(adopted+carts, "apply", "-f", "-")
	p.Run("wait", "--timeout", "5m")
	pruned := p.planKustomization(adopted, "--prune")
	assert.Equal(t, map[string]string{"carts": "delete"}, pruned.actionsByName(), pruned.text)
}
