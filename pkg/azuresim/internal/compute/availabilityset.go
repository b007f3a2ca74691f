package compute

import (
	"net/url"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/arm"
)

// AvailabilitySet spreads the VMs that refer to it over fault domains.
type AvailabilitySet struct {
	arm.Envelope
	SKU struct {
		Name string `json:"name"`
	} `json:"sku"`
	Properties struct {
		FaultDomains  int                    `json:"platformFaultDomainCount"`
		UpdateDomains int                    `json:"platformUpdateDomainCount"`
		Members       arm.Output[[]arm.Link] `json:"virtualMachines,omitzero"`
	} `json:"properties"`
}

// AvailabilitySets returns the type.
func AvailabilitySets() *arm.Type {
	return &arm.Type{
		Name:         "Microsoft.Compute/availabilitySets",
		Version:      version,
		OtherVersion: cloudProviderVersion,
		New:          func() arm.Resource { return &AvailabilitySet{} },
		Names:        diskNames,
		CreateIs200:  true,
		InUse:        inUse,
	}
}

// Admit implements arm.Admitter.
func (s *AvailabilitySet) Admit(c *arm.Cloud) error {
	const mostUpdateDomains = 20
	p, most := &s.Properties, arm.RegionOf(s.Location).FaultDomains
	arm.Default(&p.UpdateDomains, 5)
	switch old := arm.Find[*AvailabilitySet](c, s.ID); {
	case s.SKU.Name != "Aligned":
		return arm.NotSimulated("an availability set whose SKU is not Aligned")
	case p.FaultDomains < 1 || p.FaultDomains > most:
		return invalidParameter("platformFaultDomainCount", "The specified fault domain count %d must fall in the range 1 to %d.", p.FaultDomains, most)
	case p.UpdateDomains < 1 || p.UpdateDomains > mostUpdateDomains:
		return invalidParameter("platformUpdateDomainCount", "The specified update domain count %d must fall in the range 1 to %d.", p.UpdateDomains, mostUpdateDomains)
	case old == nil:
		return nil
	case old.Properties.FaultDomains != p.FaultDomains:
		return arm.Immutable("platformFaultDomainCount")
	default:
		return unchanged("platformUpdateDomainCount", old.Properties.UpdateDomains, p.UpdateDomains)
	}
}

// View implements arm.Viewer.
func (s *AvailabilitySet) View(c *arm.Cloud, _ url.Values) {
	members := &s.Properties.Members.Value
	*members = []arm.Link{}
	for _, ref := range c.Referrers(s.ID) {
		*members = append(*members, arm.Link{ID: ref.From})
	}
}

// admitAvailabilitySet places a new VM in its availability set.
func (vm *VM) admitAvailabilitySet(c *arm.Cloud) error {
	p := &vm.Properties
	if p.AvailabilitySet == nil {
		return nil
	}
	set := arm.Find[*AvailabilitySet](c, p.AvailabilitySet.ID)
	switch {
	case set == nil:
		return arm.NotFound(p.AvailabilitySet.ID)
	case set.Location != vm.Location || !arm.Within(vm.ID, arm.ParseID(set.ID).Parent):
		return arm.Invalid("BadRequest", "A VM must be in the region and resource group of its availability set.")
	case len(vm.Zones) > 0 || p.ScaleSet != nil || vm.ExtendedLocation != nil || vm.reservation != "":
		return arm.Invalid("BadRequest", "A VM in an availability set cannot have a zone, a scale set, an edge zone or a capacity reservation.")
	case p.Priority == spot:
		return notAllowed("A Spot VM cannot be in an availability set.")
	}
	p.AvailabilitySet.ID = set.ID
	vm.faultDomain = len(c.Referrers(set.ID)) % set.Properties.FaultDomains
	return nil
}
