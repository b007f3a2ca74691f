package tenants_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
)

func TestANamespaceReachesAnothersResourcesOnlyOnceTheyAreShared(t *testing.T) {
	w := world.New(t)
	m := w.Example("demo")
	group := &azurev1.ResourceGroup{ObjectMeta: metav1.ObjectMeta{Name: "data"}}
	group.Spec.Location = "westeurope"
	server := &azurev1.MySQLServer{ObjectMeta: metav1.ObjectMeta{Name: "db-" + w.Namespace}}
	server.Spec.Location, server.Spec.ResourceGroup, server.Spec.SKU.Name = "westeurope", "data", "Standard_B1ms"
	w.Create(m.Cluster, m.AzureCluster, group, server)
	w.AwaitReady(m.AzureCluster, server)
	writes := w.AzureWrites()

	// Both work as the same identity, so Azure would allow all of this.
	guest := w.Neighbour()
	g := guest.Example("guest")
	g.AzureCluster.Spec.ResourceGroup = "demo"
	rule := &azurev1.MySQLFirewallRule{ObjectMeta: metav1.ObjectMeta{Name: "guest"}}
	rule.Spec.ResourceGroup, rule.Spec.Server, rule.Spec.StartIPAddress, rule.Spec.EndIPAddress = "data", server.Name, "203.0.113.1", "203.0.113.1"
	namesake := &azurev1.MySQLServer{ObjectMeta: metav1.ObjectMeta{Name: server.Name}, Spec: server.Spec}
	guest.Create(g.Cluster, g.AzureCluster, rule, namesake)
	guest.AwaitStalled(namesake, "NameInUse")
	assert.True(t, apierrors.IsNotFound(guest.Refresh(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: server.Name}})), "the guest has a password")
	guest.Delete(namesake)
	guest.AwaitGone(namesake)
	assert.Contains(t, guest.AwaitStalled(g.AzureCluster, "NotShared"), w.Namespace+"/demo")
	guest.AwaitStalled(rule, "NotShared")

	// The owner's records, written on the guest's object, give it nothing either.
	ownedIDs, err := json.Marshal(w.State(m.AzureCluster).OwnedIDs)
	require.NoError(t, err)
	guest.Stop()
	guest.DeleteState(g.AzureCluster)
	guest.Edit(g.AzureCluster, func() {
		placement := m.AzureCluster.Annotations["azure-operator.dev/placement"]
		world.SetAnnotation(g.AzureCluster, "placement", strings.NewReplacer(
			w.Namespace+"/demo", guest.Namespace+"/guest", `"cluster":"demo"`, `"cluster":"guest"`).Replace(placement))
		world.SetAnnotation(g.AzureCluster, "claims", string(ownedIDs))
		world.SetAnnotation(g.AzureCluster, "state", "") // With these annotations and no Secret, the record is in format 1.
		world.SetAnnotation(g.AzureCluster, "deleted-with-owner", string(g.AzureCluster.UID))
	})
	guest.Delete(g.AzureCluster)
	guest.Start()
	guest.Await(func() error {
		message := guest.AwaitStalled(g.AzureCluster, "NotShared")
		return world.Unless(strings.Contains(message, "virtualNetworks/demo-vnet"), "%s", message)
	})
	require.Equal(t, writes, w.AzureWrites())
	ranges := w.Ranges()
	guest.Stop()
	guest.DeleteState(g.AzureCluster)
	guest.Start()
	guest.AwaitGone(g.AzureCluster)
	assert.Equal(t, writes, w.AzureWrites())
	assert.Equal(t, ranges, w.Ranges())

	w.Annotate(server, "shared-with", "another, "+guest.Namespace)
	guest.AwaitReady(rule)
}
