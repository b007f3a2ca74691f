package vmo

import (
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/scope/scopetest"
	"github.com/azure-operator/azure-operator/service/internal/state"
	"github.com/azure-operator/azure-operator/service/internal/vm"
)

// fixture is a Flexible pool.
type fixture struct {
	*scopetest.Env

	pool *expv1.AzureMachinePool
	spec model.NodeGroup
}

func newFixture(t *testing.T, zones ...string) *fixture {
	pool := &expv1.AzureMachinePool{ObjectMeta: scopetest.Meta("workers")}
	return &fixture{Env: scopetest.New(t, pool), pool: pool, spec: model.NodeGroup{Name: "workers", Flexible: true, Zones: zones}}
}

func (f *fixture) begin() *scope.NodeGroup {
	p := &scope.NodeGroup{Spec: f.spec}
	f.Begin(p, f.pool)
	p.MastersVersion.Set(model.Version{Minor: 34})
	p.VMSpec.Set(vm.Spec{Machine: f.spec.Machine})
	return p
}

// observe runs the first phase.
func (f *fixture) observe() (*scope.NodeGroup, scope.VMs) {
	f.Helper()
	p := f.begin()
	require.NoError(f, New(f.Deps).EnsureCreated(f.Context(), p))
	vms, err := p.VMs.Get()
	require.NoError(f, err)
	return p, vms
}

func (f *fixture) add(n int) {
	f.Helper()
	_, vms := f.observe()
	require.NoError(f, vms.Add(f.Context(), n))
}

func (f *fixture) workers() []scope.Worker {
	_, vms := f.observe()
	return vms.Observed().Workers
}

func (f *fixture) zones() (zones string) {
	for _, w := range f.workers() {
		zones += w.Zone
	}
	return zones
}

func (f *fixture) cleanUp() {
	f.Helper()
	p, _ := f.observe()
	require.NoError(f, CleanUp(f.Deps).EnsureCreated(f.Context(), p))
}

// put stores a resource that is in no scale set.
func (f *fixture) put(t model.Type, name string, ours bool) {
	p := f.begin()
	var resource struct {
		Tags map[string]*string `json:"tags,omitempty"`
	}
	if ours {
		resource.Tags = p.Azure.Tags(nil)
	}
	scopetest.Put(f.Env, p.Placement.ID(t, name), resource)
}

func TestWhichVMOAGroupGets(t *testing.T) {
	for name, tc := range map[string]struct {
		change func(*fixture)
		want   string
		sets   []string
	}{
		"over all fault domains":           {func(*fixture) {}, "done", []string{"workers-vmo-fd3"}},
		"over as many as it asks for":      {func(f *fixture) { f.spec.FaultDomains = 2 }, "done", []string{"workers-vmo-fd2"}},
		"over its zones":                   {func(f *fixture) { f.spec.Zones = []string{"1", "2"} }, "done", []string{"workers-vmo-z12"}},
		"none over more than there are":    {func(f *fixture) { f.spec.FaultDomains = 4 }, "stalled: InvalidSpec", nil},
		"none if it is Uniform":            {func(f *fixture) { f.spec.Flexible = false }, "done", nil},
		"none beside its Uniform set":      {func(f *fixture) { f.put(model.ScaleSets, "workers", true) }, "done", []string{"workers"}},
		"not someone else's":               {func(f *fixture) { f.put(model.ScaleSets, "workers-vmo-fd3", false) }, "stalled: NameInUse", []string{"workers-vmo-fd3"}},
		"no Uniform set once it has a VMO": {func(f *fixture) { f.observe(); f.spec.Flexible = false }, "stalled: ImmutableField", []string{"workers-vmo-fd3"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			tc.change(f)
			assert.Equal(t, tc.want, scopetest.Result(New(f.Deps).EnsureCreated(t.Context(), f.begin())))
			assert.Equal(t, tc.sets, f.Azure.Names(model.ScaleSets))
		})
	}
}

func TestVMNamesCountInBase36AndAreNeverUsedTwice(t *testing.T) {
	f := newFixture(t)
	require.NoError(t, f.Deps.SaveGroup(t.Context(), f.begin(), func(r *state.NodeGroup) { r.Serial = 34 }))
	_, vms := f.observe()
	require.NoError(t, vms.Add(t.Context(), 2))
	require.NoError(t, vms.Add(t.Context(), 2))
	assert.Equal(t, []string{"workers-00000z", "workers-000010"}, f.Azure.Names(model.VirtualMachines), "asking again adds no more")

	_, vms = f.observe()
	require.NoError(t, vms.Delete(t.Context(), []model.ID{vms.Observed().Workers[1].ID}))
	f.add(1)
	assert.Equal(t, []string{"workers-00000z", "workers-000011"}, f.Azure.Names(model.VirtualMachines))
}

