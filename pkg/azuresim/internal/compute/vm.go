package compute

import (
	"net/http"
	"net/url"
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
		pricing
		Hardware struct {
			Size string `json:"vmSize"`
		} `json:"hardwareProfile,omitzero"`
		Storage storageProfile `json:"storageProfile,omitzero"`
		OS      osProfile      `json:"osProfile,omitzero"`
		Network struct {
			Interfaces []nicReference `json:"networkInterfaces"`
		} `json:"networkProfile,omitzero"`
		Diagnostics  *diagnosticsProfile       `json:"diagnosticsProfile,omitempty"`
		ScaleSet     *arm.Link                 `json:"virtualMachineScaleSet,omitempty"`
		FaultDomain  *int                      `json:"platformFaultDomain,omitempty"`
		VMID         string                    `json:"vmId"`
		TimeCreated  time.Time                 `json:"timeCreated"`
		InstanceView arm.Output[*instanceView] `json:"instanceView,omitzero"`
	} `json:"properties"`

	provider    *Provider
	machine     *machine
	size        size // wanted; the machine has it once the operation ends
	faultDomain int
}

type nicReference struct {
	ID         string `json:"id"`
	Properties struct {
		Primary      *bool  `json:"primary,omitempty"`
		DeleteOption string `json:"deleteOption"`
	} `json:"properties"`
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
	s, err := findSize(vm.Properties.Hardware.Size, vm.Location, vm.Zones)
	switch old := arm.Find[*VM](c, vm.ID); {
	case old == nil:
		return []demand{{s.family, s.cores}}, err
	case old.machine.state == deallocated:
		return nil, err
	default:
		return []demand{{s.family, s.cores}, {old.machine.size.family, -old.machine.size.cores}}, err
	}
}

// Commit implements arm.Committer: it makes the disks that the VM asks for.
func (vm *VM) Commit(c *arm.Cloud) {
	for _, spec := range vm.disks() {
		if c.State(spec.Managed.ID) == "" {
			vm.makeDisk(c, spec)
		}
	}
}

// Provision implements arm.Provisioner. A new size takes a restart.
func (vm *VM) Provision(c *arm.Cloud) error {
	m := vm.machine
	if m.size != vm.size && m.state == running {
		m.stop(c, starting)
	}
	if m.size = vm.size; m.state == deallocated && !m.unplaced {
		return nil
	}
	return boot(c, vm)
}

// Destroy implements arm.Destroyer.
func (vm *VM) Destroy(c *arm.Cloud) {
	vm.machine.stop(c, deallocated)
	for _, spec := range vm.disks() {
		if spec.DeleteOption == "Delete" {
			c.Remove(spec.Managed.ID)
		}
	}
	if nic := vm.Properties.Network.Interfaces[0]; nic.Properties.DeleteOption == "Delete" {
		c.Remove(nic.ID)
	}
}

// Refs implements arm.Referrer.
func (vm *VM) Refs() []arm.Ref {
	targets := []string{coresKey(vm.ID, vm.Location), vm.Properties.Network.Interfaces[0].ID}
	for _, spec := range vm.disks() {
		targets = append(targets, spec.Managed.ID)
	}
	if set := vm.Properties.ScaleSet; set != nil {
		targets = append(targets, set.ID)
	}
	refs := vm.Identity.refs(vm.ID)
	for _, to := range targets {
		refs = append(refs, arm.Ref{From: vm.ID, To: to})
	}
	return refs
}

// View implements arm.Viewer.
func (vm *VM) View(c *arm.Cloud, query url.Values) {
	if arm.Same(query.Get(statusOnly), "true") {
		bare := VM{Envelope: arm.Envelope{ID: vm.ID, Name: vm.Name, Type: vm.Type, Location: vm.Location}, Zones: vm.Zones}
		bare.Properties.VMID, bare.Properties.TimeCreated = vm.Properties.VMID, vm.Properties.TimeCreated
		bare.Properties.InstanceView.Value = viewOf(c, arm.Find[powered](c, vm.ID))
		*vm = bare
		return
	}
	vm.Properties.OS.redact()
	vm.Properties.InstanceView.Value = expandedView(c, vm.ID, query)
}

func (vm *VM) power() *machine { return vm.machine }

func (vm *VM) hardware(c *arm.Cloud) hardware {
	p := vm.Properties
	uid := func(spec diskSpec) string { return arm.Find[*Disk](c, spec.Managed.ID).UID }
	h := hardware{
		vmID: p.VMID, os: p.OS, zone: zoneOf(vm.Zones), faultDomain: vm.faultDomain, identities: &vm.Identity, pricing: p.pricing,
		osDisk: uid(p.Storage.OSDisk), dataDisks: map[int]string{},
		port: arm.Find[*network.NIC](c, p.Network.Interfaces[0].ID).Ports()[0],
	}
	for _, spec := range p.Storage.DataDisks {
		h.dataDisks[*spec.LUN] = uid(spec)
	}
	return h
}

// disks returns the OS disk, then the data disks.
func (vm *VM) disks() []*diskSpec {
	storage := &vm.Properties.Storage
	disks := []*diskSpec{&storage.OSDisk}
	for i := range storage.DataDisks {
		disks = append(disks, &storage.DataDisks[i])
	}
	return disks
}
