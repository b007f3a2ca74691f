package compute

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/arm"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/fabric"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/network"
)

// vmProfile is what a Uniform scale set makes its instances from.
type vmProfile struct {
	OS          osProfile           `json:"osProfile"`
	Storage     storageProfile      `json:"storageProfile"`
	Network     networkProfile      `json:"networkProfile"`
	Diagnostics *diagnosticsProfile `json:"diagnosticsProfile,omitempty"`
	pricing
}

type networkProfile struct {
	Interfaces []nicTemplate `json:"networkInterfaceConfigurations"`
}

type nicTemplate struct {
	Name       string `json:"name"`
	Properties struct {
		Primary               bool      `json:"primary"`
		AcceleratedNetworking bool      `json:"enableAcceleratedNetworking"`
		IPForwarding          bool      `json:"enableIPForwarding"`
		SecurityGroup         *arm.Link `json:"networkSecurityGroup,omitempty"`
		IPConfigurations      []struct {
			Name       string `json:"name"`
			Properties struct {
				Primary bool       `json:"primary"`
				Version string     `json:"privateIPAddressVersion"`
				Subnet  arm.Link   `json:"subnet"`
				Pools   []arm.Link `json:"loadBalancerBackendAddressPools,omitempty"`
			} `json:"properties"`
		} `json:"ipConfigurations"`
	} `json:"properties"`
}

// model is an admitted profile and size. It never changes, so instances can keep the one that they were made from.
type model struct {
	profile *vmProfile
	size    size
	image   fabric.Image
}

func (s *ScaleSet) admitModel(c *arm.Cloud, old *ScaleSet) error {
	var oldOS *osProfile
	if old != nil {
		oldOS = &old.Properties.Profile.OS
		s.Properties.Profile = old.Properties.Profile.updatedBy(s.Properties.Profile)
		arm.Default(&s.Plan, old.Plan)
	}
	p := s.Properties.Profile
	size, sizeErr := findSize(s.SKU.Name, s.Location, s.Zones)
	image, imageErr := p.Storage.Image.admit(s.Plan, size, s.provider.imagesAt(s.ID, s.Location))
	s.model = model{p, size, image}
	if p.OS.ComputerNamePrefix == "" {
		return invalidParameter("computerNamePrefix", "Required parameter 'computerNamePrefix' is missing (null).")
	}
	if err := cmp.Or(sizeErr, imageErr, p.OS.admit(oldOS, computerName(p.OS.ComputerNamePrefix, 0)), p.Storage.admit(size, s.Location),
		p.admitPricing(size), s.provider.checkTerms(s.ID, s.Plan), p.Network.admit(c, &s.Envelope, size)); err != nil {
		return err
	}
	if slices.ContainsFunc(append([]diskSpec{p.Storage.OSDisk}, p.Storage.DataDisks...), func(d diskSpec) bool {
		return d.CreateOption == attach || d.Name != "" || d.DeleteOption != "" || d.Managed.ID != ""
	}) {
		return invalidParameter("storageProfile", "The disks of a Uniform scale set cannot be attached, named or given a deleteOption.")
	}
	if old == nil {
		return nil
	}
	was := old.Properties.Profile
	return cmp.Or(
		unchanged("osProfile.computerNamePrefix", was.OS.ComputerNamePrefix, p.OS.ComputerNamePrefix),
		unchanged("osProfile.adminUsername", was.OS.AdminUsername, p.OS.AdminUsername),
		unchanged("osDisk.managedDisk.storageAccountType", was.Storage.OSDisk.Managed, p.Storage.OSDisk.Managed),
		// An image of a gallery has no publisher, so this also refuses a change of kind.
		unchanged("imageReference.publisher", was.Storage.Image.Publisher, p.Storage.Image.Publisher),
		unchanged("plan", old.Plan, s.Plan),
		p.keepsPricing(was.pricing),
	)
}

func (n *networkProfile) admit(c *arm.Cloud, owner *arm.Envelope, s size) error {
	nics := n.Interfaces
	if len(nics) != 1 || len(nics[0].Properties.IPConfigurations) != 1 {
		return arm.NotSimulated("a scale set without exactly one network interface of one IP configuration")
	}
	nic := &nics[0].Properties
	if nics[0].Name == "" || nic.IPConfigurations[0].Name == "" || !nic.Primary {
		return invalidParameter("networkInterfaceConfigurations", "The network interface must be primary, and it and its IP configuration named.")
	}
	config := &nic.IPConfigurations[0].Properties
	_, err := network.Attach(c, owner, &config.Subnet, nic.SecurityGroup, config.Pools)
	return cmp.Or(err, arm.Enum("privateIPAddressVersion", &config.Version, "IPv4"), s.checkAcceleration(nic.AcceleratedNetworking))
}

// updatedBy returns the profile after a PUT. One that sends no profile, or only its network, keeps the rest.
func (p *vmProfile) updatedBy(sent *vmProfile) *vmProfile {
	switch {
	case sent == nil:
		return p.clone()
	case reflect.DeepEqual(*sent, vmProfile{Network: sent.Network}):
		return p.withNetwork(sent.Network)
	}
	return sent
}

func (p *vmProfile) withNetwork(network networkProfile) *vmProfile {
	out := p.clone()
	out.Network = network
	return out
}

func (p *vmProfile) clone() *vmProfile {
	var out vmProfile
	_ = json.Unmarshal(arm.JSON(p), &out) // It reads what it has just written.
	return &out
}

// port returns the model's port, without an address, as a part of the owner.
func (m model) port(ownerID string) network.Port {
	nic := m.profile.Network.Interfaces[0]
	config := nic.Properties.IPConfigurations[0]
	return network.Port{
		ID:     ownerID + "/networkInterfaces/" + nic.Name + "/ipConfigurations/" + config.Name,
		Subnet: config.Properties.Subnet.ID, Pools: config.Properties.Pools, SecurityGroup: nic.Properties.SecurityGroup,
	}
}

// matches compares as latestModelApplied does, which is not known to notice custom data.
func (m model) matches(other model) bool {
	a, b := *m.profile, *other.profile
	a.OS.redact()
	b.OS.redact()
	return m.size == other.size && unchanged("", a, b) == nil
}