func TestHowManyVMsOneReconcileCreates(t *testing.T) {
	for name, tc := range map[string]struct {
		refused     string
		asked, made int
	}{
		"a batch at most":            {"", batch + 1, batch},
		"those before a refused NIC": {"workers-000003_nic", 4, 2},
		"none after a refused VM":    {"workers-000002", 4, 1},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.Azure.Refused = []string{tc.refused}
			_, vms := f.observe()
			assert.Equal(t, tc.refused != "", vms.Add(t.Context(), tc.asked) != nil)
			assert.Len(t, f.Azure.Names(model.VirtualMachines), tc.made)
		})
	}
}

func TestNewVMsEvenOutTheZonesOfTheCurrentSpec(t *testing.T) {
	f := newFixture(t, "1", "2")
	f.add(3)
	assert.Equal(t, "121", f.zones())
	f.spec.Size = "Standard_D4s_v5"
	f.add(1)
	f.add(1)
	assert.Equal(t, "121"+"12", f.zones())
}

func TestNewTagsReachAVMAndItKeepsItsHash(t *testing.T) {
	f := newFixture(t)
	f.add(1)
	hash := f.spec.Hash()
	f.spec.Tags, f.spec.Size = model.Tags{"team": "blue"}, "Standard_D4s_v5"
	p, vms := f.observe()
	live, err := azure.Get[armcompute.VirtualMachine](t.Context(), p.Azure, vms.Observed().Workers[0].ID)
	require.NoError(t, err)
	assert.Equal(t, "blue", azure.ResourceOf(live).Tag("team"))
	assert.Equal(t, hash, f.workers()[0].Hash)
}

func TestAnEarlierVMOGoesOnceItIsEmpty(t *testing.T) {
	f := newFixture(t)
	f.add(1)
	f.spec.FaultDomains = 2
	f.cleanUp()
	assert.Equal(t, []string{"workers-vmo-fd2", "workers-vmo-fd3"}, f.Azure.Names(model.ScaleSets))

	_, vms := f.observe()
	require.NoError(t, vms.Delete(t.Context(), []model.ID{vms.Observed().Workers[0].ID}))
	f.cleanUp()
	assert.Equal(t, []string{"workers-vmo-fd2"}, f.Azure.Names(model.ScaleSets))
	assert.Equal(t, []model.ID{vms.Observed().Set}, f.begin().Record().NodeGroup.VMOs)
}

func TestASpecThatCannotBeFollowedAddsAndDeletesNothing(t *testing.T) {
	f := newFixture(t)
	f.observe()
	f.spec.FaultDomains = 4
	p := f.begin()
	require.Error(t, New(f.Deps).EnsureCreated(t.Context(), p))
	vms, err := p.VMs.Get()
	require.NoError(t, err)
	require.NoError(t, vms.Add(t.Context(), 1))
	require.NoError(t, CleanUp(f.Deps).EnsureCreated(t.Context(), p))
	assert.Empty(t, f.Azure.Names(model.VirtualMachines))
	assert.Equal(t, []string{"workers-vmo-fd3"}, f.Azure.Names(model.ScaleSets))
}

func TestOnlyOurDisksAndNICsThatHaveNoVMAreDeleted(t *testing.T) {
	f := newFixture(t)
	f.add(1)
	f.put(model.VirtualMachines, "workers-detached", false)
	for name, ours := range map[string]bool{
		"workers-000001_OSDisk": true, "workers-detached_OSDisk": true, "workers-failed_OSDisk": true, "workers-theirs_OSDisk": false, "pvc-1": true,
	} {
		f.put(model.Disks, name, ours)
	}
	f.put(model.NetworkInterfaces, "workers-failed_nic", true)
	f.cleanUp()
	assert.Equal(t, []string{"pvc-1", "workers-000001_OSDisk", "workers-detached_OSDisk", "workers-theirs_OSDisk"}, f.Azure.Names(model.Disks))
	assert.Equal(t, []string{"workers-000001_nic"}, f.Azure.Names(model.NetworkInterfaces))
}

func TestTheNICOfAVMThatIsBeingAddedStays(t *testing.T) {
	f := newFixture(t)
	f.Azure.Refused = []string{"workers-000001"}
	p, vms := f.observe()
	require.Error(t, vms.Add(t.Context(), 1))
	require.NoError(t, CleanUp(f.Deps).EnsureCreated(t.Context(), p))
	assert.Equal(t, []string{"workers-000001_nic"}, f.Azure.Names(model.NetworkInterfaces))
}

func TestDeletionNeedsNoSpecAndLeavesVolumesAndOthersResources(t *testing.T) {
	f := newFixture(t)
	f.add(1)
	f.put(model.Disks, "workers-000001_OSDisk", true)
	f.put(model.Disks, "pvc-1", true)
	f.put(model.VirtualMachines, "workers-theirs", false)
	f.spec = model.NodeGroup{}
	require.NoError(t, CleanUp(f.Deps).EnsureDeleted(t.Context(), f.begin()))
	assert.Equal(t, []string{"workers-theirs"}, f.Azure.Names(model.VirtualMachines))
	assert.Equal(t, []string{"pvc-1"}, f.Azure.Names(model.Disks))
	assert.Empty(t, f.Azure.Names(model.NetworkInterfaces))
	assert.Empty(t, f.Azure.Names(model.ScaleSets))
}
