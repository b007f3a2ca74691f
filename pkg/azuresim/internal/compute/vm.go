package compute

import (
	"net/http"
	"net/url"
	"os"
	"slices"
	"time"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/arm"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/network"
)

const (
	vmType = "Microsoft.Compute/virtualMachines"
	// statusOnly makes the list of a whole subscription show instance views in place of models and tags.
	statusOnly = "statusOnly"
)

// VM is a virtual machine.
type VM struct {
	arm.Envelope
	Zones      []string   `json:"zones,omitempty"`
	Identity   identities `json:"identity,omitzero"`
	Plan       *plan      `json:"plan,omitempty"`
	Properties struct {
		arm.Provisioned
		settings
		Hardware struct {
			Size string `json:"vmSize"`
		} `json:"hardwareProfile,omitzero"`
		Network struct {
			Interfaces network.Attachments `json:"networkInterfaces"`
		} `json:"networkProfile,omitzero"`
		Capabilities    additionalCapabilities    `json:"additionalCapabilities,omitzero"`
		ScaleSet        *arm.Link                 `json:"virtualMachineScaleSet,omitempty"`
		AvailabilitySet *arm.Link                 `json:"availabilitySet,omitempty"`
		FaultDomain     *int                      `json:"platformFaultDomain,omitempty"`
		VMID            string                    `json:"vmId"`
		TimeCreated     time.Time                 `json:"timeCreated"`
		InstanceView    arm.Output[*instanceView] `json:"instanceView,omitzero"`
	} `json:"properties"`
	Extensions arm.Output[[]arm.Resource] `json:"resources,omitzero"`

	provider    *Provider
	machine     *machine
	size        size // wanted; the machine has it once the operation ends
	faultDomain int
	// reservation is the ID of the capacity reservation that it uses, if any.
	reservation string
	detaching   detaching
	// onlyDataDisks says that the last PUT held nothing else.
	onlyDataDisks bool
}

// VirtualMachines returns the type.
func VirtualMachines(p *Provider) *arm.Type {
	return &arm.Type{
		Name:         vmType,
		Version:      version,
		OtherVersion: cloudProviderVersion,
		New:          func() arm.Resource { return &VM{provider: p} },
		Names:        machineNames,
		Protocol:     protocol,
		Create:       arm.Seconds(40, 10),
		Update:       arm.Seconds(10, 10),
		Delete:       arm.Seconds(40, 10),
		Patchable:    true,
		EdgeZones:    true,
		Actions:      machineActions,
		List:         listVMs,
		Enter: func(_ *arm.Cloud, req *arm.Request, id arm.ID) error {
			if id.Group != "" {
				req.Query.Del(statusOnly)
			}
			return nil
		},
		Limits: map[string]arm.Limit{
			http.MethodPut:    {Policy: "PutVM", Resource: 12, Subscription: 1500},
			http.MethodPatch:  {Policy: "UpdateVM", Resource: 12, Subscription: 1500},
			http.MethodPost:   {Policy: "UpdateVM", Resource: 12, Subscription: 1500},
			http.MethodDelete: {Policy: "DeleteVM", Resource: 12, Subscription: 1500},
			http.MethodGet:    {Policy: "LowCostGet", Resource: 36, Subscription: 24000},
			"LIST":            {Policy: "HighCostGet", Subscription: 900},
		},
	}
}

func listVMs(c *arm.Cloud, req *arm.Request, scope string) ([]arm.Resource, error) {
	set, err := req.Filter("virtualMachineScaleSet/id")
	if err == nil && set == "" && req.Query.Has("$expand") {
		err = arm.Invalid("BadRequest", "$expand on a list of VMs needs a $filter by virtualMachineScaleSet/id.")
	}
	if set == "" {
		return c.Members(scope, vmType), err
	}
	return slices.DeleteFunc(slices.Clone(c.Members(scope, vmType)), func(r arm.Resource) bool {
		link := r.(*VM).Properties.ScaleSet
		return link == nil || !arm.Same(link.ID, set)
	}), nil
}

// Preflight implements arm.Preflighter.
func (vm *VM) Preflight(_ *arm.Cloud, earlier []arm.Resource) error {
	return vm.provider.preflight(vm, earlier)
}

func (vm *VM) additionalCores(c *arm.Cloud) ([]demand, error) {
	s, err := findSize(vm.Properties.Hardware.Size, &vm.Envelope, vm.Zones)
	wanted := demandOf(c, 1, s, vm.Zones, vm.Properties.Reservation)
	switch old := arm.Find[*VM](c, vm.ID); {
	case old == nil:
		return []demand{wanted}, err
	case old.machine.state == deallocated:
		return nil, err
	default:
		return []demand{wanted, {old.machine.size.family, -old.machine.size.cores}}, err
	}
}

