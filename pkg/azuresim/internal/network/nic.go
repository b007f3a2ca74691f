package network

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/arm"
)

const interfaceType = "Microsoft.Network/networkInterfaces"

// NIC is a network interface.
type NIC struct {
	arm.Envelope
	Properties struct {
		arm.Provisioned
		tracked
		interfaceSettings
		IPConfigurations []IPConfiguration `json:"ipConfigurations"`
		DNS              struct {
			Servers dnsServers             `json:"dnsServers"`
			Applied arm.Output[dnsServers] `json:"appliedDnsServers,omitzero"`
		} `json:"dnsSettings"`
		VirtualMachine  arm.Output[arm.Link] `json:"virtualMachine,omitzero"`
		PrivateEndpoint arm.Output[arm.Link] `json:"privateEndpoint,omitzero"`
	} `json:"properties"`
}

// IPConfiguration is an address of a NIC.
type IPConfiguration struct {
	arm.Envelope
	Properties struct {
		arm.Provisioned
		privateAddress
		membership
		NATRules []arm.Link `json:"loadBalancerInboundNatRules,omitempty"`
	} `json:"properties"`
}

// Interfaces returns the type.
func Interfaces() *arm.Type {
	return &arm.Type{
		Name:         interfaceType,
		Version:      version,
		OtherVersion: cloudProviderVersion,
		New:          func() arm.Resource { return &NIC{} },
		Names:        names,
		EdgeZones:    true,
		Protocol:     protocol,
		Create:       arm.Seconds(2, 1),
		Update:       arm.Seconds(3, 1),
		Delete:       arm.Seconds(6, 10),
		InUse:        nicInUse,
		Inline: []arm.Inline{{
			Segment: "ipConfigurations",
			Items:   arm.ItemsOf(func(n *NIC) *[]IPConfiguration { return &n.Properties.IPConfigurations }),
			Names:   names,
		}},
	}
}

func nicInUse(id, by string) *arm.Error {
	code := "NicInUse"
	if arm.Same(arm.ParseID(by).Type, endpointType) {
		code = "NicInUseWithPrivateEndpoint"
	}
	return arm.Refuses(http.StatusBadRequest, code)(id, by)
}

// Admit implements arm.Admitter.
func (n *NIC) Admit(c *arm.Cloud) error {
	if endpoint := endpointOf(c, n.ID); endpoint != nil {
		return arm.Invalid("CannotModifyNicAttachedToPrivateEndpoint", "Network interface %s belongs to private endpoint %s, and cannot be modified.", n.ID, endpoint.ID)
	}
	p := &n.Properties
	p.ResourceGUID = n.UID
	err := checkConfigurationCount(n.Name, len(p.IPConfigurations))
	var claims []claim
	for i := range p.IPConfigurations {
		config := &p.IPConfigurations[i].Properties
		config.Primary = config.Primary || len(p.IPConfigurations) == 1
		err = cmp.Or(err, config.resolve(c, &n.Envelope), p.IPConfigurations[i].joinNATRules(c, n))
		claims = append(claims, claim{&config.privateAddress, p.IPConfigurations[i].ID, config.Subnet.ID})
	}
	if err := cmp.Or(err, p.DNS.Servers.admit(), check[*SecurityGroup](c, &n.Envelope, p.SecurityGroup)); err != nil {
		return err
	}
	if err := assign(c, claims); err != nil {
		return err
	}
	return cmp.Or(checkInterface(c, n.Ports(), nicCodes), checkRoomInPools(c, n.Ports(), 1), n.checkChange(c))
}

func (n *NIC) checkChange(c *arm.Cloud) error {
	old := arm.Find[*NIC](c, n.ID)
	if old == nil {
		return nil
	}
	was, ports := old.Ports()[0], n.Ports()
	if !slices.ContainsFunc(ports, func(p Port) bool { return arm.Same(p.ID, was.ID) }) {
		return arm.Invalid("IpConfigDeleteNotSupported", "IP configuration %s is the primary one, and cannot be deleted or renamed.", was.ID)
	}
	if is := ports[0]; len(c.Referrers(n.ID)) > 0 && (was.ID != is.ID || was.Subnet != is.Subnet || was.Address != is.Address) {
		return arm.NotSimulated("changing the primary address of an attached NIC")
	}
	return nil
}

// Ports implements PortOwner.
func (n *NIC) Ports() []Port {
	ports := make([]Port, len(n.Properties.IPConfigurations))
	for i, config := range n.Properties.IPConfigurations {
		p := config.Properties
		ports[i] = Port{
			ID: config.ID, Subnet: p.Subnet.ID, Address: p.parsed(), Pools: p.Pools,
			SecurityGroup: n.Properties.SecurityGroup, primary: p.Primary, dns: n.Properties.DNS.Servers,
		}
	}
	return primaryFirst(ports, func(p Port) bool { return p.primary })
}

// Refs implements arm.Referrer.
func (n *NIC) Refs() []arm.Ref {
	refs := PortRefs(n.Ports())
	for _, config := range n.Properties.IPConfigurations {
		for _, rule := range config.Properties.NATRules {
			refs = append(refs, arm.Ref{From: config.ID, To: rule.ID})
		}
	}
	return refs
}

// View implements arm.Viewer.
func (n *NIC) View(c *arm.Cloud, _ url.Values) {
	p := &n.Properties
	p.DNS.Applied.Value = dnsServers{}
	if p.PrivateEndpoint.Value.ID = n.ManagedBy; n.ManagedBy != "" {
		return
	}
	for _, ref := range c.Referrers(n.ID) {
		p.VirtualMachine.Value.ID, p.DNS.Applied.Value = ref.From, p.DNS.Servers
	}
}
