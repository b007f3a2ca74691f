package machinedeployment

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/scope/scopetest"
	"github.com/azure-operator/azure-operator/service/internal/state"
	"github.com/azure-operator/azure-operator/service/internal/vm"
)

type fixture struct {
	*scopetest.Env

	md *clusterv1.MachineDeployment
}

func newFixture(t *testing.T) *fixture {
	md := &clusterv1.MachineDeployment{ObjectMeta: scopetest.Meta("workers")}
	md.Labels, md.Spec.ClusterName, md.Spec.Template.Spec.ClusterName = map[string]string{"app.kubernetes.io/instance": "shop"}, "demo", "demo"
	return &fixture{Env: scopetest.New(t, md), md: md}
}

// begin returns the scope for VMs of a size, whose template is named for it.
func (f *fixture) begin(size string) *scope.NodeGroup {
	f.md.Spec.Template.Spec.InfrastructureRef.Name = size
	p := &scope.NodeGroup{Spec: model.NodeGroup{Machine: model.Machine{Size: size}, Replicas: 3, InfrastructureRef: f.md.Spec.Template.Spec.InfrastructureRef}}
	f.Begin(p, f.md)
	return p
}

// apply ensures the MachineSets, and returns a Ready worker of that size.
func (f *fixture) apply(size string) scope.Worker {
	f.Helper()
	p := f.begin(size)
	require.NoError(f, MachineSets(f.Deps).EnsureCreated(f.Context(), p))
	ownerOf, _ := p.MachineOwner.Lookup()
	owner, err := ownerOf(f.Context(), p.Spec.Hash())
	require.NoError(f, err)
	w := scope.Worker{Object: &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Labels: owner.Labels, OwnerReferences: []metav1.OwnerReference{owner.Ref}}}}
	w.Node.Ready = true
	return w
}

// sets returns the MachineSets by the name of their template.
func (f *fixture) sets() map[string]*clusterv1.MachineSet {
	var list clusterv1.MachineSetList
	require.NoError(f, f.Deps.Live.List(f.Context(), &list))
	sets := map[string]*clusterv1.MachineSet{}
	for _, set := range list.Items {
		sets[set.Spec.Template.Spec.InfrastructureRef.Name] = &set
	}
	return sets
}

func (f *fixture) revisions() map[string]int {
	revisions := map[string]int{}
	for size, set := range f.sets() {
		revisions[size] = revisionOf(set)
	}
	return revisions
}

func (f *fixture) report(size string, lingering int, workers ...scope.Worker) {
	f.Helper()
	p := f.begin(size)
	p.Status.Set(scope.GroupStatus{Workers: workers})
	p.Workers.Set(scope.Workers{Lingering: lingering})
	require.NoError(f, MachineSetStatus(f.Deps).EnsureCreated(f.Context(), p))
}

func TestOnlyAnEmptySelectorGetsADefault(t *testing.T) {
	own := metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "team", Operator: metav1.LabelSelectorOpExists}}}
	for want, selector := range map[string]metav1.LabelSelector{"cluster.x-k8s.io/cluster-name=demo,cluster.x-k8s.io/deployment-name=workers": {}, "team": own} {
		f := newFixture(t)
		f.Edit(f.md, func() { f.md.Spec.Selector = selector })
		require.NoError(t, Defaults(f.Deps).EnsureCreated(t.Context(), f.begin("small")))
		require.True(t, f.Refresh(f.md))
		assert.Equal(t, want, metav1.FormatLabelSelector(&f.md.Spec.Selector))
		assert.Equal(t, new(int32(3)), f.md.Spec.Replicas)
	}
}

func TestTheTemplateShowsTheCapacityOfItsSize(t *testing.T) {
	f := newFixture(t)
	template := &infrav1.AzureMachineTemplate{ObjectMeta: scopetest.Meta("small")}
	f.Create(template)
	p := f.begin("small")
	p.VMSpec.Set(vm.Spec{SKU: azure.Size{UsableCores: 2, MemoryMiB: 8192}})
	require.NoError(t, Capacity(f.Deps).EnsureCreated(t.Context(), p))
	require.NoError(t, Capacity(f.Deps).EnsureCreated(t.Context(), f.begin("small")), "a reconcile that knows no size leaves it")
	require.True(t, f.Refresh(template))
	assert.Equal(t, "8Gi", template.Status.Capacity.Memory().String())
}

