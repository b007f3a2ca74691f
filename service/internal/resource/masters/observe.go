package masters

import (
	"context"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"k8s.io/utils/ptr"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/machine"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
	"github.com/azure-operator/azure-operator/service/internal/vm"
	"github.com/azure-operator/azure-operator/service/internal/workload"
)

// observation is what every state decides on.
type observation struct {
	// set is the one that is wanted, or being migrated to, and other that of the other system.
	set
	other set
	nodes workload.Nodes
	// unreachable says why the API gave no nodes.
	unreachable error
	// machines are all that the AzureMachine manages, whether or not they are a master's.
	machines []*machine.Machine
	// adopted are the VMs and the disks that have upstream's names.
	adopted []azure.Resource
}

func (o observation) inBothSets(test func(master) bool) []master {
	return append(o.where(test), o.other.where(test)...)
}

// all returns the masters of both sets, for changing them.
func (o observation) all() (all []*master) {
	for _, masters := range [][]master{o.masters, o.other.masters} {
		for i := range masters {
			all = append(all, &masters[i])
		}
	}
	return all
}

func observe(ctx context.Context, deps *scope.Deps, p *scope.Masters, r *state.Masters) (o observation, err error) {
	vms, err := azure.List[armcompute.VirtualMachine](ctx, p.Azure, p.Placement.Group().All(model.VirtualMachines))
	if err != nil {
		return o, err
	}
	disks, err := azure.List[armcompute.Disk](ctx, p.Azure, p.Placement.Group().All(model.Disks))
	if err != nil {
		return o, err
	}
	machines, err := machine.For(deps, p).List(ctx)
	if err != nil {
		return o, err
	}
	wanted, other := p.Spec.Image.OS(), model.Flatcar
	if r.Migration != nil {
		wanted = r.Migration.To
	}
	if wanted == other {
		other = model.Ubuntu
	}
	o = observation{set: setOf(p, wanted, machines, vms, disks), other: setOf(p, other, machines, vms, disks), machines: machines, adopted: adoptedOf(p, vms, disks)}

	switch {
	case r.Hibernation.Phase.MastersOff():
		o.unreachable = waiting("the cluster hibernates")
	case apiClosed(r):
		o.unreachable = waiting("the API is closed until the masters are migrated")
	case len(o.inBothSets(hasVM)) == 0:
		o.unreachable = waiting("there is no master")
	default:
		prefix := p.Placement.Cluster + "-master"
		if len(o.adopted) > 0 {
			prefix = ""
		}
		o.nodes, o.unreachable = deps.API(p).Nodes(ctx, &p.ReadSet, prefix)
		o.matchNodes(o.nodes)
		o.other.matchNodes(o.nodes)
	}
	return o, nil
}

// apiClosed reports whether a migration has got far enough to close the API, and has yet to open it.
func apiClosed(r *state.Masters) bool {
	s := stage(r.Stage)
	return r.Migration != nil && s != WaitForBackupConfirmation && s != RestartKubeletOnWorkers
}

// setOf picks a set's masters out of the group's resources. Namesakes that are not ours are not masters.
func setOf(p *scope.Masters, os model.OS, machines []*machine.Machine, vms []*armcompute.VirtualMachine, disks []*armcompute.Disk) set {
	s := set{MasterSet: model.MasterSet{Placement: p.Placement, OS: os}}
	adopted := adoptedOf(p, vms, disks)
	for i := range model.MasterIndexes {
		m := masterOf(s.MasterSet, i, machines, adopted)
		if at := slices.IndexFunc(vms, func(vm *armcompute.VirtualMachine) bool { return model.IDOf(vm.ID).Equal(m.VM) }); at >= 0 {
			if vm := azure.ResourceOf(vms[at]); p.Azure.Owns(vm) {
				m.vm, m.liveVM, m.vmID = &vm, vms[at], ptr.Deref(vms[at].Properties.VMID, "")
				m.size = string(ptr.Deref(ptr.Deref(vms[at].Properties.HardwareProfile, armcompute.HardwareProfile{}).VMSize, ""))
			}
			m.nameTaken = !hasVM(m)
		}
		others := []model.ID{vm.OSDisk(m.VM)}
		for _, disk := range p.Spec.DataDisks {
			others = append(others, vm.DataDisk(m.VM, disk.LUN))
		}
		for _, id := range others {
			if disk, _ := ownDisk(p, disks, id); disk != nil {
				m.otherDisks = append(m.otherDisks, *disk)
			}
		}
		var etcd *armcompute.Disk
		if m.disk, etcd = ownDisk(p, disks, m.EtcdDisk); etcd != nil {
			m.zones, m.diskType = azure.Strings(etcd.Zones), string(ptr.Deref(ptr.Deref(etcd.SKU, armcompute.DiskSKU{}).Name, ""))
			m.encryption = azure.CustomerEncryption(etcd)
		}
		s.masters = append(s.masters, m)
	}
	return s
}

// ownDisk picks a disk out of the group's, in both its forms. They are nil unless it exists and is ours.
func ownDisk(p *scope.Masters, disks []*armcompute.Disk, id model.ID) (*azure.Resource, *armcompute.Disk) {
	if at := slices.IndexFunc(disks, func(d *armcompute.Disk) bool { return model.IDOf(d.ID).Equal(id) }); at >= 0 {
		if disk := azure.ResourceOf(disks[at]); p.Azure.Owns(disk) {
			return &disk, disks[at]
		}
	}
	return nil, nil
}

// masterOf returns the i-th master of a set, with its Machine. It has upstream's names for as long as one of adopted stands for it.
func masterOf(s model.MasterSet, i int, machines []*machine.Machine, adopted []azure.Resource) master {
	m := master{Master: withUpstreamNames(s.Master(i), adopted), os: s.OS}
	for _, candidate := range machines {
		if candidate.Name == m.name() {
			m.machine = candidate
		}
	}
	return m
}

// matchNodes gives each master its node.
func (s set) matchNodes(nodes workload.Nodes) {
	for i, m := range s.masters {
		if node, ok := nodes.Of(m.name()); ok && node.RunsOn(m.vmID) {
			s.masters[i].node = node
		}
	}
}
