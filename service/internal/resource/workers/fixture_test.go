package workers

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/service/internal/machine"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/scope/scopetest"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

var spec = model.NodeGroup{Name: "workers", Machine: model.Machine{Version: model.Version{Minor: 34, Patch: 3}, Size: "Standard_D2s_v5"}}

// fixture is a Uniform pool.
type fixture struct {
	*scopetest.Env

	pool  *expv1.AzureMachinePool
	owner *clusterv1.MachinePool
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{pool: &expv1.AzureMachinePool{ObjectMeta: scopetest.Meta("workers")}, owner: &clusterv1.MachinePool{ObjectMeta: scopetest.Meta("pool")}}
	model.WriteAnnotation(f.pool, model.PlacementAnnotation, scopetest.PlacementOf(f.pool))
	f.Env = scopetest.New(t, f.pool, f.owner)
	require.NoError(t, machine.AddIndexes(t.Context(), f))
	return f
}

// worker returns an up-to-date VM. key is the end of its ID, and has 12 digits there.
func worker(name, key string) scope.Worker {
	id := model.Subscription("s").Group("demo").Resource(model.ScaleSets, "workers").Child("virtualMachines", name)
	return scope.Worker{Machine: scope.Machine{ID: id, ComputerName: name}, VMID: "6f1c2a34-5b6d-4e7f-8a90-00000000000" + key, Hash: spec.Hash()}
}

type listedVMs struct {
	scope.VMs

	workers []scope.Worker
}

func (l listedVMs) Observed() scope.Observed { return scope.Observed{Workers: l.workers} }

func (f *fixture) begin(vms ...scope.Worker) *scope.NodeGroup {
	p := &scope.NodeGroup{Owner: f.owner, Spec: spec, Uniform: true}
	f.Begin(p, f.pool)
	p.VMs.Set(listedVMs{workers: vms})
	p.MachineOwner.Set(func(context.Context, string) (scope.MachineOwner, error) {
		return scope.MachineOwner{Ref: model.ControllerRef(f.owner)}, nil
	})
	return p
}

// reconcile runs the resource for a group of these VMs.
func (f *fixture) reconcile(vms ...scope.Worker) scope.Workers {
	f.Helper()
	p := f.begin(vms...)
	require.NoError(f, Machines(f.Deps).EnsureCreated(f.Context(), p))
	workers, err := p.Workers.Get()
	require.NoError(f, err)
	return workers
}

func (f *fixture) record() state.NodeGroup { return f.begin().Record().NodeGroup }

func (f *fixture) machines() map[string]*machine.Machine {
	all, err := machine.For(f.Deps, f.begin()).List(f.Context())
	require.NoError(f, err)
	byName := map[string]*machine.Machine{}
	for _, m := range all {
		byName[m.Name] = m
	}
	return byName
}

func (f *fixture) join(w scope.Worker, ready corev1.ConditionStatus) {
	require.NoError(f, f.Workload.API.Create(f.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: w.ComputerName}, Status: corev1.NodeStatus{
		NodeInfo:   corev1.NodeSystemInfo{SystemUUID: w.VMID, KubeletVersion: "v1.33.1"},
		Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}},
	}}))
}

func (f *fixture) nodes() (names []string) {
	var list corev1.NodeList
	require.NoError(f, f.Workload.API.List(f.Context(), &list))
	for _, node := range list.Items {
		names = append(names, node.Name)
	}
	return names
}
