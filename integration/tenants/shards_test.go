package tenants_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
)

func TestAShardWorksOnlyOnItsOwnObjectsAndTakesOverWithoutAWrite(t *testing.T) {
	w := world.New(t, world.AsShard("a"))
	ours, theirs := w.Example("ours"), w.Example("theirs")
	w.CreateIn("a", ours.Cluster, ours.AzureCluster)
	w.CreateIn("b", theirs.Cluster, theirs.AzureCluster)
	w.AwaitReady(ours.AzureCluster)
	assert.NotContains(t, strings.Join(append(w.KubeWrites(), w.AzureWrites()...), " "), "theirs")

	// Another shard allocates beside the first one's ranges, and is handed its cluster.
	w.Restart(world.AsShard("b"))
	w.AwaitReady(theirs.AzureCluster)
	assert.NotEqual(t, ours.AzureCluster.Spec.NetworkSpec.Vnet.CIDRBlocks, theirs.AzureCluster.Spec.NetworkSpec.Vnet.CIDRBlocks)
	writes := w.AzureWrites()
	for _, obj := range []client.Object{ours.Cluster, ours.AzureCluster} {
		w.Edit(obj, func() { obj.GetLabels()[clusterv1.WatchLabel] = "b" })
	}
	w.AwaitReads(2, "/ours-vnet")
	assert.Equal(t, writes, w.AzureWrites())
}

func TestAnIdentityIsHeldForAnotherShardsCluster(t *testing.T) {
	w := world.New(t, world.AsShard("b"))
	tenant, name := w.Sim.AddPrincipal("sharded", w.Subscription), metav1.ObjectMeta{Name: "tenant"}
	identity := &infrav1.AzureClusterIdentity{ObjectMeta: name, Spec: infrav1.AzureClusterIdentitySpec{
		Type: infrav1.ServicePrincipal, TenantID: w.Sim.TenantID(), ClientID: tenant.ClientID, ClientSecret: corev1.SecretReference{Name: name.Name},
		AllowedNamespaces: &infrav1.AllowedNamespaces{},
	}}
	m := w.Example("demo")
	m.AzureCluster.Spec.IdentityRef = &corev1.ObjectReference{Kind: "AzureClusterIdentity", Name: name.Name}
	w.Create(&corev1.Secret{ObjectMeta: name, StringData: map[string]string{"clientSecret": tenant.ClientSecret}})
	w.CreateIn("a", identity)
	w.CreateIn("b", m.Cluster, m.AzureCluster)
	w.AwaitReady(m.AzureCluster)

	w.Restart(world.AsShard("a"))
	w.AwaitReady(identity)
	w.Delete(identity)
	w.AwaitCondition(identity, "Ready", "InUse")
}
