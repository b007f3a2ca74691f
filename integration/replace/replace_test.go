// Package replace_test manages a cluster and a database with `kubectl replace` and `kubectl delete -f`, as GitOps tools do.
package replace_test

import (
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	mysql "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/mysql/armmysqlflexibleservers"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
)

func TestMain(m *testing.M) { world.Main(m, world.Light) }

// user has one file with an object of every kind.
type user struct {
	*world.World
	file    string
	cluster *clusterv1.Cluster
	server  string
}

func TestAReplaceWorksAsAnApplyDoes(t *testing.T) {
	scenario.Long(t)
	w := world.New(t)
	u := &user{World: w, cluster: &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: "demo"}}}
	u.server = w.Group("shop-data") + "/providers/Microsoft.DBforMySQL/flexibleServers/shop-db"
	for _, name := range []string{"../../docs/examples/machinedeployment.yaml", "../../docs/examples/database.yaml", "testdata/more.yaml"} {
		text, err := os.ReadFile(name)
		require.NoError(t, err)
		u.file += string(text) + "---\n"
	}
	tenant := w.Sim.AddPrincipal("tenant", w.Subscription)
	u.edit("TENANT_ID", w.Sim.TenantID(), "CLIENT_ID", tenant.ClientID, "CLIENT_SECRET", tenant.ClientSecret)
	u.edit("kind: AzureCluster\nmetadata:\n  name: demo\nspec:\n", "kind: AzureCluster\nmetadata:\n  name: demo\nspec:\n"+infrastructure)
	u.kubectl("create -f -")
	u.awaitReady()
	u.kubectl("annotate cluster/demo mysqlserver/shop-db azure-operator.dev/deletion-policy=protect")
	u.AwaitCondition(u.cluster, "DeletionPolicy", "Protect")
	u.AwaitCondition(&azurev1.MySQLServer{ObjectMeta: metav1.ObjectMeta{Name: "shop-db"}}, "DeletionPolicy", "Protect")

	u.replace("ssh", "203.0.113.255", "203.0.113.127")
	world.WithWebhooks(w)
	u.replace("rdp", "203.0.113.127", "203.0.113.63")
	u.deleteWhileProtected()
	u.deleteAll()
}

const infrastructure = `  identityRef: {kind: AzureClusterIdentity, name: tenant}
  networkSpec:
    subnets:
    - name: masters
      role: control-plane
      securityGroup:
        name: masters
        securityRules:
        - {name: ssh, description: "", priority: 200, direction: Inbound, protocol: Tcp, destinationPorts: "22"}
        - {name: rdp, description: "", priority: 201, direction: Inbound, protocol: Tcp, destinationPorts: "3389"}
`

func (u *user) edit(oldnew ...string) { u.file = strings.NewReplacer(oldnew...).Replace(u.file) }

func (u *user) kubectl(line string) string {
	u.T.Helper()
	out, err := u.Kubectl(u.file, strings.Fields(line)...)
	require.NoError(u.T, err, out)
	return out
}

func (u *user) awaitReady() {
	u.T.Helper()
	u.AwaitReady(&infrav1.AzureCluster{ObjectMeta: metav1.ObjectMeta{Name: "demo"}}, u.cluster)
	for _, name := range []string{"office", "demo-egress"} {
		u.AwaitReady(&azurev1.MySQLFirewallRule{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
}

// kept lists what the operator has added to the file's objects.
func (u *user) kept() string {
	const metadata = `{range.items[*]}{.kind}/{.metadata.name}{.metadata.finalizers}{.metadata.labels}{.metadata.ownerReferences[*].uid}` +
		`{.metadata.annotations.azure-operator\.dev/deletion-policy}{.metadata.annotations.azure-operator\.dev/placement}{.spec.controlPlaneEndpoint}{"\n"}{end}`
	return u.kubectl("get -f - -o jsonpath=" + metadata)
}

// replace removes a security rule and narrows a firewall rule, and must change nothing else.
func (u *user) replace(rule, oldEnd, newEnd string) {
	t := u.T
	kept, nodes, writes := u.kept(), u.NodeUIDs("demo"), len(u.Sim.Requests())
	u.file = strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(u.file)), func(line string) bool { return strings.Contains(line, "{name: "+rule) }), "")
	u.edit(oldEnd, newEnd)
	// kubectl reads each object's version just before it writes, and the operator may get in between.
	u.Await(func() error {
		out, err := u.Kubectl(u.file, "replace", "-f", "-")
		require.True(t, err == nil || strings.Contains(out, "Conflict"), out)
		return err
	})

	group := u.Network("demo", "networkSecurityGroups/masters")
	u.Await(func() error {
		end := *world.Get[mysql.FirewallRule](u.World, u.server+"/firewallRules/office").Properties.EndIPAddress
		return world.Unless(end == newEnd && !u.Exists(group+"/securityRules/"+rule), "the rule %s is open, or the range ends at %s", rule, end)
	})
	u.Await(func() error {
		now := u.kept()
		return world.Unless(now == kept, "the objects were\n%s\nand are\n%s", kept, now)
	})
	u.awaitReady()
	assert.ElementsMatch(t, nodes, u.NodeUIDs("demo"))
	assert.Len(t, world.List[armnetwork.Subnet](u.World, u.Network("demo", "virtualNetworks/demo-vnet/subnets")), 3)
	assert.Len(t, world.List[mysql.FirewallRule](u.World, u.server+"/firewallRules"), 3)
	written := map[string]bool{}
	for _, r := range u.Sim.Requests()[writes:] {
		if r.Method != http.MethodGet && strings.Contains(r.Path, u.Subscription) {
			written[r.Method+" "+r.Path] = true
		}
	}
	assert.ElementsMatch(t, []string{"PUT " + group, "PUT " + u.server + "/firewallRules/office"}, slices.Collect(maps.Keys(written)))
}

func (u *user) deleteWhileProtected() {
	t := u.T
	out, err := u.Kubectl(u.file, "delete", "--wait=false", "-f", "-")
	require.Error(t, err)
	var deleted []string
	for line := range strings.Lines(out) {
		if !strings.Contains(line, "is protected") {
			deleted = append(deleted, strings.Fields(line)[1])
		}
	}
	assert.Equal(t, []string{`"office"`, `"demo-egress"`}, deleted, "only the firewall can be closed:\n%s", out)

	u.kubectl("annotate machinepool extra azure-operator.dev/deletion-policy=delete")
	u.kubectl("delete --timeout=3m machinepool/extra azuremachinepool/extra kubeadmconfig/extra secret/extra")
	assert.Len(t, u.Nodes("demo"), 3)
}

func (u *user) deleteAll() {
	t := u.T
	u.kubectl("annotate --overwrite cluster/demo mysqlserver/shop-db azure-operator.dev/deletion-policy=delete")
	u.Await(func() error {
		conditions := u.kubectl("get cluster/demo mysqlserver/shop-db -o jsonpath={..conditions[*].type}")
		return world.Unless(!strings.Contains(conditions, "DeletionPolicy"), "the policy is still recorded")
	})
	u.kubectl("annotate cluster/demo mysqlserver/shop-db azure-operator.dev/deletion-policy-")
	out, err := u.Kubectl("", "delete", "namespace", u.Namespace)
	require.Error(t, err)
	assert.Contains(t, out, "first delete the Cluster demo, the MySQLServer shop-db")

	assert.Contains(t, u.kubectl("delete --ignore-not-found --timeout=3m -f -"), "Warning: the ResourceGroup shop-data is not deleted until")
	u.AssertNothingIsLeft()
	u.kubectl("delete --wait=false namespace " + u.Namespace)
}
