package network

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/arm"
)

// LoadBalancer is a Standard load balancer, public or internal.
type LoadBalancer struct {
	arm.Envelope
	SKU        sku `json:"sku"`
	Properties struct {
		arm.Provisioned
		tracked
		Frontends     []Frontend      `json:"frontendIPConfigurations"`
		Pools         []BackendPool   `json:"backendAddressPools"`
		Probes        []Probe         `json:"probes"`
		Rules         []BalancingRule `json:"loadBalancingRules"`
		OutboundRules []OutboundRule  `json:"outboundRules"`
		NATRules      []NATRule       `json:"inboundNatRules"`
		NATPools      []struct{}      `json:"inboundNatPools"`
	} `json:"properties"`

	wiring *Wiring
}

// LoadBalancers returns the type.
func LoadBalancers(w *Wiring) *arm.Type {
	return &arm.Type{
		Name:         "Microsoft.Network/loadBalancers",
		Version:      version,
		OtherVersion: cloudProviderVersion,
		New:          func() arm.Resource { return &LoadBalancer{wiring: w} },
		Names:        names,
		EdgeZones:    true,
		Protocol:     protocol,
		CreatePace: func(r arm.Resource) arm.Pace {
			if r.(*LoadBalancer).internal() {
				return arm.Seconds(6, 3)
			}
			return arm.Pace{}
		},
		Delete: arm.Seconds(10, 10),
		Inline: []arm.Inline{
			{
				Segment: "frontendIPConfigurations", Names: names, Items: arm.ItemsOf(func(lb *LoadBalancer) *[]Frontend { return &lb.Properties.Frontends }),
				InUse: arm.Refuses(http.StatusBadRequest, "CannotDeleteLoadBalancerWithPrivateLinkService"),
			},
			{Segment: "probes", Names: names, Items: arm.ItemsOf(func(lb *LoadBalancer) *[]Probe { return &lb.Properties.Probes })},
			{Segment: "loadBalancingRules", Names: names, Items: arm.ItemsOf(func(lb *LoadBalancer) *[]BalancingRule { return &lb.Properties.Rules })},
			{Segment: "outboundRules", Names: names, Items: arm.ItemsOf(func(lb *LoadBalancer) *[]OutboundRule { return &lb.Properties.OutboundRules })},
			{
				Segment: "inboundNatRules", Names: names, Items: arm.ItemsOf(func(lb *LoadBalancer) *[]NATRule { return &lb.Properties.NATRules }),
				Write: arm.Seconds(3, 1), Delete: arm.Seconds(10, 10), InUse: arm.Refuses(http.StatusBadRequest, "InboundNatRuleInUse"),
			},
			{
				Segment: "backendAddressPools", Names: names, Items: arm.ItemsOf(func(lb *LoadBalancer) *[]BackendPool { return &lb.Properties.Pools }),
				InUse: arm.Refuses(http.StatusBadRequest, "LoadBalancerBackendAddressPoolInUse"),
			},
		},
	}
}

// Admit implements arm.Admitter.
func (lb *LoadBalancer) Admit(c *arm.Cloud) error {
	p := &lb.Properties
	p.ResourceGUID = lb.UID
	present(&p.Frontends)
	present(&p.Pools)
	present(&p.Probes)
	present(&p.Rules)
	present(&p.OutboundRules)
	present(&p.NATRules)
	present(&p.NATPools)

	if err := cmp.Or(lb.SKU.admitStandard("BasicSkuLoadBalancerCountLimitReached"), lb.admitFrontends(c)); err != nil {
		return err
	}
	var err error
	for i := range p.Probes {
		err = cmp.Or(err, p.Probes[i].admit())
	}
	for i := range p.Rules {
		err = cmp.Or(err, p.Rules[i].admit(lb, p.Rules[:i]))
	}
	for i := range p.NATRules {
		err = cmp.Or(err, p.NATRules[i].admit(lb, p.NATRules[:i]))
	}
	for i := range p.OutboundRules {
		err = cmp.Or(err, p.OutboundRules[i].admit(lb, p.OutboundRules[:i]))
	}
	if err != nil {
		return err
	}
	return lb.checkBackends(c)
}

// Ports implements PortOwner.
func (lb *LoadBalancer) Ports() []Port {
	var ports []Port
	for _, f := range lb.Properties.Frontends {
		if subnet := f.Properties.Subnet; subnet != nil {
			ports = append(ports, Port{ID: f.ID, Subnet: subnet.ID, Address: f.Properties.parsed()})
		}
	}
	return ports
}

// Refs implements arm.Referrer.
func (lb *LoadBalancer) Refs() []arm.Ref {
	var refs []arm.Ref
	for _, f := range lb.Properties.Frontends {
		refs = append(refs, refsTo(f.ID, f.Properties.PublicIP)...)
	}
	return append(refs, PortRefs(lb.Ports())...)
}

// rulesUsing returns back references to a frontend, a pool or a probe.
func rulesUsing(c *arm.Cloud, id string) links {
	var found links
	for _, rule := range balancerOf(c, id).Properties.Rules {
		if p := rule.Properties; slices.ContainsFunc(refsTo("", &p.Frontend, p.Pool, p.Probe), func(ref arm.Ref) bool { return ref.To == id }) {
			found.Value = append(found.Value, arm.Link{ID: rule.ID})
		}
	}
	return found
}

// outboundRulesUsing returns back references to a frontend or a pool.
func outboundRulesUsing(c *arm.Cloud, id string) links {
	var found links
	for _, rule := range balancerOf(c, id).Properties.OutboundRules {
		if rule.Properties.Pool.ID == id || rule.uses(arm.Link{ID: id}) {
			found.Value = append(found.Value, arm.Link{ID: rule.ID})
		}
	}
	return found
}
