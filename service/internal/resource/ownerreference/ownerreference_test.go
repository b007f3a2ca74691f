package ownerreference

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/scope/scopetest"
)

type refs = []metav1.OwnerReference

func TestWhichAzureMachinePoolIsAdopted(t *testing.T) {
	pool := &clusterv1.MachinePool{ObjectMeta: scopetest.Meta("pool"), Spec: clusterv1.MachinePoolSpec{ClusterName: "demo"}}
	controller, another := model.ControllerRef(pool), model.ControllerRef(&clusterv1.MachinePool{ObjectMeta: scopetest.Meta("another")})
	owner, earlier := controller, controller
	owner.Controller, earlier.UID = nil, "earlier"
	tool := metav1.OwnerReference{APIVersion: "example.com/v1", Kind: "MachinePool", Name: "tool", UID: "tool", Controller: new(true)}
	for name, tc := range map[string]struct {
		before, after     refs
		annotation, value string
		want              string
	}{
		"one without an owner":           {after: refs{controller}, want: "done"},
		"one of an earlier pool":         {before: refs{earlier}, after: refs{controller}, want: "done"},
		"one that another tool controls": {before: refs{tool}, after: refs{tool, owner}, want: "done"},
		"not another pool's":             {before: refs{another}, after: refs{another}, want: "stalled: AlreadyOwned"},
		"not another cluster's":          {annotation: model.PlacementAnnotation, value: `{"object":"shop/infra","cluster":"other"}`, want: "stalled: AlreadyOwned"},
		"not yet one that was restored":  {annotation: string(scope.Owned), value: "earlier", want: "pending: WaitingForAzureMachinePool"},
	} {
		t.Run(name, func(t *testing.T) {
			infra := &expv1.AzureMachinePool{ObjectMeta: scopetest.Meta("infra"), Spec: expv1.AzureMachinePoolSpec{ProviderIDList: []string{"azure:///a"}}}
			infra.OwnerReferences = tc.before
			model.Annotate(infra, tc.annotation, tc.value)
			p := &scope.MachinePool{Object: pool.DeepCopy(), Cluster: &clusterv1.Cluster{}, AzureMachinePool: infra}
			e := scopetest.New(t, p.Object, infra)

			assert.Equal(t, tc.want, scopetest.Result(MachinePool(e.Deps).EnsureCreated(t.Context(), p)))
			require.True(t, e.Refresh(infra) && e.Refresh(p.Object))
			assert.Equal(t, tc.after, infra.OwnerReferences)
			assert.Equal(t, tc.want == "done", infra.Labels[clusterv1.ClusterNameLabel] == "demo")
			assert.Equal(t, tc.want == "done", len(p.Object.Spec.ProviderIDList) == 1)
		})
	}
}

func newCluster(t *testing.T) (*scopetest.Env, *scope.Cluster) {
	p := &scope.Cluster{
		Object: &clusterv1.Cluster{ObjectMeta: scopetest.Meta("demo")}, AzureCluster: &infrav1.AzureCluster{ObjectMeta: scopetest.Meta("infra")},
		ControlPlane: &controlplanev1.KubeadmControlPlane{ObjectMeta: scopetest.Meta("control-plane")},
		AzureMachine: &infrav1.AzureMachine{ObjectMeta: scopetest.Meta("masters")},
		Pools:        []clusterv1.MachinePool{{ObjectMeta: scopetest.Meta("pool")}},
		Deployments:  []clusterv1.MachineDeployment{{ObjectMeta: scopetest.Meta("deployment")}},
	}
	return scopetest.New(t, p.Object, p.AzureCluster, p.ControlPlane, p.AzureMachine, &p.Pools[0], &p.Deployments[0]), p
}

