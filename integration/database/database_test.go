package database_test

import (
	"net/http"
	"testing"

	mysql "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/mysql/armmysqlflexibleservers"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/azuresim"
)

// database returns a new object for a database on the shop's server.
func (s *shop) database(name string) *azurev1.MySQLDatabase {
	return &azurev1.MySQLDatabase{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: azurev1.MySQLDatabaseSpec{ResourceGroup: s.group.Name, Server: s.server.Name}}
}

func (s *shop) databaseID(name string) string { return s.serverID + "/databases/" + name }

// putDatabase creates a database as someone else.
func (s *shop) putDatabase(name string) {
	world.Put(s.World, s.databaseID(name), mysql.Database{Properties: &mysql.DatabaseProperties{Charset: new("utf8mb4")}})
}

func (s *shop) deleteAndAwait(objects ...client.Object) {
	s.T.Helper()
	s.Delete(objects...)
	s.AwaitGone(objects...)
}

func databaseOnOthersServer(t *testing.T) (*shop, *azurev1.MySQLDatabase) {
	s := newShop(t)
	s.putServer()
	orders := s.database("orders")
	s.Create(orders)
	s.AwaitReady(orders)
	return s, orders
}

func TestADatabaseIsDroppedByNameOrGoesWithItsServer(t *testing.T) {
	scenario.Long(t)
	s := newShop(t)
	orders, carts := s.database("orders"), s.database("carts")
	s.Create(orders, carts, s.server, s.group)
	s.AwaitReady(orders, carts, s.server)
	assert.Equal(t, s.databaseID("orders"), orders.Status.ResourceID)
	assert.Empty(t, orders.OwnerReferences)
	assert.Len(t, s.sent(http.MethodPut, "/databases/"), 2)
	assert.Equal(t, "mysqladmin", string(s.Secret(s.server.Name).Data["fullyQualifiedUsername"]))
	assert.Regexp(t, `(?s)MySQLServer/db.*└─ MySQLDatabase/orders +Ready`, s.Run("status"))
	s.Run("wait", "mysqldatabase/orders")

	azureWrites, kubeWrites := s.AzureWrites(), s.KubeWrites()
	s.Restart()
	s.AwaitReads(2, "/databases/orders")
	assert.Equal(t, azureWrites, s.AzureWrites())
	assert.Equal(t, kubeWrites, s.KubeWrites())

	s.deleteAndAwait(carts)
	assert.False(t, s.Exists(s.databaseID("carts")))

	s.Annotate(orders, "deletion-policy", "protect")
	require.NoError(t, s.Kube.Delete(t.Context(), s.server, client.PropagationPolicy(metav1.DeletePropagationForeground)))
	assert.Contains(t, s.AwaitStalled(s.server, "DeletionProtected"), "MySQLDatabase orders")
	assert.True(t, s.Exists(s.databaseID("orders")))

	s.Annotate(orders, "deletion-policy", "delete")
	s.Delete(s.group)
	s.AwaitGone(orders, s.server, s.group)
	assert.Empty(t, s.sent(http.MethodDelete, "/databases/orders"))
	s.AssertNothingIsLeft()
}

func TestADatabaseThatIsDroppedInAzureIsNotMadeAgainEmpty(t *testing.T) {
	scenario.Long(t)
	s, orders := databaseOnOthersServer(t)

	s.Remove(s.databaseID("orders"))
	s.AwaitStalled(orders, "DatabaseDataLost")
	assert.Empty(t, orders.Status.ResourceID)
	s.putDatabase("orders")
	s.AwaitReady(orders)

	t.Log("nor by the successor of an orphaned object")
	s.Annotate(orders, "deletion-policy", "orphan")
	s.deleteAndAwait(orders)
	s.Remove(s.databaseID("orders"))
	orders = s.database("orders")
	s.Create(orders)
	s.AwaitStalled(orders, "DatabaseDataLost")
	assert.Len(t, s.sent(http.MethodPut, "/databases/"), 1)

	t.Log("until the loss is accepted")
	s.deleteAndAwait(orders)
	orders = s.database("orders")
	s.Create(orders)
	s.AwaitReady(orders)
}

func TestOthersDatabasesAreDroppedOnlyOnceAdopted(t *testing.T) {
	scenario.Long(t)
	s := newShop(t)
	s.putServer()
	s.putDatabase("orders")
	orders, misspelt := s.database("orders"), s.database("odrers")
	world.SetAnnotation(misspelt, "adopt", "true")
	s.Create(orders, misspelt)
	assert.Contains(t, s.AwaitStalled(orders, "NameInUse"), "azure-operator.dev/adopt")
	s.AwaitStalled(misspelt, "NothingToAdopt")
	s.deleteAndAwait(orders, misspelt)

	orders = s.database("orders")
	world.SetAnnotation(orders, "adopt", "true")
	rival, other := orders.DeepCopy(), s.Neighbour()
	s.Create(orders)
	s.AwaitReady(orders)
	assert.Empty(t, s.AzureWrites())

	other.Create(rival)
	assert.Contains(t, other.AwaitStalled(rival, "NameInUse"), s.Namespace+"/orders")
	other.Delete(rival)
	other.AwaitGone(rival)
	assert.True(t, s.Exists(s.databaseID("orders")))

	s.deleteAndAwait(orders)
	assert.False(t, s.Exists(s.databaseID("orders")))
}

func TestADatabaseThatIsMadeByHandAfterARefusalIsNotOurs(t *testing.T) {
	scenario.Long(t)
	s := newShop(t)
	s.putServer()
	s.Sim.Inject(azuresim.Fault{Method: http.MethodPut, PathContains: s.databaseID("orders"), Status: http.StatusForbidden, Code: "AuthorizationFailed", Count: 1})
	orders := s.database("orders")
	s.Create(orders)
	s.AwaitStalled(orders, "AuthorizationFailed")
	s.Stop()
	s.putDatabase("orders")
	s.Start()
	s.AwaitStalled(orders, "NameInUse")
}

func TestADeletedNamespaceDropsNoDatabase(t *testing.T) {
	scenario.Long(t)
	s, orders := databaseOnOthersServer(t)
	s.Delete(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}})
	assert.Contains(t, s.AwaitCondition(orders, "Stalled", "DeletionProtected"), "with its namespace")
	s.Annotate(orders, "deletion-policy", "orphan")
	s.AwaitGone(orders)
	assert.True(t, s.Exists(s.databaseID("orders")))
}

func TestADatabaseFollowsItsServerOutOfADeletedNamespace(t *testing.T) {
	scenario.Long(t)
	s := newShop(t)
	orders := s.database("orders")
	s.Create(s.group, s.server, orders)
	s.AwaitReady(s.server, orders)
	s.Delete(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}})
	s.AwaitCondition(orders, "Stalled", "DeletionProtected")
	s.Annotate(s.server, "deletion-policy", "delete")
	s.AwaitGone(orders, s.server, s.group)
	s.AssertNothingIsLeft()
}
