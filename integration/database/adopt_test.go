package database_test

import (
	"net/http"
	"slices"
	"strings"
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
)

// secretOfV1 returns the Secret that Azure Service Operator v1 wrote for the server that putServer makes.
func (s *shop) secretOfV1(name string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, StringData: map[string]string{
		"username": "dba", "fullyQualifiedUsername": "dba@" + s.server.Name, "password": "Their-0wn-secret", "mySqlServerName": s.server.Name,
	}}
}

func (s *shop) kubectl(args ...string) {
	s.T.Helper()
	out, err := s.Kubectl("", args...)
	require.NoError(s.T, err, out)
}

// The steps are those of the manual's "From Azure Service Operator v1". That operator does not run
// here: the test does what its source does, and keeps this operator's CRDs throughout.
func TestMovingInFromAzureServiceOperatorV1(t *testing.T) {
	scenario.Long(t)
	kinds := strings.ReplaceAll("mysqlfirewallrules.$g,mysqldatabases.$g,mysqlservers.$g,resourcegroups.$g", "$g", "azure.microsoft.com")
	s := newShop(t)
	s.Stop()
	orders := &azurev1.MySQLDatabase{}
	all := []client.Object{s.group, s.server, orders, s.office}
	s.server.Spec = azurev1.MySQLServerSpec{}
	s.ReadExample("adopt-database.yaml", all...)
	s.serverID = s.Group(s.group.Name) + "/providers/Microsoft.DBforMySQL/flexibleServers/" + s.server.Name
	s.putServer()
	s.putDatabase("orders")
	s.putDatabase("unlisted")
	s.putRule("office", "203.0.113.0", "203.0.113.255")
	world.Update(s.World, s.serverID, func(server *mysql.Server) { server.Tags = map[string]*string{"team": new("shop")} })
	before := world.Get[mysql.Server](s.World, s.serverID)

	var old []client.Object
	for _, obj := range all {
		ofV1 := obj.DeepCopyObject().(client.Object)
		ofV1.SetAnnotations(nil)
		ofV1.SetFinalizers([]string{"azure.microsoft.com/finalizer"})
		old = append(old, ofV1)
	}
	s.Create(old...)
	oldSecret := s.secretOfV1("mysqlserver-" + s.server.Name)
	oldSecret.OwnerReferences = []metav1.OwnerReference{{APIVersion: azurev1.GroupVersion.String(), Kind: "MySQLServer", Name: s.server.Name, UID: old[1].GetUID()}}
	s.Create(oldSecret)

	t.Log("remove the objects of v1")
	s.kubectl("annotate", kinds, "--all", "--overwrite", "skipreconcile=true")
	s.kubectl("delete", kinds, "--all", "--cascade=orphan", "--wait=false")
	for _, obj := range old {
		s.Edit(obj, func() {
			require.Equal(t, "true", obj.GetAnnotations()["skipreconcile"], "v1 would delete it in Azure")
			obj.SetFinalizers(slices.DeleteFunc(obj.GetFinalizers(), func(f string) bool { return f == "azure.microsoft.com/finalizer" }))
		})
	}
	s.AwaitGone(old...)
	oldSecret = s.Secret(oldSecret.Name)
	assert.Empty(t, oldSecret.OwnerReferences)

	t.Log("apply the manifests")
	s.Start()
	s.Create(all...)
	s.Run("wait", "resourcegroup/shop")
	s.AwaitReady(all...)
	s.AwaitEvent(s.server, "Adopted")

	assert.Len(t, s.AzureWrites(), 1)
	assert.Len(t, s.sent(http.MethodPatch, s.serverID), 1)
	after := world.Get[mysql.Server](s.World, s.serverID)
	assert.Equal(t, "shop", *after.Tags["team"])
	after.Tags = before.Tags
	assert.Equal(t, before, after)
	assert.True(t, s.Exists(s.databaseID("unlisted")))

	secret := s.Secret(s.server.Name)
	assert.Equal(t, "Their-0wn-secret", string(secret.Data["password"]))
	assert.Equal(t, "dba", string(secret.Data["fullyQualifiedUsername"]))
	assert.Equal(t, oldSecret.Data, s.Secret(oldSecret.Name).Data)
	assert.NotContains(t, s.Log(), "Their-0wn-secret")

	t.Log("the server is ours now, and its group is not")
	s.Annotate(s.server, "deletion-policy", "delete")
	s.deleteAndAwait(all...)
	assert.Equal(t, []string{s.Group("shop")}, s.Resources())
}

func TestAdoptionWaitsForAMatchingSpecAndThePassword(t *testing.T) {
	scenario.Long(t)
	s := newShop(t)
	world.SetAnnotation(s.server, "adopt", "true")
	s.server.Spec.SKU.Name = "Standard_B2s"
	s.Create(s.server)
	s.AwaitStalled(s.server, "NothingToAdopt")

	s.putServer()
	message := s.AwaitStalled(s.server, "AdoptionRefused")
	assert.Contains(t, message, "spec.sku.name: Standard_B1ms, not Standard_B2s")
	assert.Contains(t, message, "spec.serverVersion: ")

	s.Edit(s.server, func() { s.server.Spec.SKU.Name, s.server.Spec.ServerVersion = "Standard_B1ms", "" })
	assert.Contains(t, s.AwaitStalled(s.server, "AdoptionRefused"), "save username (dba) and password")
	assert.Empty(t, s.AzureWrites())

	rival, other := &azurev1.MySQLServer{ObjectMeta: metav1.ObjectMeta{Name: s.server.Name}, Spec: s.server.Spec}, s.Neighbour()
	s.Create(s.secretOfV1(s.server.Name))
	s.AwaitReady(s.server)
	assert.Equal(t, "dba", string(s.Secret(s.server.Name).Data["fullyQualifiedUsername"]))

	t.Log("a server that has an owner is not adopted again")
	world.SetAnnotation(rival, "adopt", "true")
	other.Create(s.secretOfV1(rival.Name), rival)
	assert.Contains(t, other.AwaitStalled(rival, "NameInUse"), "belongs to")
	other.Delete(rival)
	other.AwaitGone(rival)
	assert.Equal(t, s.Namespace, *world.Get[mysql.Server](s.World, s.serverID).Tags["azure-operator-namespace"])
}
