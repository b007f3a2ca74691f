package stock_test

import (
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/azure-operator/azure-operator/integration/internal/world"
)

// Each sign that is added is one that the operator looks for earlier.
func TestAClusterThatUpstreamBuiltIsLeftAlone(t *testing.T) {
	c := newCluster(t)
	owned := map[string]*string{"sigs.k8s.io_cluster-api-provider-azure_cluster_demo": new("owned")}
	world.Put(c.World, c.Group("demo"), armresources.ResourceGroup{Location: new("westeurope"), Tags: owned})
	world.Put(c.World, c.Network("demo", "routeTables/any"), armnetwork.RouteTable{Location: new("westeurope"), Tags: owned})
	before := c.Resources()
	c.Create(c.documents()...)
	assert.Contains(t, c.AwaitStalled(c.cluster, "BuiltByUpstream"), "resourceGroups/demo has the tag")
	world.Put(c.World, c.Group("demo"), armresources.ResourceGroup{Location: new("westeurope")})
	c.awaitMessage(c.cluster, "routeTables/any has the tag")

	c.AwaitCondition(c.controlPlane, "Ready", "WaitingForAzureCluster")
	ca := &corev1.Secret{ObjectMeta: named("demo-ca")}
	ca.Labels = map[string]string{"cluster.x-k8s.io/cluster-name": "demo"}
	ca.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(c.controlPlane, controlplanev1.GroupVersion.WithKind("KubeadmControlPlane"))}
	c.Create(ca)
	c.awaitMessage(c.cluster, "the Secret demo-ca belongs to a KubeadmControlPlane")

	require.NoError(t, c.Kube.Status().Patch(t.Context(), c.infra, client.RawPatch(types.MergePatchType,
		[]byte(`{"status": {"ready": true, "conditions": [{"type": "ResourceGroupReady", "status": "True", "lastTransitionTime": "2030-01-01T00:00:00Z"}]}}`))))
	c.awaitMessage(c.cluster, "has the condition ResourceGroupReady")
	c.Edit(c.infra, func() { controllerutil.AddFinalizer(c.infra, infrav1.ClusterFinalizer) })
	c.awaitMessage(c.cluster, "has the finalizer")
	assert.True(t, apierrors.IsNotFound(c.Refresh(c.masters)))

	c.Delete(c.documents()...)
	c.Edit(c.infra, func() { controllerutil.RemoveFinalizer(c.infra, infrav1.ClusterFinalizer) })
	c.AwaitGone(c.all()...)
	assert.Empty(t, c.AzureWrites())
	assert.Equal(t, before, c.Resources())
}

// The masters' size is one that Azure lacks, so that they have their records and Secrets, and no VM.
// The operator is a shard, which sees the masters only if their KubeadmControlPlane hands its label on.
func TestARestoredClusterGoesWithAForegroundDeletion(t *testing.T) {
	c := newCluster(t, world.AsShard("a"))
	require.NoError(t, unstructured.SetNestedField(c.file[3].Object, "Standard_None", "spec", "template", "spec", "vmSize"))
	c.CreateIn("a", c.documents()...)
	c.awaitMessage(c.controlPlane, "Standard_None")
	c.AwaitCondition(c.poolInfra, "Ready", "WaitingForMasters")
	writes := c.AzureWrites()

	// Without the reference, the masters would be replaced by ones that lack the user's settings.
	require.NoError(t, c.Refresh(c.cluster))
	ref := c.cluster.Spec.ControlPlaneRef
	c.Edit(c.cluster, func() { c.cluster.Spec.ControlPlaneRef = clusterv1.ContractVersionedObjectReference{} })
	c.AwaitCondition(c.masters, "Stalled", "ControlPlaneDetached")
	c.Edit(c.cluster, func() { c.cluster.Spec.ControlPlaneRef = ref })

	c.Stop()
	objects := []client.Object{c.masters, c.poolInfra, c.pool, c.controlPlane, c.infra, c.cluster}
	var backup []client.Object
	for _, obj := range objects {
		require.NoError(t, c.Refresh(obj))
		saved := obj.DeepCopyObject().(client.Object)
		saved.SetUID("")
		saved.SetResourceVersion("")
		backup = append(backup, saved)
		c.Edit(obj, func() { obj.SetFinalizers(nil) })
		c.Delete(obj)
	}
	c.AwaitGone(objects...)
	c.Create(backup[1:]...)
	c.Start()
	c.AwaitCondition(c.controlPlane, "Ready", "WaitingForRestore")
	c.Create(backup[0])
	c.Await(func() error {
		_, _ = c.Refresh(c.controlPlane), c.Refresh(c.masters)
		return world.Unless(metav1.IsControlledBy(c.masters, c.controlPlane) && len(c.masters.OwnerReferences) == 2, "the masters' owners are %v", c.masters.OwnerReferences)
	})
	c.awaitMessage(c.controlPlane, "Standard_None")
	c.AwaitReady(c.infra)
	assert.Equal(t, writes, c.AzureWrites())

	require.NoError(t, c.Kube.Delete(t.Context(), c.cluster, client.PropagationPolicy(metav1.DeletePropagationForeground)))
	c.AwaitGone(objects...)
	assert.Empty(t, c.Resources())
}
