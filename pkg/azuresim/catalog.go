package azuresim

import (
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/deploy"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/identity"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/mysql"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/network"
)

// register lists all that the simulator models, beside resource groups.
func (s *Simulator) register() {
	s.cloud.Register(network.Throttled(
		network.VirtualNetworks(),
		network.SecurityGroups(),
		network.RouteTables(),
		network.PublicIPAddresses(s.wiring),
		network.NATGateways(),
		network.LoadBalancers(s.wiring),
		network.Interfaces(),
		network.PrivateLinkServices(),
		network.PrivateEndpoints(),
		network.ApplicationSecurityGroups(),
		network.Firewalls(),
		network.BastionHosts(),
	)...)
	s.cloud.Register(
		deploy.Deployments(),
		identity.UserAssignedIdentities(),
		identity.RoleAssignments(s.roles, s.tenant.Has),
		network.PrivateZones(),
		network.ARecords(),
		network.ZoneLinks(),
		mysql.Servers(),
		mysql.Databases(),
		mysql.FirewallRules(),
		mysql.Configurations(),
	)
	s.cloud.Handle(s.roles.Definitions())
	s.registerCompute()
}

// FailMySQL makes the next n writes to a MySQL server, its databases or its rules be accepted, and
// then fail with the code. It reports whether there is such a server.
func (s *Simulator) FailMySQL(serverID, code string, n int) bool {
	s.cloud.Lock()
	defer s.cloud.Unlock()
	return mysql.Fail(s.cloud, serverID, code, n)
}
