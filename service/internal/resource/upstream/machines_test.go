package upstream

import (
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

var group = model.Subscription("s").Group("Demo")

// upstreamVM returns a VM as upstream makes it, and its Machine. Without a set, it is a master.
func upstreamVM(name, set string) (*armcompute.VirtualMachine, clusterv1.Machine) {
	id := group.Resource(model.VirtualMachines, name)
	disk := func(suffix string) *armcompute.ManagedDiskParameters {
		return &armcompute.ManagedDiskParameters{ID: group.Resource(model.Disks, name+suffix).Ptr()}
	}
	live := &armcompute.VirtualMachine{ID: id.Ptr(), Properties: &armcompute.VirtualMachineProperties{
		NetworkProfile: &armcompute.NetworkProfile{NetworkInterfaces: []*armcompute.NetworkInterfaceReference{{ID: model.AdoptedMasterNIC(id).Ptr()}}},
		StorageProfile: &armcompute.StorageProfile{OSDisk: &armcompute.OSDisk{ManagedDisk: disk("_OSDisk")}},
	}}
	m := clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: clusterv1.MachineSpec{Version: "v1.36.3", ProviderID: "azure://" + id.Key()}}
	m.Labels = map[string]string{clusterv1.MachineDeploymentNameLabel: "md", clusterv1.MachineSetNameLabel: set}
	if set == "" {
		m.Labels = map[string]string{clusterv1.MachineControlPlaneLabel: ""}
		live.Properties.StorageProfile.DataDisks = []*armcompute.DataDisk{{Lun: new(int32(0)), ManagedDisk: disk("_etcddisk")}}
	}
	return live, m
}

// pair is a master and two workers.
type pair struct {
	vms      []*armcompute.VirtualMachine
	machines []clusterv1.Machine
}

func newPair() (p pair) {
	for _, names := range [][2]string{{"cp-a", ""}, {"md-1-a", "md-1"}, {"md-1-b", "md-1"}} {
		live, m := upstreamVM(names[0], names[1])
		p.vms, p.machines = append(p.vms, live), append(p.machines, m)
	}
	return p
}

func noneIsOurs(azure.Resource) bool { return false }

func TestEachVMIsAdoptedAsItsMachineDescribesIt(t *testing.T) {
	p := newPair()
	found, err := match(p.vms, p.machines, noneIsOurs)
	require.NoError(t, err)
	assert.Equal(t, []state.AdoptedVM{
		{Name: "cp-a", Version: "v1.36.3", EtcdDisk: group.Resource(model.Disks, "cp-a_etcddisk")},
		{Name: "md-1-a", Version: "v1.36.3", Deployment: "md"}, {Name: "md-1-b", Version: "v1.36.3", Deployment: "md"},
	}, found)
}

func TestWhatKeepsVMsFromBeingAdopted(t *testing.T) {
	for name, c := range map[string]struct {
		change  func(*pair)
		reason  reason.Reason
		message string
	}{
		"a VM that upstream made later":    {func(p *pair) { p.machines = p.machines[:2] }, reason.UpstreamActive, "md-1-b has no Machine"},
		"a VM that upstream deleted later": {func(p *pair) { p.vms = p.vms[:2] }, reason.UpstreamActive, "the Machine md-1-b has no VM"},
		"a Machine that is yet to get one": {func(p *pair) { p.vms, p.machines[2].Spec.ProviderID = p.vms[:2], "" }, reason.UpstreamActive, "has no VM"},
		"a write under way":                {func(p *pair) { p.vms[1].Properties.ProvisioningState = new("Deleting") }, reason.UpstreamActive, "is being written"},
		"another installation's": {
			func(p *pair) { p.vms[1].Tags = map[string]*string{"azure-operator-installation": new("other")} }, reason.NameInUse, "of the installation other",
		},
		"a rollout":           {func(p *pair) { p.machines[2].Labels[clusterv1.MachineSetNameLabel] = "md-2" }, reason.NotAdoptable, "MachineSets md-1 and md-2"},
		"a Machine by itself": {func(p *pair) { p.machines[2].Labels = nil }, reason.NotAdoptable, "belongs to no MachineDeployment"},
		"etcd on the OS disk": {func(p *pair) { p.vms[0].Properties.StorageProfile.DataDisks = nil }, reason.NotAdoptable, "no data disk at lun 0"},
		"a disk that goes with its VM": {func(p *pair) {
			p.vms[0].Properties.StorageProfile.DataDisks[0].DeleteOption = new(armcompute.DiskDeleteOptionTypesDelete)
		}, reason.NotAdoptable, "that outlives it"},
		"a master with several NICs": {func(p *pair) {
			p.vms[0].Properties.NetworkProfile.NetworkInterfaces[0].ID = group.Resource(model.NetworkInterfaces, "cp-a-nic-0").Ptr()
		}, reason.NotAdoptable, "other NICs"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPair()
			c.change(&p)
			_, err := match(p.vms, p.machines, noneIsOurs)
			assert.Equal(t, c.reason, reason.Of(err))
			assert.ErrorContains(t, err, c.message)
		})
	}
}

func TestAVolumeIsNoPartOfTheVMThatItIsAttachedTo(t *testing.T) {
	live, _ := upstreamVM("md-1-a", "md-1")
	live.Properties.StorageProfile.DataDisks = []*armcompute.DataDisk{{ManagedDisk: &armcompute.ManagedDiskParameters{ID: group.Resource(model.Disks, "pvc-17").Ptr()}}}
	_, disks := partsOf(live)
	assert.Equal(t, []model.ID{group.Resource(model.Disks, "md-1-a_OSDisk")}, disks)
}
