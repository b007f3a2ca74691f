package dependents

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/scope/scopetest"
)

// How a deletion step can end.
const (
	done        = "done"
	waits       = "pending: Deleting"
	isProtected = "stalled: DeletionProtected"
	isRefused   = "stalled: DeletionRefused"
	leftInAzure = "released: LeftInAzure"
)

// fixture is a cluster with one object of each kind.
type fixture struct {
	*scopetest.Env

	cluster      *clusterv1.Cluster
	infra        *infrav1.AzureCluster
	controlPlane *controlplanev1.KubeadmControlPlane
	masters      *infrav1.AzureMachine
	pool         *clusterv1.MachinePool
	poolInfra    *expv1.AzureMachinePool
	deployment   *clusterv1.MachineDeployment
	ca           *corev1.Secret
}

// member returns the metadata of an object that has been adopted and placed.
func member(name string, owner client.Object) metav1.ObjectMeta {
	meta := scopetest.Meta(name)
	meta.Labels, meta.OwnerReferences = map[string]string{clusterv1.ClusterNameLabel: scopetest.Cluster}, []metav1.OwnerReference{model.ControllerRef(owner)}
	model.WriteAnnotation(&meta, model.PlacementAnnotation, scopetest.PlacementOf(&metav1.PartialObjectMetadata{ObjectMeta: meta}))
	return meta
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{cluster: &clusterv1.Cluster{ObjectMeta: scopetest.Meta(scopetest.Cluster)}}
	f.cluster.Spec.ControlPlaneRef = clusterv1.ContractVersionedObjectReference{
		APIGroup: controlplanev1.GroupVersion.Group, Kind: model.KindControlPlane, Name: "control-plane",
	}
	f.infra = &infrav1.AzureCluster{ObjectMeta: member("infra", f.cluster)}
	f.controlPlane = &controlplanev1.KubeadmControlPlane{ObjectMeta: member("control-plane", f.cluster)}
	f.masters = &infrav1.AzureMachine{ObjectMeta: member("masters", f.cluster)}
	f.pool = &clusterv1.MachinePool{ObjectMeta: member("pool", f.cluster), Spec: clusterv1.MachinePoolSpec{ClusterName: scopetest.Cluster}}
	f.pool.Spec.Template.Spec.InfrastructureRef.Name = "pool-infra"
	f.poolInfra = &expv1.AzureMachinePool{ObjectMeta: member("pool-infra", f.pool)}
	f.deployment = &clusterv1.MachineDeployment{ObjectMeta: member("deployment", f.cluster), Spec: clusterv1.MachineDeploymentSpec{ClusterName: scopetest.Cluster}}
	f.ca = &corev1.Secret{ObjectMeta: member("demo-ca", f.cluster)}
	f.Env = scopetest.New(t, append(f.children(), f.cluster, f.ca)...)
	return f
}

func (f *fixture) children() []client.Object {
	return []client.Object{f.pool, f.deployment, f.poolInfra, f.masters, f.infra, f.controlPlane}
}

// those names the children that exist and pass the test.
func (f *fixture) those(test func(client.Object) bool) (names []string) {
	for _, obj := range f.children() {
		if f.Refresh(obj) && test(obj) {
			names = append(names, obj.GetName())
		}
	}
	return names
}

func deleting(obj client.Object) bool { return obj.GetDeletionTimestamp() != nil }

func (f *fixture) annotate(obj client.Object, key, value string) {
	f.Edit(obj, func() { model.Annotate(obj, key, value) })
}

func (f *fixture) approve(obj client.Object) {
	f.annotate(obj, model.DeletionApprovedAnnotation, string(obj.GetUID()))
}

func (f *fixture) setPolicy(policy string) {
	f.annotate(f.cluster, model.DeletionPolicyAnnotation, policy)
}

// addOrphanFinalizer does what the API server does for --cascade=orphan.
func (f *fixture) addOrphanFinalizer(obj client.Object) {
	f.Edit(obj, func() { obj.SetFinalizers(append(obj.GetFinalizers(), metav1.FinalizerOrphanDependents)) })
}

func (f *fixture) removeOwners(obj client.Object) {
	f.Edit(obj, func() { obj.SetOwnerReferences(nil) })
}

// restoreCluster puts a Cluster with another UID in its place.
func (f *fixture) restoreCluster() {
	f.Remove(f.cluster)
	f.cluster = &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: scopetest.Namespace, Name: scopetest.Cluster}, Spec: f.cluster.Spec}
	f.Create(f.cluster)
}

func (f *fixture) deleteCluster() string {
	f.Delete(f.cluster)
	return scopetest.Result(Cluster(f.Deps).EnsureDeleted(f.Context(), &scope.Cluster{Object: f.cluster}))
}
