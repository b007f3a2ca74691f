package dependents

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/scope/scopetest"
)

// addOrders gives the server a MySQLDatabase.
func (d *database) addOrders(policy string) *azurev1.MySQLDatabase {
	orders := &azurev1.MySQLDatabase{ObjectMeta: scopetest.Meta("orders"), Spec: azurev1.MySQLDatabaseSpec{ResourceGroup: "group", Server: "Server"}}
	model.Annotate(orders, model.DeletionPolicyAnnotation, policy)
	d.Create(orders)
	return orders
}

func TestWhenADatabaseIsDropped(t *testing.T) {
	for name, tc := range map[string]struct{ group, server, own, want string }{
		"by default":                       {want: done},
		"not if it is protected":           {own: "protect", server: "delete", want: isProtected},
		"not if it is orphaned":            {own: "orphan", server: "protect", want: leftInAzure},
		"not on a protected server":        {server: "protect", want: isProtected},
		"not on a server that is to stay":  {server: "orphan", want: leftInAzure},
		"not in a protected group":         {group: "protect", want: isProtected},
		"there, if its server says delete": {group: "protect", server: "delete", want: done},
		"anywhere, if it says delete":      {server: "protect", own: "delete", want: done},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDatabase(t)
			d.setPolicy(d.group, tc.group)
			d.setPolicy(d.server, tc.server)
			var p scope.Database
			d.Begin(&p, d.addOrders(tc.own))
			assert.Equal(t, tc.want, scopetest.Result(Database(d.Deps).EnsureDeleted(t.Context(), &p)))
			assert.False(t, p.GoesWithServer)
		})
	}
}

func TestADatabaseThatTheGarbageCollectorDeletesIsNotDropped(t *testing.T) {
	d := newDatabase(t)
	orders := d.addOrders("")
	d.Edit(orders, func() {
		orders.OwnerReferences = []metav1.OwnerReference{{APIVersion: azurev1.GroupVersion.String(), Kind: "MySQLServer", Name: "server", UID: "earlier"}}
	})
	var p scope.Database
	d.Begin(&p, orders)
	assert.Equal(t, leftInAzure, scopetest.Result(Database(d.Deps).EnsureDeleted(t.Context(), &p)))
}

func TestWhatAServersDeletionDoesToItsDatabases(t *testing.T) {
	for name, tc := range map[string]struct{ server, own, want, policyAfter string }{
		"it deletes them":                   {want: waits},
		"a protected one holds it":          {"delete", "protect", isProtected, "protect"},
		"an orphaned server passes that on": {"orphan", "", leftInAzure, "orphan"},
		"and is not held":                   {"orphan", "protect", leftInAzure, "protect"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDatabase(t)
			orders := d.addOrders(tc.own)
			d.deleteWith(d.server, tc.server)
			var p scope.Server
			d.Begin(&p, d.server)
			assert.Equal(t, tc.want, scopetest.Result(Server(d.Deps).EnsureDeleted(t.Context(), &p)))
			require.True(t, d.Refresh(orders))
			assert.Equal(t, tc.want == waits, deleting(orders) && deletionApproved(orders))
			assert.Equal(t, tc.policyAfter, orders.Annotations[model.DeletionPolicyAnnotation])
		})
	}
}
