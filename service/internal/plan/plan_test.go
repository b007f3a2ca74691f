package plan

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/giantswarm/micrologger/microloggertest"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/clock"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/azure-operator/azure-operator/pkg/apis"
	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/azure/overlay"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/plan/memory"
	"github.com/azure-operator/azure-operator/service/internal/plan/standin"
	"github.com/azure-operator/azure-operator/service/internal/preflight"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

func TestOnlyReadsAndSignInsPassTheTransport(t *testing.T) {
	transport := ReadOnly(nothingThere{})
	for request, passes := range map[[2]string]bool{
		{http.MethodGet, "/api/v1/nodes"}:                                      true,
		{http.MethodPost, "/tenant/oauth2/v2.0/token"}:                         true,
		{http.MethodPost, "/api/v1/namespaces/oauth2/serviceaccounts/a/token"}: false,
		{http.MethodPost, "/subscriptions/s/virtualMachines/vm/runCommand"}:    false,
		{http.MethodPut, "/tenant/oauth2/v2.0/token"}:                          false,
		{http.MethodPatch, "/api/v1/nodes/a"}:                                  false,
		{http.MethodDelete, "/subscriptions/s/resourceGroups/demo"}:            false,
	} {
		_, err := transport.RoundTrip(httptest.NewRequest(request[0], request[1], nil))
		assert.Equal(t, passes, err == nil, request)
	}
}

func TestAPlanReachesWhatItsObjectsCanChangeAndNoFurther(t *testing.T) {
	named := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "shop", Name: name} }
	objects := []client.Object{
		&azurev1.MySQLServer{ObjectMeta: named("db")},
		&azurev1.MySQLFirewallRule{ObjectMeta: named("egress"), Spec: azurev1.MySQLFirewallRuleSpec{Server: "DB", ClusterName: "a"}},
	}
	for _, name := range []string{"a", "b"} {
		infra := &infrav1.AzureCluster{ObjectMeta: named(name)}
		infra.Spec.IdentityRef = &corev1.ObjectReference{Kind: "AzureClusterIdentity", Name: "shared"}
		objects = append(objects, infra, &infrav1.AzureMachine{ObjectMeta: named(name + "-master-0")}, &clusterv1.Cluster{
			ObjectMeta: named(name), Spec: clusterv1.ClusterSpec{InfrastructureRef: clusterv1.ContractVersionedObjectReference{Kind: "AzureCluster", Name: name}},
		})
	}
	for touched, want := range map[string][]string{
		"AzureCluster shop/a":              {"egress", "a", "a-master-0", "a"},
		"AzureMachine shop/b-master-0":     {"b", "b-master-0", "b"},
		"MySQLFirewallRule shop/egress":    {"egress"},
		"MySQLServer shop/db":              {"db", "egress"},
		"AzureClusterIdentity shop/shared": {"egress", "a", "a-master-0", "a", "b", "b-master-0", "b"},
	} {
		var all []relative
		for _, obj := range objects {
			key := memory.Key{GroupVersionKind: schema.GroupVersionKind{Kind: scope.Kind(obj)}, ObjectKey: client.ObjectKeyFromObject(obj)}
			all = append(all, relative{key, mentions(obj)})
		}
		var names []string
		for _, r := range spread(sets.New(touched), all, sets.New("Cluster", "AzureCluster", "AzureMachine")) {
			names = append(names, r.key.Name)
		}
		assert.Equal(t, want, names, touched)
	}
}

func TestEachQuotaNeedsTheSumOfThePoolsPeaks(t *testing.T) {
	s := site{demands: map[string]map[azure.Owner]*demand{}}
	move := func(pool string, created, spot bool, size azure.Size) {
		s.count(overlay.Move{Machine: overlay.Machine{Owner: azure.Owner{Name: pool}, Spot: spot}, Created: created}, size)
	}
	d4, e8 := azure.Size{Cores: 4, Family: "standardDSv5Family"}, azure.Size{Cores: 8, Family: "standardESv5Family"}
	for range 3 {
		move("rolled", true, false, d4)
		move("rolled", false, false, d4)
		move("resized", true, false, e8)
		move("resized", false, false, d4)
		move("shrunk", false, false, d4)
		move("spot", true, true, d4)
	}
	assert.Equal(t, preflight.Cores{"standarddsv5family": 4, "standardesv5family": 24, "cores": 4 + 24 - 8, "lowprioritycores": 12}, s.needed(),
		"what another pool frees may come too late")
}

