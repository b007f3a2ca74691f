package model

import (
	"crypto/sha256"
	"fmt"
	"net/netip"
	"regexp"
	"strings"

	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
)

const (
	firewallRules = "firewallRules"
	serverField   = "spec.server"
	// Two names of this length, an address and two separators fit Azure's 80 characters.
	maxRulePart = 31
)

var ruleName = nameRule{regexp.MustCompile(`^[a-z0-9-]{1,80}$`), "Azure names the rule after it, so use up to 80 letters, digits and hyphens, and no periods"}

// FirewallRule is a firewall rule in Azure.
type FirewallRule struct {
	ID         ID
	Start, End netip.Addr
}

// Range returns the addresses as people read them.
func (o FirewallRule) Range() string {
	if o.Start == o.End {
		return o.Start.String()
	}
	return o.Start.String() + "-" + o.End.String()
}

// AdmitsAzure reports whether this is the range by which Azure means all of its customers.
func (o FirewallRule) AdmitsAzure() bool { return o.Start.IsUnspecified() && o.End.IsUnspecified() }

// NewFirewall reads a MySQLFirewallRule. It returns the object's one rule, unless
// it names a cluster. Its error is an *InvalidError.
func NewFirewall(settings Settings, obj *azurev1.MySQLFirewallRule) (Placement, []FirewallRule, error) {
	var p validator
	spec := obj.Spec
	at := p.onServer(p.account(settings, obj, spec.Account), spec.ResourceGroup, spec.Server)
	name := p.name(namePath, obj.Name, ruleName)
	if spec.ClusterName != "" {
		return at, nil, p.err()
	}
	// The API server checks these too, but not in objects that are older than its schema.
	start, _ := netip.ParseAddr(string(spec.StartIPAddress))
	end, _ := netip.ParseAddr(string(spec.EndIPAddress))
	if !start.Is4() || !end.Is4() || end.Less(start) {
		p.add(specPath.Child("startIpAddress"), "%q to %q is not a range: write two IPv4 addresses, the lower first", spec.StartIPAddress, spec.EndIPAddress)
	}
	return at, []FirewallRule{{at.Server().Child(firewallRules, name), start, end}}, p.err()
}

// onServer completes the placement of a database or a firewall rule.
func (p *validator) onServer(at Placement, group, server string) Placement {
	at.ResourceGroup = p.name(specPath.Child("resourceGroup"), strings.TrimSpace(group), groupName)
	at.Fixed = map[string]string{serverField: p.name(specPath.Child("server"), ObjectName(server), serverName)}
	return at
}

// Server returns the server of a database's or a firewall rule's placement.
func (p Placement) Server() ID { return p.ID(MySQLServers, p.Fixed[serverField]) }

// ClusterFirewallRules returns the rules by which an object admits a cluster's addresses. An
// object's name has no underscore, so theirs are never those of a fixed rule.
func ClusterFirewallRules(server ID, object, cluster string, addresses []netip.Addr) []FirewallRule {
	openings := make([]FirewallRule, len(addresses))
	for i, address := range addresses {
		name := rulePart(object) + "_" + rulePart(cluster) + "_" + strings.ReplaceAll(address.String(), ".", "-")
		openings[i] = FirewallRule{server.Child(firewallRules, name), address, address}
	}
	return openings
}

// AdmitsCluster reports whether the ID is that of one of the named cluster's ClusterFirewallRules.
func (id ID) AdmitsCluster(cluster string) bool {
	return strings.Contains(id.Name(), "_"+rulePart(cluster)+"_")
}

// IsRuleOf reports whether the ID is that of one of the server's firewall rules.
func (id ID) IsRuleOf(server ID) bool { return id.In(firewallRules) && id.Parent().Equal(server) }

func rulePart(name string) string {
	if len(name) <= maxRulePart {
		return name
	}
	return fmt.Sprintf("%s-%.4x", name[:maxRulePart-9], sha256.Sum256([]byte(name)))
}