// Commit implements arm.Committer: it makes the disks that the VM asks for.
func (vm *VM) Commit(c *arm.Cloud) {
	for _, spec := range vm.managedDisks() {
		if c.State(spec.Managed.ID) == "" {
			vm.makeDisk(c, spec)
		}
	}
}

// Provision implements arm.Provisioner. A new size takes a restart, on another host, which an ephemeral OS disk does not survive.
func (vm *VM) Provision(c *arm.Cloud) error {
	m := vm.machine
	vm.detaching.finish(c, vm)
	off := m.state == stopped || m.state == deallocated && !m.unplaced
	if m.size != vm.size {
		if m.state == running {
			m.stop(c, starting)
		}
		var err error
		if c.Unlocked(func() { err = os.RemoveAll(m.provider.folder(vm.UID)) }); err != nil {
			return err
		}
	}
	if m.size = vm.size; off {
		return nil
	}
	return boot(c, vm)
}

// Destroy implements arm.Destroyer.
func (vm *VM) Destroy(c *arm.Cloud) {
	vm.machine.stop(c, deallocated)
	vm.provider.erase(vm.UID)
	for _, spec := range vm.managedDisks() {
		if spec.DeleteOption == "Delete" {
			c.Remove(spec.Managed.ID)
		}
	}
	for _, nic := range vm.Properties.Network.Interfaces {
		if nic.Properties.DeleteOption == "Delete" {
			c.Remove(nic.ID)
		}
	}
}

// Refs implements arm.Referrer.
func (vm *VM) Refs() []arm.Ref {
	p := &vm.Properties
	targets := p.Network.Interfaces.IDs()
	if p.Storage.OSDisk.Ephemeral == nil {
		targets = append(targets, p.Storage.OSDisk.Managed.ID)
	}
	if p.ScaleSet != nil {
		targets = append(targets, p.ScaleSet.ID)
	}
	if p.AvailabilitySet != nil {
		targets = append(targets, p.AvailabilitySet.ID)
	}
	named := p.refs(vm.ID)
	for _, to := range targets {
		named = append(named, arm.Ref{From: vm.ID, To: to})
	}
	return slices.Concat(implied(vm.onlyDataDisks, named), vm.Identity.refs(vm.ID),
		diskRefs(vm.ID, p.Storage.DataDisks), vm.detaching.refs(vm.ID), capacityRefs(&vm.Envelope, vm.reservation))
}

// View implements arm.Viewer.
func (vm *VM) View(c *arm.Cloud, query url.Values) {
	stored, p := arm.Find[*VM](c, vm.ID), &vm.Properties
	if arm.Same(query.Get(statusOnly), "true") {
		bare := VM{Envelope: arm.Envelope{ID: vm.ID, Name: vm.Name, Type: vm.Type, Location: vm.Location, ExtendedLocation: vm.ExtendedLocation}, Zones: vm.Zones}
		bare.Properties.VMID, bare.Properties.TimeCreated = p.VMID, p.TimeCreated
		bare.Properties.InstanceView.Value = viewOf(c, stored)
		*vm = bare
		return
	}
	if failureOf(c, stored) != "" {
		p.ProvisioningState.Value = arm.Failed
	}
	p.OS.redact()
	p.Security.view(query)
	viewDisks(c, p.Storage.all()...)
	p.InstanceView.Value = expandedView(c, vm.ID, query)
	for _, e := range arm.Children[*Extension](c, vm.ID) {
		vm.Extensions.Value = append(vm.Extensions.Value, c.View(e.ID, nil))
	}
}

func (vm *VM) power() *machine { return vm.machine }

func (vm *VM) ports(c *arm.Cloud) []network.Port { return vm.Properties.Network.Interfaces.Ports(c) }

func (vm *VM) hardware(c *arm.Cloud) hardware {
	p := &vm.Properties
	h := hardware{
		settings: &p.settings, vmID: p.VMID, computerName: p.OS.ComputerName, zone: zoneOf(vm.Zones), faultDomain: vm.faultDomain,
		identities: &vm.Identity, osDisk: vm.UID, dataDisks: map[int]string{},
	}
	for _, spec := range vm.managedDisks() {
		if uid := arm.Find[*Disk](c, spec.Managed.ID).UID; spec.LUN == nil {
			h.osDisk = uid
		} else {
			h.dataDisks[*spec.LUN] = uid
		}
	}
	return h
}

// managedDisks returns the disks that are resources: all but an ephemeral one, whose folder is named by the VM's UID.
func (vm *VM) managedDisks() []*diskSpec {
	return slices.DeleteFunc(vm.Properties.Storage.all(), func(spec *diskSpec) bool { return spec.Ephemeral != nil })
}