func TestOnlyTheObjectAtTheEndOfAChainOfWaitsIsReported(t *testing.T) {
	ended := func(outcome chain.Outcome) result {
		obj := &clusterv1.Cluster{}
		obj.Status.Conditions = []metav1.Condition{{Type: chain.ConditionReady, Status: metav1.ConditionFalse, Reason: outcome.Reason, Message: outcome.Message}}
		return resultOf(obj, reconcile.Result{RequeueAfter: time.Second}, nil, outcome)
	}
	key := func(kind, namespace, name string) memory.Key {
		return memory.Key{GroupVersionKind: schema.GroupVersionKind{Kind: kind}, ObjectKey: client.ObjectKey{Namespace: namespace, Name: name}}
	}
	p := Planner{results: map[memory.Key]result{
		key("Cluster", "shop", "a"):           ended(chain.Pending(reason.Rolling, "any text").Because(scope.DependencyError{Kind: "MachineDeployment", Name: "a"})),
		key("MachineDeployment", "shop", "a"): ended(scope.WaitingFor("AzureCluster", "a", "")),
		key("AzureCluster", "shop", "a"):      ended(chain.Pending(reason.InUse, "only its text names the Cluster a")),
		key("MachinePool", "shop", "lone"):    ended(scope.WaitingFor("Cluster", "missing", "")),
		key("MachinePool", "web", "a"):        ended(scope.WaitingFor("Cluster", "a", "")),
	}}
	assert.Equal(t, []memory.Key{key("AzureCluster", "shop", "a"), key("MachinePool", "shop", "lone"), key("MachinePool", "web", "a")}, p.causes())
}

// planning returns a planner for a management cluster that has these objects.
func planning(objects ...client.Object) *Planner {
	scheme := apis.NewScheme()
	live := fake.NewClientBuilder().WithScheme(scheme).WithObjects(objects...).Build()
	management := memory.New(live, scheme, live.RESTMapper())
	return New(&scope.Deps{Client: management, Live: management, Clock: clock.RealClock{}, Azure: azure.NewDriver(nil, 0), Log: microloggertest.New()}, management, standin.New(live, model.Settings{}))
}

func TestOnlyAGateIsConfirmed(t *testing.T) {
	masters := &infrav1.AzureMachine{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "a-master-0", Annotations: map[string]string{model.GateAnnotation: "Wait-1"}}}
	p := planning(masters)
	p.outcome = chain.Stalled("Wait", "any text")
	require.NoError(t, p.passGate(t.Context(), masters))
	assert.Empty(t, masters.Annotations[model.ConfirmAnnotation])

	p.outcome = p.outcome.Because(scope.GateError{Why: "the API will stop"})
	require.NoError(t, p.passGate(t.Context(), masters))
	assert.Equal(t, "Wait-1", masters.Annotations[model.ConfirmAnnotation])
	assert.Equal(t, []Remark{{
		Object: "AzureMachine shop/a-master-0", Reason: reason.Gate,
		Message: "it will wait at Wait, since the API will stop: to go on, run `azure-operator confirm a -n shop`",
	}}, p.plan.Notes)
}

