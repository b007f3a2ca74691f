package compute

import (
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/arm"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/network"
)

const instanceType = scaleSetType + "/virtualMachines"

// Instance is a machine of a Uniform scale set. Its NIC and disks are no resources, and go with it.
type Instance struct {
	arm.Envelope
	InstanceID string `json:"instanceId"`
	SKU        struct {
		Name string `json:"name"`
		Tier string `json:"tier"`
	} `json:"sku"`
	Zones      []string `json:"zones,omitempty"`
	Properties struct {
		arm.Provisioned
		VMID     string `json:"vmId"`
		Hardware struct {
			Size string `json:"vmSize"`
		} `json:"hardwareProfile"`
		OS           osProfile                 `json:"osProfile"`
		Storage      storageProfile            `json:"storageProfile"`
		Network      networkProfile            `json:"networkProfileConfiguration"`
		NICs         arm.Output[instanceNICs]  `json:"networkProfile,omitzero"`
		TimeCreated  time.Time                 `json:"timeCreated"`
		LatestModel  arm.Output[bool]          `json:"latestModelApplied"`
		InstanceView arm.Output[*instanceView] `json:"instanceView,omitzero"`
	} `json:"properties"`

	set     *ScaleSet
	number  int
	model   model
	address netip.Addr
	machine *machine
	// spare instances do not count towards the capacity: they are overprovisioned, or on their way out.
	spare bool
}

type instanceNICs struct {
	Interfaces []arm.Link `json:"networkInterfaces"`
}

// Instances returns the type.
func Instances() *arm.Type {
	return &arm.Type{
		Name:         instanceType,
		Version:      version,
		OtherVersion: cloudProviderVersion,
		New:          func() arm.Resource { return &Instance{} },
		Protocol:     protocol,
		Update:       arm.Seconds(10, 10),
		Delete:       arm.Seconds(24, 10),
		Enter:        refusePatch,
		Actions:      machineActions,
		List:         listInstances,
		Missing: func(id arm.ID) *arm.Error {
			if _, err := strconv.Atoi(id.Name); err != nil {
				return arm.AsError(invalidParameter("instanceId", "The instance ID of a scale set VM must be a number."))
			}
			return arm.NotFound(id.Path)
		},
		Limits: map[string]arm.Limit{
			http.MethodPatch:  {Policy: "UpdateVMScaleSetVM", Resource: 12, Subscription: 1500},
			http.MethodPost:   {Policy: "UpdateVMScaleSetVM", Resource: 12, Subscription: 1500},
			http.MethodDelete: {Policy: "DeleteVMScaleSetVM", Resource: 12, Subscription: 1500},
			http.MethodGet:    {Policy: "GetVMScaleSetVM", Resource: 36, Subscription: 6000},
			"LIST":            {Policy: "HighCostGetVMScaleSet", Subscription: 1080},
		},
	}
}

func listInstances(c *arm.Cloud, req *arm.Request, setID string) ([]arm.Resource, error) {
	switch set := arm.Find[*ScaleSet](c, setID); {
	case set == nil:
		return nil, arm.NotFound(setID)
	case set.Properties.Mode == flexible && req.Query.Has("$expand"):
		return nil, arm.Invalid("BadRequest", "A scale set in Flexible orchestration mode cannot list its VMs with their instance views.")
	case set.Properties.Mode == flexible || req.Query.Has("$filter"):
		return nil, arm.NotSimulated("filtering instances, or listing the VMs of a Flexible scale set through the set")
	}
	return c.Members(setID, instanceType), nil
}

// computerName is the prefix, then the instance ID in base 36 and six places.
func computerName(prefix string, number int) string {
	return fmt.Sprintf("%s%06s", prefix, strings.ToUpper(strconv.FormatInt(int64(number), 36)))
}

func (s *ScaleSet) newInstance(c *arm.Cloud, address netip.Addr, spare bool) *Instance {
	i := &Instance{set: s, number: s.fleet.nextID, model: s.model, address: address, spare: spare, Zones: s.nextZone(c)}
	s.fleet.nextID++
	i.InstanceID = strconv.Itoa(i.number)
	i.Envelope = arm.Envelope{
		ID: s.ID + "/virtualMachines/" + i.InstanceID, Name: s.Name + "_" + i.InstanceID,
		Location: s.Location, Tags: maps.Clone(s.Tags), UID: uuid.NewString(),
	}
	i.machine = &machine{provider: s.provider, size: s.model.size, image: s.model.image, state: starting}
	i.SKU.Name, i.SKU.Tier = s.SKU.Name, s.SKU.Tier
	p := &i.Properties
	p.VMID, p.TimeCreated, p.Hardware.Size = i.UID, time.Now().UTC(), s.SKU.Name
	p.OS, p.Storage, p.Network = s.model.profile.OS, s.model.profile.Storage, s.model.profile.Network
	p.OS.ComputerName, p.OS.ComputerNamePrefix = computerName(p.OS.ComputerNamePrefix, i.number), ""
	return i
}

// create returns the work that boots a new instance. An overprovisioned one runs for a while, then goes.
func (i *Instance) create(c *arm.Cloud) func() (any, error) {
	overprovisioned := i.spare
	return func() (any, error) {
		err := boot(c, i)
		if overprovisioned {
			retire(c, []*Instance{i})
		}
		return nil, err
	}
}

// Dismiss implements arm.Dismisser: deleting an instance lowers the capacity.
func (i *Instance) Dismiss(c *arm.Cloud) {
	if !i.spare {
		i.spare, i.set.SKU.Capacity = true, new(*i.set.SKU.Capacity-1)
		c.Changed(i.set)
	}
}

// Destroy implements arm.Destroyer.
func (i *Instance) Destroy(c *arm.Cloud) {
	i.machine.stop(c, deallocated)
	i.machine.provider.erase(i.UID)
}

// Ports implements network.PortOwner.
func (i *Instance) Ports() []network.Port {
	port := i.model.port(i.ID)
	port.Address = i.address
	return []network.Port{port}
}

// Refs implements arm.Referrer.
func (i *Instance) Refs() []arm.Ref {
	return append(i.Ports()[0].Refs(), arm.Ref{From: i.ID, To: coresKey(i.ID, i.Location)})
}

// View implements arm.Viewer.
func (i *Instance) View(c *arm.Cloud, query url.Values) {
	stored := arm.Find[*Instance](c, i.ID)
	if failedToAllocate(c, stored) {
		i.Properties.ProvisioningState.Value = arm.Failed
	}
	i.Properties.OS.redact()
	i.Properties.NICs.Value.Interfaces = []arm.Link{{ID: arm.ParseID(stored.Ports()[0].ID).Parent}}
	i.Properties.LatestModel.Value = stored.model.matches(stored.set.model)
	i.Properties.InstanceView.Value = expandedView(c, i.ID, query)
}

func (i *Instance) power() *machine { return i.machine }

func (i *Instance) hardware(*arm.Cloud) hardware {
	h := hardware{
		vmID: i.Properties.VMID, os: i.Properties.OS, zone: zoneOf(i.Zones), faultDomain: i.number % i.set.Properties.FaultDomains,
		osDisk: i.UID + "/os", dataDisks: map[int]string{}, port: i.Ports()[0], identities: &i.set.Identity,
		pricing: i.model.profile.pricing,
	}
	for _, spec := range i.Properties.Storage.DataDisks {
		h.dataDisks[*spec.LUN] = fmt.Sprint(i.UID, "/lun", *spec.LUN)
	}
	return h
}
