package mysql

import (
	"net/netip"
	"net/url"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/arm"
)

const (
	ruleType = serverType + "/firewallRules"
	maxRules = 500
)

// Rule is a firewall rule. Nothing in it shows a running operation, so reads
// give what the last finished one left.
type Rule struct {
	arm.Envelope
	Properties addresses `json:"properties"`

	server *life
	// applied is zero until the rule has been created.
	applied addresses
}

type addresses struct {
	Start string `json:"startIpAddress"`
	End   string `json:"endIpAddress"`
}

// FirewallRules returns the type.
func FirewallRules() *arm.Type {
	return childType(ruleType, `^[a-zA-Z0-9]([\w-]{0,78}\w)?$`, arm.Seconds(45, 60), func() arm.Resource { return &Rule{} }, unborn)
}

func unborn(r arm.Resource) bool { return r.(*Rule).applied == addresses{} }

// Admit implements arm.Admitter.
func (r *Rule) Admit(c *arm.Cloud) error {
	server, old := arm.Find[*Server](c, arm.ParseID(r.ID).Parent), arm.Find[*Rule](c, r.ID)
	r.server = server.life
	start, _ := netip.ParseAddr(r.Properties.Start)
	end, _ := netip.ParseAddr(r.Properties.End)
	switch {
	case len(r.Tags) > 0:
		return arm.Invalid("InvalidRequestContent", "A firewall rule has no tags.")
	case !start.Is4() || !end.Is4():
		return arm.Invalid("InvalidParameterValue", "A firewall rule needs two IPv4 addresses.")
	case end.Less(start):
		return arm.Invalid("InvalidParameterValue", "The start address %s lies after the end address %s.", start, end)
	case old != nil:
		r.applied = old.applied
	case len(c.Members(server.ID, ruleType)) >= maxRules:
		return arm.Invalid("FirewallRuleLimitExceeded", "A server has at most %d firewall rules.", maxRules)
	}
	return nil
}

// Provision implements arm.Provisioner.
func (r *Rule) Provision(c *arm.Cloud) error {
	err := r.server.mishap()
	switch {
	case err == nil:
		r.applied = r.Properties
	case unborn(r):
		c.Remove(r.ID)
	}
	return err
}

// Deleting implements arm.Deleter.
func (r *Rule) Deleting(*arm.Cloud) error { return r.server.mishap() }

// View implements arm.Viewer.
func (r *Rule) View(c *arm.Cloud, _ url.Values) {
	r.Properties = arm.Find[*Rule](c, r.ID).applied
}
