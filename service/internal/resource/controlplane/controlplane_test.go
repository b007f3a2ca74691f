package controlplane

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/scope/scopetest"
)

func newScope(t *testing.T) (*scopetest.Env, *scope.ControlPlane) {
	p := &scope.ControlPlane{
		Object: &controlplanev1.KubeadmControlPlane{ObjectMeta: scopetest.Meta("control-plane")}, Cluster: &clusterv1.Cluster{ObjectMeta: scopetest.Meta("demo")},
		AzureCluster: &infrav1.AzureCluster{}, Spec: model.ControlPlane{Version: model.Version{Minor: 34, Patch: 3}, Replicas: 3},
	}
	p.Object.Labels = map[string]string{clusterv1.WatchLabel: "east"}
	model.Annotate(p.AzureCluster, model.PlacementAnnotation, "{}")
	return scopetest.New(t, p.Object, p.Cluster), p
}

func TestWhenTheAzureMachineIsCreated(t *testing.T) {
	const created = "stopped: WaitingForAzureMachine"
	restore := func(_ *scopetest.Env, p *scope.ControlPlane) {
		model.Annotate(p.Object, string(scope.Following), "earlier")
	}
	for name, tc := range map[string]struct {
		change func(*scopetest.Env, *scope.ControlPlane)
		want   string
	}{
		"once the AzureCluster is placed":  {func(*scopetest.Env, *scope.ControlPlane) {}, created},
		"not before that":                  {func(_ *scopetest.Env, p *scope.ControlPlane) { p.AzureCluster.Annotations = nil }, "stopped: WaitingForAzureCluster"},
		"not while the Cluster is deleted": {func(e *scopetest.Env, p *scope.ControlPlane) { e.Delete(p.Cluster.DeepCopy()) }, "stopped: Deleting"},
		"not for an earlier Cluster":       {func(_ *scopetest.Env, p *scope.ControlPlane) { p.Cluster.UID = "earlier" }, "stopped: Deleting"},
		"not during a restore":             {restore, "stopped: WaitingForRestore"},
		"after a restore that had none":    {func(e *scopetest.Env, p *scope.ControlPlane) { restore(e, p); e.Advance(10 * time.Minute) }, created},
	} {
		t.Run(name, func(t *testing.T) {
			e, p := newScope(t)
			tc.change(e, p)
			assert.Equal(t, tc.want, scopetest.Result(AzureMachine(e.Deps).EnsureCreated(t.Context(), p)))
			assert.Equal(t, tc.want == created, e.Refresh(&infrav1.AzureMachine{ObjectMeta: scopetest.Meta("demo-master-0")}))
		})
	}
}

func TestExistingMastersGetOneControllerAndKeepTheirCluster(t *testing.T) {
	e, p := newScope(t)
	masters := &infrav1.AzureMachine{ObjectMeta: scopetest.Meta("demo-master-0")}
	masters.Annotations = map[string]string{model.ConfirmAnnotation: "gate"}
	masters.OwnerReferences = []metav1.OwnerReference{model.ControllerRef(p.Cluster), {Kind: model.KindControlPlane, Name: "renamed", UID: "earlier"}}
	e.Create(masters)
	p.AzureMachine = masters
	require.NoError(t, AzureMachine(e.Deps).EnsureCreated(t.Context(), p))

	require.True(t, e.Refresh(masters))
	assert.Len(t, masters.OwnerReferences, 2)
	assert.True(t, metav1.IsControlledBy(masters, p.Object))
	assert.True(t, model.OwnedBy(masters, p.Cluster, model.KindCluster))
	assert.Equal(t, map[string]string{model.ConfirmAnnotation: "gate", model.VersionAnnotation: "v1.34.3", model.ReplicasAnnotation: "3"}, masters.Annotations)
	assert.Equal(t, "east", masters.Labels[clusterv1.WatchLabel])
	assert.EqualValues(t, p.Object.UID, p.Object.Annotations[string(scope.Following)])
}

func TestMastersThatAreDeletedOrJustRestoredAreNotWritten(t *testing.T) {
	for want, change := range map[string]func(*scopetest.Env, *infrav1.AzureMachine){
		"done": func(e *scopetest.Env, m *infrav1.AzureMachine) { e.Delete(m) },
		"stopped: WaitingForAzureMachine": func(e *scopetest.Env, m *infrav1.AzureMachine) {
			e.Edit(m, func() { model.Annotate(m, string(scope.Owned), "earlier") })
		},
	} {
		e, p := newScope(t)
		p.AzureMachine = &infrav1.AzureMachine{ObjectMeta: scopetest.Meta("demo-master-0")}
		e.Create(p.AzureMachine)
		change(e, p.AzureMachine)
		version := p.AzureMachine.ResourceVersion
		assert.Equal(t, want, scopetest.Result(AzureMachine(e.Deps).EnsureCreated(t.Context(), p)))
		assert.Equal(t, version, p.AzureMachine.ResourceVersion)
	}
}
