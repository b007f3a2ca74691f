// Package database_test keeps MySQL servers and their firewall rules.
package database_test

import (
	"flag"
	"net/http"
	"slices"
	"strings"
	"testing"

	mysql "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/mysql/armmysqlflexibleservers"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/azuresim"
)

func TestMain(m *testing.M) {
	// These tests boot no machine and mostly wait for Azure, so more can run at once than there are cores.
	flag.Parse()
	if err := flag.Set("test.parallel", "12"); err != nil {
		panic(err)
	}
	world.Main(m)
}

const officeRange = "203.0.113.0-203.0.113.255"

// shop is a world with the manual's example, none of it applied yet.
type shop struct {
	*world.World
	group          *azurev1.ResourceGroup
	server         *azurev1.MySQLServer
	office, egress *azurev1.MySQLFirewallRule
	serverID       string
}

func newShop(t *testing.T, options ...func(*world.World)) *shop {
	t.Helper()
	s := &shop{
		World: world.New(t, options...), group: &azurev1.ResourceGroup{}, server: &azurev1.MySQLServer{},
		office: &azurev1.MySQLFirewallRule{}, egress: &azurev1.MySQLFirewallRule{},
	}
	s.ReadExample("database.yaml", s.group, s.server, s.office, s.egress)
	name := "db-" + s.Namespace // A server's name is unique in all of Azure.
	s.server.Name, s.office.Spec.Server, s.egress.Spec.Server = name, name, name
	s.serverID = s.Group(s.group.Name) + "/providers/Microsoft.DBforMySQL/flexibleServers/" + name
	return s
}

// rule returns a new object like office.
func (s *shop) rule(name string) *azurev1.MySQLFirewallRule {
	return &azurev1.MySQLFirewallRule{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: s.office.Spec}
}

// putServer makes the group and the server as someone else.
func (s *shop) putServer() { s.PutServer(s.serverID) }

func (s *shop) putRule(name, start, end string) { s.PutRule(s.serverID, name, start, end) }

// admitted returns the ranges that the server admits, in order.
func (s *shop) admitted() (ranges []string) {
	for _, rule := range world.List[mysql.FirewallRule](s.World, s.serverID+"/firewallRules") {
		start, end := *rule.Properties.StartIPAddress, *rule.Properties.EndIPAddress
		ranges = append(ranges, strings.Join(slices.Compact([]string{start, end}), "-"))
	}
	slices.Sort(ranges)
	return ranges
}

func (s *shop) awaitAdmitted(ranges ...string) {
	s.T.Helper()
	slices.Sort(ranges)
	s.Await(func() error {
		admitted := s.admitted()
		return world.Unless(slices.Equal(admitted, ranges), "the server admits %v, not %v", admitted, ranges)
	})
}

// sent returns the paths of the operator's requests with the method that hold text.
func (s *shop) sent(method, text string) (paths []string) {
	for _, r := range s.Requests() {
		if r.Method == method && strings.Contains(r.Path, text) {
			paths = append(paths, r.Path)
		}
	}
	return paths
}

// failDeletes fails the next requests to delete a rule. Tests share the simulator, so no fault is ever cleared.
func (s *shop) failDeletes(rule string, fault azuresim.Fault) {
	fault.Method, fault.PathContains = http.MethodDelete, s.serverID+"/firewallRules/"+rule
	s.Sim.Inject(fault)
}

func (s *shop) awaitOwner(child, parent client.Object) {
	s.T.Helper()
	s.Await(func() error {
		require.NoError(s.T, s.Refresh(child))
		refs := child.GetOwnerReferences()
		return world.Unless(len(refs) == 1 && refs[0].UID == parent.GetUID(), "the owners of %s are %v", child.GetName(), refs)
	})
}
