package network

import (
	"cmp"
	"net/url"
	"slices"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/arm"
)

// NATRule gives a frontend's port to the one IP configuration that refers to it. It carries no connections.
type NATRule struct {
	arm.Envelope
	Properties struct {
		arm.Provisioned
		Frontend     arm.Link             `json:"frontendIPConfiguration"`
		Protocol     string               `json:"protocol"`
		FrontendPort int                  `json:"frontendPort"`
		BackendPort  int                  `json:"backendPort"`
		IdleTimeout  int                  `json:"idleTimeoutInMinutes"`
		FloatingIP   bool                 `json:"enableFloatingIP"`
		TCPReset     bool                 `json:"enableTcpReset"`
		Backend      arm.Output[arm.Link] `json:"backendIPConfiguration,omitzero"`
	} `json:"properties"`
}

func (r *NATRule) admit(lb *LoadBalancer, earlier []NATRule) error {
	p := &r.Properties
	if err := cmp.Or(
		own(r.ID, lb.Properties.Frontends, &p.Frontend),
		arm.OneOf("protocol", &p.Protocol, "Tcp", "Udp"),
		checkPort(r.ID, p.FrontendPort), checkPort(r.ID, p.BackendPort),
		admitIdleTimeout(&p.IdleTimeout, 30),
	); err != nil {
		return err
	}
	taken := func(frontend arm.Link, protocol string, port int) bool {
		return frontend == p.Frontend && protocol == p.Protocol && port == p.FrontendPort
	}
	if slices.ContainsFunc(earlier, func(other NATRule) bool {
		return taken(other.Properties.Frontend, other.Properties.Protocol, other.Properties.FrontendPort)
	}) || slices.ContainsFunc(lb.Properties.Rules, func(other BalancingRule) bool {
		return taken(other.Properties.Frontend, other.Properties.Protocol, other.Properties.FrontendPort)
	}) {
		return arm.Invalid("RulesUseSameFrontendPortAndProtocol", "Rule %s uses the frontend, protocol and port of another rule.", r.Name)
	}
	return nil
}

// View implements arm.Viewer.
func (r *NATRule) View(c *arm.Cloud, _ url.Values) {
	for _, ref := range c.Referrers(r.ID) {
		r.Properties.Backend.Value.ID = ref.From
	}
}

// joinNATRules checks the rules that an IP configuration of a NIC refers to.
func (config *IPConfiguration) joinNATRules(c *arm.Cloud, nic *NIC) error {
	p := &config.Properties
	for i := range p.NATRules {
		rule := &p.NATRules[i]
		if err := check[*NATRule](c, &nic.Envelope, rule); err != nil {
			return err
		}
		if refs := c.Referrers(rule.ID); len(refs) > 0 && !arm.Same(refs[0].From, config.ID) {
			return arm.Invalid("InboundNatRuleInUse", "Inbound NAT rule %s is in use by %s.", rule.ID, refs[0].From)
		}
		if !slices.ContainsFunc(p.Pools, func(pool arm.Link) bool { return balancerOf(c, pool.ID) == balancerOf(c, rule.ID) }) {
			return arm.NotSimulated("an inbound NAT rule of a load balancer in whose pools the IP configuration is not")
		}
	}
	return nil
}