func TestAMachineLeadsToItsMachineDeploymentThroughItsSet(t *testing.T) {
	f := newFixture(t)
	m, set := f.apply("small").Object, f.sets()["small"]
	assert.True(t, metav1.IsControlledBy(m, set))
	assert.True(t, metav1.IsControlledBy(set, f.md))
	assert.Subset(t, m.Labels, set.Spec.Selector.MatchLabels)
	assert.Subset(t, m.Labels, map[string]string{clusterv1.MachineDeploymentNameLabel: "workers", clusterv1.MachineSetNameLabel: set.Name})
	assert.NotContains(t, set.Labels, "app.kubernetes.io/instance", "a deployment tool would prune it")

	f.apply("small")
	assert.Equal(t, set, f.sets()["small"], "nothing is written the second time")
}

func TestTheCurrentSetHasTheHighestRevisionAlsoAfterARollback(t *testing.T) {
	f := newFixture(t)
	f.apply("small")
	f.apply("large")
	assert.Equal(t, map[string]int{"small": 1, "large": 2}, f.revisions())
	f.apply("small")
	f.apply("small")
	assert.Equal(t, map[string]int{"small": 3, "large": 2}, f.revisions())
}

func TestAnEarlierSetKeepsItsTemplateAndRevision(t *testing.T) {
	f := newFixture(t)
	f.apply("small")
	before, hash := f.sets()["small"], f.begin("small").Spec.Hash()
	p := f.begin("large")
	require.NoError(t, MachineSets(f.Deps).EnsureCreated(t.Context(), p))
	ownerOf, _ := p.MachineOwner.Lookup()
	owner, err := ownerOf(t.Context(), hash)
	require.NoError(t, err)
	assert.Equal(t, before.UID, owner.Ref.UID)
	assert.Equal(t, before, f.sets()["small"])
}

func TestARestoredSetIsAdoptedUnlessTheGarbageCollectorWouldTakeIt(t *testing.T) {
	f := newFixture(t)
	f.apply("small")
	restored := f.sets()["small"]
	f.Edit(restored, func() { restored.OwnerReferences = nil })
	f.apply("small")
	require.True(t, f.Refresh(restored))
	assert.True(t, metav1.IsControlledBy(restored, f.md))

	f.md.UID = "restored"
	assert.Equal(t, "pending: WaitingForMachines", scopetest.Result(MachineSets(f.Deps).EnsureCreated(t.Context(), f.begin("small"))))
	assert.NotEqual(t, restored.UID, f.apply("small").Object.OwnerReferences[0].UID)
}

func TestASetCountsItsMachinesAndGoesAfterTheLast(t *testing.T) {
	f := newFixture(t)
	old := f.apply("small")
	draining, current := old, f.apply("large")
	draining.Record.Deletion = state.Deletion{Cause: model.Outdated}
	current.UpToDate, current.Node.Ready = true, false
	f.report("large", 0, old, draining, current)
	for size, want := range map[string][4]int32{"small": {1, 2, 2, 0}, "large": {1, 1, 0, 1}} {
		set := f.sets()[size]
		assert.Equal(t, want, [4]int32{*set.Spec.Replicas, *set.Status.Replicas, *set.Status.ReadyReplicas, *set.Status.UpToDateReplicas}, size)
	}

	f.report("large", 1)
	assert.Len(t, f.sets(), 2, "a Machine whose VM is gone still needs its owner")
	f.report("large", 0)
	assert.Equal(t, map[string]int{"large": 2}, f.revisions())
	require.NoError(t, MachineSets(f.Deps).EnsureDeleted(t.Context(), f.begin("large")))
	assert.Empty(t, f.sets())
}
