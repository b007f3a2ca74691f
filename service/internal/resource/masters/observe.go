package masters

import (
	"context"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"k8s.io/utils/ptr"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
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
}

func (o observation) inBothSets(test func(master) bool) []master {
	return append(o.where(test), o.other.where(test)...)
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
	wanted, other := p.Spec.Image.OS(), model.Flatcar
	if r.Migration != nil {
		wanted = r.Migration.To
	}
	if wanted == other {
		other = model.Ubuntu
	}
	o = observation{set: setOf(p, wanted, vms, disks), other: setOf(p, other, vms, disks)}

	switch {
	case apiClosed(r):
		o.unreachable = waiting("the API is closed until the masters are migrated")
	case len(o.inBothSets(hasVM)) == 0:
		o.unreachable = waiting("there is no master")
	default:
		o.nodes, o.unreachable = deps.API(p).Nodes(ctx, &p.ReadSet, p.Placement.Cluster+"-master")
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
func setOf(p *scope.Masters, os model.OS, vms []*armcompute.VirtualMachine, disks []*armcompute.Disk) set {
	s := set{MasterSet: model.MasterSet{Placement: p.Placement, OS: os}}
	for i := range model.MaxMasters {
		m := master{Master: s.Master(i)}
		if at := slices.IndexFunc(vms, func(vm *armcompute.VirtualMachine) bool { return model.IDOf(vm.ID).Equal(m.VM) }); at >= 0 {
			if vm := azure.ResourceOf(vms[at]); p.Azure.Owns(vm) {
				m.vm, m.vmID = &vm, ptr.Deref(vms[at].Properties.VMID, "")
			}
		}
		if at := slices.IndexFunc(disks, func(d *armcompute.Disk) bool { return model.IDOf(d.ID).Equal(m.EtcdDisk) }); at >= 0 {
			if disk := azure.ResourceOf(disks[at]); p.Azure.Owns(disk) {
				m.disk, m.zones = &disk, azure.Strings(disks[at].Zones)
			}
		}
		s.masters = append(s.masters, m)
	}
	return s
}

// matchNodes gives each master its node.
func (s set) matchNodes(nodes workload.Nodes) {
	for i, m := range s.masters {
		if node, ok := nodes.Of(m.name()); ok && node.RunsOn(m.vmID) {
			s.masters[i].node = node
		}
	}
}
