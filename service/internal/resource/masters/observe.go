package masters

import (
	"context"
	"slices"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"k8s.io/utils/ptr"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/workload"
)

// The tags that say what a master's VM was made from, and when.
const (
	hashTag    = model.TagPrefix + "hash"
	versionTag = model.TagPrefix + "version"
	createdTag = model.TagPrefix + "created"
)

// kubeadm's certificates last a year, and a new VM makes new ones.
const renewalAge = 9 * 30 * 24 * time.Hour

// master is one master as it was observed.
type master struct {
	model.Master
	// vm and disk are nil if there is none.
	vm, disk *azure.Resource
	vmID     string
	// zones holds the disk's zone, if it has one.
	zones []string
	// node is zero unless this very VM has reported to an API that answered.
	node workload.Node
}

func hasVM(m master) bool   { return m.vm != nil }
func hasDisk(m master) bool { return m.disk != nil }
func joined(m master) bool  { return m.node.ControlPlane }
func healthy(m master) bool { return awaitHealthy(m) == nil }

func (m master) name() string { return m.VM.Name() }

// version is zero for a master without a VM.
func (m master) version() model.Version {
	v, _ := model.ParseVersion(ptr.Deref(m.vm, azure.Resource{}).Tag(versionTag))
	return v
}

// set is the masters of one operating system, with every index whether it is wanted or not.
type set struct {
	model.MasterSet
	masters []master
}

func (s set) where(test func(master) bool) []master {
	return slices.DeleteFunc(slices.Clone(s.masters), func(m master) bool { return !test(m) })
}

// inUse reports whether anything of the set could hold data.
func (s set) inUse() bool { return len(s.where(hasVM))+len(s.where(hasDisk)) > 0 }

// observation is what every state decides on.
type observation struct {
	// set is the one that is wanted, or being moved to, and other that of the other system.
	set
	other set
	nodes workload.Nodes
	// unreachable says why the API gave no nodes.
	unreachable error
}

func (r *run) observe(ctx context.Context) error {
	vms, err := azure.List[armcompute.VirtualMachine](ctx, r.Azure, r.Placement.Group().All(model.VirtualMachines))
	if err != nil {
		return err
	}
	disks, err := azure.List[armcompute.Disk](ctx, r.Azure, r.Placement.Group().All(model.Disks))
	if err != nil {
		return err
	}
	wanted, other := r.Spec.Image.OS(), model.Flatcar
	if r.record.Migration != nil {
		wanted = r.record.Migration.To
	}
	if wanted == other {
		other = model.Ubuntu
	}
	r.seen = observation{set: r.setOf(wanted, vms, disks), other: r.setOf(other, vms, disks)}

	switch {
	case r.blocked():
		r.seen.unreachable = waiting("the API is closed until the masters have moved")
	case len(r.seen.where(hasVM))+len(r.seen.other.where(hasVM)) == 0:
		r.seen.unreachable = waiting("there is no master")
	default:
		r.seen.nodes, r.seen.unreachable = r.deps.API(r).Nodes(ctx, &r.ReadSet, r.Placement.Cluster+"-master")
		r.seen.matchNodes(r.seen.nodes)
		r.seen.other.matchNodes(r.seen.nodes)
	}
	return nil
}

// setOf picks a set's masters out of the group's resources. Namesakes that are not ours are not masters.
func (r *run) setOf(os model.OS, vms []*armcompute.VirtualMachine, disks []*armcompute.Disk) set {
	s := set{MasterSet: model.MasterSet{Placement: r.Placement, OS: os}}
	for i := range model.MaxMasters {
		m := master{Master: s.Master(i)}
		if at := slices.IndexFunc(vms, func(vm *armcompute.VirtualMachine) bool { return model.IDOf(vm.ID).Equal(m.VM) }); at >= 0 {
			if vm := azure.ResourceOf(vms[at]); r.Azure.Owns(vm) {
				m.vm, m.vmID = &vm, ptr.Deref(vms[at].Properties.VMID, "")
			}
		}
		if at := slices.IndexFunc(disks, func(d *armcompute.Disk) bool { return model.IDOf(d.ID).Equal(m.EtcdDisk) }); at >= 0 {
			if disk := azure.ResourceOf(disks[at]); r.Azure.Owns(disk) {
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

// wanted returns the masters that should exist. Those that etcd counts on are never given up.
func (r *run) wanted() []master {
	return r.seen.where(func(m master) bool { return m.Index < r.Spec.Replicas || hasVM(m) || hasDisk(m) })
}

// outdated reports whether a master's VM must be recreated.
func (r *run) outdated(m master) bool {
	if m.vm == nil {
		return false
	}
	created, err := time.Parse(time.RFC3339, m.vm.Tag(createdTag))
	return m.vm.Tag(hashTag) != r.Spec.Hash() || (err == nil && r.deps.Clock.Since(created) > renewalAge)
}

func (r *run) machines() (machines []scope.Machine) {
	for _, m := range append(r.seen.where(hasVM), r.seen.other.where(hasVM)...) {
		if !slices.ContainsFunc(machines, func(seen scope.Machine) bool { return seen.Index == m.Index }) {
			machines = append(machines, scope.Machine{
				ID: m.VM, Index: m.Index, ComputerName: m.name(), State: m.vm.Properties.ProvisioningState, UpToDate: !r.outdated(m), Node: m.node,
			})
		}
	}
	return machines
}
