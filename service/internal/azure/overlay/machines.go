package overlay

import (
	"cmp"
	"slices"
	"strings"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

const (
	instances   = "virtualMachines"
	powerPrefix = "PowerState/"
	running     = "running"
)

// Machine is a VM, or an instance of a Uniform scale set.
type Machine struct {
	ID         model.ID
	Name, VMID string
	Owner      azure.Owner
	Cluster    string

	Size, Image string
	// Version is that of Kubernetes, if the machine's tags or image tell it.
	Version  string
	OSDiskGB int
	// Reserved says that it takes its cores from a capacity reservation.
	Spot, Reserved bool

	// Off says that the machine is known not to run, and Booted that a write has started it.
	Off, Booted bool
}

// Object names an object of the management cluster.
type Object struct{ Kind, Namespace, Name string }

// objectsOf returns those that a machine belongs to.
func objectsOf(owner azure.Owner, cluster string) []Object {
	return []Object{objectOf(owner), {model.KindCluster, owner.Namespace, cluster}}
}

func objectOf(owner azure.Owner) Object { return Object{owner.Kind, owner.Namespace, owner.Name} }

// Move is the creation or the deletion of a machine.
type Move struct {
	Machine
	Created bool
}

func isMachine(id model.ID) bool  { return isRoot(id, model.VirtualMachines) || isInstance(id) }
func isInstance(id model.ID) bool { return id.Is(model.ScaleSets) && id.In(instances) }

func isUniform(id model.ID, set document) bool {
	return isRoot(id, model.ScaleSets) && set.part("properties.virtualMachineProfile") != nil &&
		!strings.EqualFold(set.text("properties.orchestrationMode"), "Flexible")
}

// TakeMoves returns the moves since the last call, in order.
func (o *Overlay) TakeMoves() (moves []Move) {
	o.mu.Lock()
	defer o.mu.Unlock()
	moves, o.moves = o.moves, nil
	return moves
}

// Machines returns the machines of a Cluster or of an owner that would exist, of those that were read or written.
func (o *Overlay) Machines(of Object) []Machine {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.machines(of)
}

func (o *Overlay) machines(of Object) (machines []Machine) {
	for root := range o.index.tagged[of] {
		for key := range o.index.machinesIn[root] {
			vm := o.seen[key]
			if e := o.entries[key]; e != nil {
				vm = e.after
			}
			if vm.text("properties.vmId") == "" {
				continue
			}
			if m := o.machine(vm.id(), vm); slices.Contains(objectsOf(m.Owner, m.Cluster), of) {
				machines = append(machines, m)
			}
		}
	}
	slices.SortFunc(machines, func(a, b Machine) int { return cmp.Compare(a.Name, b.Name) })
	return machines
}

func (o *Overlay) machine(id model.ID, vm document) Machine {
	tagged, power := vm, powerOf(vm.part("properties.instanceView"))
	if isInstance(id) {
		tagged = o.seen[id.Parent().Key()]
		if set := o.entries[id.Parent().Key()]; set != nil && set.after != nil {
			tagged = set.after
		}
	}
	e := cmp.Or(o.entries[id.Key()], &entry{})
	power = cmp.Or(e.power, power, running)
	m := Machine{
		ID: id, Name: strings.ToLower(cmp.Or(vm.text("properties.osProfile.computerName"), id.Name())), VMID: vm.text("properties.vmId"),
		Owner: tagged.owner(), Cluster: tagged.tag("cluster"), Version: vm.tag("version"),
		Size:     cmp.Or(vm.text("properties.hardwareProfile.vmSize"), vm.text("sku.name")),
		OSDiskGB: vm.number("properties.storageProfile.osDisk.diskSizeGB"),
		Spot:     cmp.Or(tagged.text("properties.priority"), tagged.text("properties.virtualMachineProfile.priority")) == "Spot",
		Off:      power != running, Booted: e.power == running,
	}
	m.Reserved = vm.part("properties.capacityReservation") != nil
	m.Image = imageOf(vm.part("properties.storageProfile.imageReference"))
	if v, err := model.ParseVersion(model.ID(m.Image).Name()); err == nil && strings.EqualFold(m.Image, model.DefaultImage(v).CommunityID) {
		m.Image, m.Version = "the default", v.String()
	}
	return m
}

func imageOf(reference document) string {
	urn := []string{reference.text("publisher"), reference.text("offer"), reference.text("sku"), reference.text("version")}
	return cmp.Or(reference.text("communityGalleryImageId"), reference.text("id"), strings.Join(urn, ":"))
}

func powerOf(view document) string {
	for _, status := range view.items("statuses") {
		if power, ok := strings.CutPrefix(status.text("code"), powerPrefix); ok {
			return power
		}
	}
	return ""
}