func TestWhatAMachineDeploymentDependsOnLeadsToIt(t *testing.T) {
	named := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "shop", Name: name} }
	var objects []client.Object
	for _, name := range []string{"a", "b"} {
		deployment := &clusterv1.MachineDeployment{ObjectMeta: named(name), Spec: clusterv1.MachineDeploymentSpec{ClusterName: name}}
		deployment.Spec.Template.Spec.InfrastructureRef = clusterv1.ContractVersionedObjectReference{Kind: "AzureMachineTemplate", Name: "shared"}
		deployment.Spec.Template.Spec.Bootstrap.ConfigRef = clusterv1.ContractVersionedObjectReference{Kind: "KubeadmConfigTemplate", Name: name}
		config := &bootstrapv1.KubeadmConfigTemplate{ObjectMeta: named(name)}
		config.Spec.Template.Spec.Files = []bootstrapv1.File{{ContentFrom: bootstrapv1.FileSource{Secret: bootstrapv1.SecretFileSource{Name: name}}}}
		objects = append(objects, deployment, config, &clusterv1.Cluster{ObjectMeta: named(name)})
	}
	secret, template := &corev1.Secret{ObjectMeta: named("a")}, &infrav1.AzureMachineTemplate{ObjectMeta: named("shared")}
	machine := &clusterv1.Machine{ObjectMeta: named("m"), Spec: clusterv1.MachineSpec{ClusterName: "b"}}
	check := &clusterv1.MachineHealthCheck{ObjectMeta: named("check"), Spec: clusterv1.MachineHealthCheckSpec{ClusterName: "a"}}
	controllers := []Controller{{Object: &clusterv1.Cluster{}}, {Object: &clusterv1.MachineDeployment{}}}
	for deleted, want := range map[client.Object][]string{secret: {"a"}, template: {"a", "b"}, machine: {"b"}, check: {"a"}} {
		p := planning(append(objects, secret, template, machine, check)...)
		touched, err := p.delete(t.Context(), p.memory.KeyOf(deleted), controllers)
		require.NoError(t, err)
		require.NoError(t, p.findAffected(t.Context(), touched, controllers))
		var got []string
		for _, key := range p.affectedOf(controllers[1]) {
			got = append(got, key.Name)
		}
		assert.Equal(t, want, got, scope.Kind(deleted))
	}
}

func TestAMachineSetTakesItsMachinesAlong(t *testing.T) {
	set := &clusterv1.MachineSet{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "set", UID: "1"}}
	own := &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "own", OwnerReferences: []metav1.OwnerReference{{UID: "1", Controller: new(true)}}}}
	p := planning(set, own, &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "other"}})
	deleted, err := p.delete(t.Context(), p.memory.KeyOf(set), nil)
	require.NoError(t, err)
	assert.Equal(t, []memory.Key{p.memory.KeyOf(set), p.memory.KeyOf(own)}, deleted)
}

func TestOnlyTheMiddleOfALongRolloutIsWidened(t *testing.T) {
	deployment := &clusterv1.MachineDeployment{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "md"}}
	p := planning(deployment)
	gone := overlay.Move{Machine: overlay.Machine{ID: "vm"}}
	p.deletions[gone.ID.Key()] = scope.Deletion{Cause: model.Outdated}
	var limits []string
	for _, outdated := range []int32{100, 99, 98, 5} {
		obj := deployment.DeepCopy()
		require.NoError(t, p.memory.Get(t.Context(), client.ObjectKeyFromObject(obj), obj))
		obj.Status.Replicas, obj.Status.UpToDateReplicas = new(int32(100)), new(100-outdated)
		require.NoError(t, p.widenRollout(t.Context(), obj, []overlay.Move{gone}))
		limits = append(limits, obj.Spec.Rollout.Strategy.RollingUpdate.MaxUnavailable.String())
	}
	assert.Equal(t, []string{"<nil>", "<nil>", "47", "<nil>"}, limits)
}

func TestReplacementsThatComeLaterAreNoted(t *testing.T) {
	rollouts := map[string]clusterv1.MachineDeploymentRolloutSpec{
		"future":    {After: metav1.NewTime(time.Now().Add(time.Hour))},
		"on-delete": {Strategy: clusterv1.MachineDeploymentRolloutStrategy{Type: clusterv1.OnDeleteMachineDeploymentStrategyType}},
		"past":      {After: metav1.NewTime(time.Now().Add(-time.Hour))},
	}
	var objects []client.Object
	for name, rollout := range rollouts {
		objects = append(objects, &clusterv1.MachineDeployment{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name}, Spec: clusterv1.MachineDeploymentSpec{Rollout: rollout},
			Status: clusterv1.MachineDeploymentStatus{Replicas: new(int32(2))},
		})
	}
	p := planning(objects...)
	for _, obj := range objects {
		p.affected[p.memory.KeyOf(obj)] = true
	}
	require.NoError(t, p.noteLaterRollouts(t.Context()))
	noted := map[string]reason.Reason{}
	for _, note := range p.plan.Notes {
		noted[note.Object] = note.Reason
	}
	assert.Equal(t, map[string]reason.Reason{"MachineDeployment shop/future": reason.RolloutScheduled, "MachineDeployment shop/on-delete": reason.OnDelete}, noted)
}