func TestAClusterOwnsItsChildrenAndControlsItsInfrastructureAndControlPlane(t *testing.T) {
	kubeadm := clusterv1.ContractVersionedObjectReference{APIGroup: controlplanev1.GroupVersion.Group, Kind: model.KindControlPlane, Name: "control-plane"}
	for name, tc := range map[string]struct {
		ref, wantRef clusterv1.ContractVersionedObjectReference
		controls     map[string]bool
	}{
		"with an AzureMachine": {wantRef: model.MastersRef("demo"), controls: map[string]bool{"infra": true, "masters": true, "pool": false, "deployment": false}},
		"with a KubeadmControlPlane": {
			ref: kubeadm, wantRef: kubeadm, controls: map[string]bool{"infra": true, "control-plane": true, "masters": false, "pool": false, "deployment": false},
		},
	} {
		t.Run(name, func(t *testing.T) {
			e, p := newCluster(t)
			e.Edit(p.Object, func() { p.Object.Spec.ControlPlaneRef = tc.ref })
			require.NoError(t, Cluster(e.Deps).EnsureCreated(t.Context(), p))
			controls := map[string]bool{}
			for _, child := range []client.Object{p.AzureCluster, p.ControlPlane, p.AzureMachine, &p.Pools[0], &p.Deployments[0]} {
				if e.Refresh(child) && model.OwnedBy(child, p.Object, model.KindCluster) {
					controls[child.GetName()] = metav1.IsControlledBy(child, p.Object)
				}
			}
			assert.Equal(t, tc.controls, controls)
			assert.Equal(t, tc.wantRef, p.Object.Spec.ControlPlaneRef)
		})
	}
}

func TestTheEndpointOfACluster(t *testing.T) {
	for name, tc := range map[string]struct {
		ready               bool
		before, after, want string
	}{
		"waits for the infrastructure":       {want: "done"},
		"is the load balancer's":             {ready: true, after: "api", want: "done"},
		"is refused if the user has another": {ready: true, before: "own", after: "own", want: "stalled: InvalidSpec"},
	} {
		t.Run(name, func(t *testing.T) {
			e, p := newCluster(t)
			e.Edit(p.Object, func() { p.Object.Spec.ControlPlaneEndpoint.Host = tc.before })
			e.Edit(p.AzureCluster, func() {
				p.AzureCluster.Spec.ControlPlaneEndpoint, p.AzureCluster.Status.Ready = clusterv1beta1.APIEndpoint{Host: "api", Port: 6443}, tc.ready
			})
			assert.Equal(t, tc.want, scopetest.Result(Cluster(e.Deps).EnsureCreated(t.Context(), p)))
			require.True(t, e.Refresh(p.Object))
			assert.Equal(t, tc.after, p.Object.Spec.ControlPlaneEndpoint.Host)
		})
	}
}

func TestTheParentOfAFirewallRule(t *testing.T) {
	for name, tc := range map[string]struct {
		adopted bool
		change  func(e *scopetest.Env, server client.Object)
		want    string
	}{
		"is its server, in any case":           {false, func(*scopetest.Env, client.Object) {}, "db"},
		"is its group once the server is gone": {true, (*scopetest.Env).Remove, "data"},
		"stays a server that is deleted":       {true, (*scopetest.Env).Delete, "db"},
		"never becomes one that is deleted":    {false, (*scopetest.Env).Delete, "data"},
		"is not yet a server that was restored": {false, func(e *scopetest.Env, server client.Object) {
			e.Edit(server, func() { model.Annotate(server, string(scope.Owned), "earlier") })
		}, "data"},
	} {
		t.Run(name, func(t *testing.T) {
			group, server := &azurev1.ResourceGroup{ObjectMeta: scopetest.Meta("data")}, &azurev1.MySQLServer{ObjectMeta: scopetest.Meta("db")}
			group.Finalizers = nil
			rule := &azurev1.MySQLFirewallRule{ObjectMeta: scopetest.Meta("office"), Spec: azurev1.MySQLFirewallRuleSpec{ResourceGroup: "Data", Server: "DB"}}
			if tc.adopted {
				rule.OwnerReferences = references(rule, server)
			}
			e := scopetest.New(t, group, server, rule)
			tc.change(e, server)

			require.NoError(t, Parent[*scope.Base](e.Deps).EnsureCreated(t.Context(), &scope.Base{Object: rule}))
			require.True(t, e.Refresh(rule) && e.Refresh(group))
			require.Len(t, rule.OwnerReferences, 1)
			assert.Equal(t, tc.want, rule.OwnerReferences[0].Name)
			assert.Equal(t, tc.want == "data", len(group.Finalizers) == 1, "a parent gets its finalizer with its first child")
		})
	}
}
