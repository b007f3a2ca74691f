package network

import (
	"net/http"
	"net/url"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/arm"
)

// NIC is a network interface.
type NIC struct {
	arm.Envelope
	Properties struct {
		arm.Provisioned
		tracked
		IPConfigurations      []IPConfiguration    `json:"ipConfigurations"`
		SecurityGroup         *arm.Link            `json:"networkSecurityGroup,omitempty"`
		AcceleratedNetworking bool                 `json:"enableAcceleratedNetworking"`
		IPForwarding          bool                 `json:"enableIPForwarding"`
		VirtualMachine        arm.Output[arm.Link] `json:"virtualMachine,omitzero"`
	} `json:"properties"`
}

// IPConfiguration is the address of a NIC.
type IPConfiguration struct {
	arm.Envelope
	Properties struct {
		arm.Provisioned
		privateAddress
		Primary bool       `json:"primary"`
		Subnet  arm.Link   `json:"subnet"`
		Pools   []arm.Link `json:"loadBalancerBackendAddressPools,omitempty"`
	} `json:"properties"`
}

// Interfaces returns the type.
func Interfaces() *arm.Type {
	return &arm.Type{
		Name:         "Microsoft.Network/networkInterfaces",
		Version:      version,
		OtherVersion: cloudProviderVersion,
		New:          func() arm.Resource { return &NIC{} },
		Names:        names,
		Protocol:     protocol,
		Create:       arm.Seconds(2, 1),
		Update:       arm.Seconds(3, 1),
		Delete:       arm.Seconds(6, 10),
		InUse:        arm.Refuses(http.StatusBadRequest, "NicInUse"),
		Inline: []arm.Inline{{
			Segment: "ipConfigurations",
			Items:   arm.ItemsOf(func(n *NIC) *[]IPConfiguration { return &n.Properties.IPConfigurations }),
			Names:   names,
		}},
	}
}

// Admit implements arm.Admitter.
func (n *NIC) Admit(c *arm.Cloud) error {
	n.Properties.ResourceGUID = n.UID
	if count := len(n.Properties.IPConfigurations); count != 1 {
		return arm.NotSimulated("a NIC with %d IP configurations", count)
	}
	config := &n.Properties.IPConfigurations[0]
	p := &config.Properties
	p.Primary = true
	subnet, err := Attach(c, &n.Envelope, &p.Subnet, n.Properties.SecurityGroup, p.Pools)
	if err != nil {
		return err
	}
	if err := p.assign(c, config.ID, subnet, nil); err != nil {
		return err
	}
	if old := arm.Find[*NIC](c, n.ID); old != nil && len(c.Referrers(n.ID)) > 0 {
		if was, is := old.Ports()[0], n.Ports()[0]; was.ID != is.ID || was.Subnet != is.Subnet || was.Address != is.Address {
			return arm.NotSimulated("changing the address of an attached NIC")
		}
	}
	return nil
}

// Ports implements PortOwner. A NIC has exactly one.
func (n *NIC) Ports() []Port {
	config := n.Properties.IPConfigurations[0]
	p := config.Properties
	return []Port{{ID: config.ID, Subnet: p.Subnet.ID, Address: p.parsed(), SecurityGroup: n.Properties.SecurityGroup, Pools: p.Pools}}
}

// Refs implements arm.Referrer.
func (n *NIC) Refs() []arm.Ref { return n.Ports()[0].Refs() }

// View implements arm.Viewer.
func (n *NIC) View(c *arm.Cloud, _ url.Values) {
	for _, ref := range c.Referrers(n.ID) {
		n.Properties.VirtualMachine.Value.ID = ref.From
	}
}
