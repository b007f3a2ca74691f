package masters_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	mysql "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/mysql/armmysqlflexibleservers"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
)

func TestTheTutorial(t *testing.T) {
	scenario.Long(t)
	w := world.New(t)
	firewall := w.PutHub("10.200.0.0/16")
	before := w.Resources()
	text, err := os.ReadFile("../../docs/examples/tutorial.yaml")
	require.NoError(t, err)
	file := strings.ReplaceAll(string(text), "203.0.113.4", firewall.Public)
	kubectl := func(args ...string) {
		out, err := w.Kubectl(file, args...)
		require.NoError(t, err, out)
	}

	kubectl("apply", "-f", "-")
	cluster, rule := &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: "corp"}}, &azurev1.MySQLFirewallRule{ObjectMeta: metav1.ObjectMeta{Name: "corp-firewall"}}
	w.AwaitCondition(cluster, "ControlPlaneAvailable", "ControlPlaneAvailable")
	w.AwaitReady(cluster, rule)

	assert.Empty(t, world.List[armnetwork.PublicIPAddress](w, w.Network("corp", "publicIPAddresses")))
	checkTutorialsMachines(w)
	checkTutorialsWorkloadCluster(w)
	rules := world.List[mysql.FirewallRule](w, w.Group("corp-data")+"/providers/Microsoft.DBforMySQL/flexibleServers/corp-db/firewallRules")
	require.Len(t, rules, 1)
	assert.Equal(t, firewall.Public, *rules[0].Properties.StartIPAddress)

	kubectl("annotate", "cluster", "corp", "azure-operator.dev/deletion-policy=delete", "--overwrite")
	kubectl("delete", "cluster", "corp", "--wait=false")
	w.AwaitGone(cluster)
	assert.True(t, w.Exists(w.Group("corp-data")+"/providers/Microsoft.DBforMySQL/flexibleServers/corp-db"))
	kubectl("delete", "-f", "-", "--wait=false", "--ignore-not-found")
	w.AwaitGone(rule, &azurev1.ResourceGroup{ObjectMeta: metav1.ObjectMeta{Name: "corp-data"}})
	assert.Equal(t, before, w.Resources())
	assert.Empty(t, world.Get[armnetwork.VirtualNetwork](w, w.Network("network", "virtualNetworks/hub")).Properties.VirtualNetworkPeerings)
}

func groupOf(machine string) string { return machine[:strings.LastIndex(machine, "-")] }

func checkTutorialsMachines(w *world.World) {
	zones := map[string][]string{}
	for _, vm := range world.List[armcompute.VirtualMachine](w, w.Compute("corp", "virtualMachines")) {
		group, p := groupOf(*vm.Name), vm.Properties
		for _, zone := range vm.Zones {
			zones[group] = slices.Sorted(slices.Values(append(zones[group], *zone)))
		}
		assert.True(w.T, *p.SecurityProfile.EncryptionAtHost, *vm.Name)
		assert.Equal(w.T, group != "corp-master-flatcar", p.StorageProfile.OSDisk.DiffDiskSettings != nil, "whether %s is ephemeral", *vm.Name)
		assert.Equal(w.T, group == "corp-spot", ptr.Deref(p.Priority, "") == armcompute.VirtualMachinePriorityTypesSpot, "whether %s is Spot", *vm.Name)
	}
	assert.Equal(w.T, map[string][]string{"corp-master-flatcar": {"1", "2", "3"}, "corp-general": {"1", "2", "3"}}, zones)
}

func checkTutorialsWorkloadCluster(w *world.World) {
	t, taints := w.T, map[string][]string{}
	nodes := w.Nodes("corp")
	assert.Len(t, nodes, 8)
	for _, node := range nodes {
		for _, taint := range node.Spec.Taints {
			taints[groupOf(node.Name)] = slices.Compact(append(taints[groupOf(node.Name)], taint.Key))
		}
	}
	assert.Equal(t, map[string][]string{
		"corp-master-flatcar": {"node-role.kubernetes.io/control-plane"}, "corp-spot": {"example.com/spot"}, "corp-gpu": {"nvidia.com/gpu"},
	}, taints)

	api := w.Workload("corp")
	var classes storagev1.StorageClassList
	require.NoError(t, api.List(t.Context(), &classes))
	require.Len(t, classes.Items, 1)
	assert.Equal(t, "true", classes.Items[0].Annotations["storageclass.kubernetes.io/is-default-class"])

	require.NoError(t, api.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "audited"}}))
	w.Await(func() error {
		var logs string
		for _, master := range []string{"0", "1", "2"} {
			logs += string(w.Post(w.Compute("corp", "virtualMachines/corp-master-flatcar-"+master)+"/runCommand",
				`{"commandId": "RunShellScript", "script": ["grep audited /var/log/kubernetes/audit.log"]}`))
		}
		return world.Unless(strings.Contains(logs, "audit.k8s.io/v1"), "no master has logged the request: %s", logs)
	})
}
