package stock_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
)

// template is one of the provider's, and what sets it apart once it is built.
type template struct {
	name      string
	variables map[string]string
	check     func(*cluster)
}

func (t template) file() string {
	return strings.TrimSuffix("cluster-template-"+t.name, "-default") + ".yaml"
}

var linuxTemplates = []template{
	{name: "default", check: func(c *cluster) { assert.True(c.T, c.Exists(c.Network("demo", "natGateways/demo-node-natgw"))) }},
	{name: "machinepool", check: func(c *cluster) { assert.True(c.T, c.Exists(c.Compute("demo", "virtualMachineScaleSets/demo-mp-0"))) }},
	{name: "aad", variables: map[string]string{"AZURE_SERVER_APP_ID": "6dae42f8-4368-4678-94ff-3960e28e3630"}, check: func(c *cluster) {
		assert.Contains(c.T, c.onMaster("cat /etc/kubernetes/manifests/kube-apiserver.yaml"), "--oidc-client-id=6dae42f8-4368-4678-94ff-3960e28e3630")
	}},
	{name: "apiserver-ilb", variables: map[string]string{"APISERVER_LB_DNS_SUFFIX": "ilb"}, check: func(c *cluster) {
		lb := c.loadBalancer("demo-public-lb-internal")
		assert.Equal(c.T, "30.0.0.100", *lb.FrontendIPConfigurations[0].Properties.PrivateIPAddress)
		assert.Len(c.T, lb.BackendAddressPools[0].Properties.BackendIPConfigurations, 1)
	}},
	{name: "azure-bastion", check: (*cluster).hasBastion},
	{name: "azure-cni-v1", check: func(c *cluster) {
		for _, nic := range c.nics() {
			assert.Len(c.T, nic.Properties.IPConfigurations, 110, *nic.Name)
		}
	}},
	{name: "dual-stack", check: (*cluster).hasIPv6},
	{name: "edgezone", variables: map[string]string{
		"AZURE_LOCATION": "canadacentral", "AZURE_EXTENDEDLOCATION_NAME": "microsoftvancouver1", "AZURE_EXTENDEDLOCATION_TYPE": "EdgeZone",
	}, check: func(c *cluster) {
		for _, vm := range c.vms() {
			assert.Equal(c.T, "microsoftvancouver1", *vm.ExtendedLocation.Name)
		}
	}},
	{name: "ephemeral", variables: sizes("Standard_D2s_v3", "Standard_D2s_v3"), check: func(c *cluster) {
		for _, vm := range c.vms() {
			assert.NotNil(c.T, vm.Properties.StorageProfile.OSDisk.DiffDiskSettings, *vm.Name)
		}
	}},
	// The gallery has Flatcar with Kubernetes up to v1.31.
	{name: "flatcar", variables: map[string]string{"KUBERNETES_VERSION": "v1.31.9", "FLATCAR_VERSION": "latest"}, check: (*cluster).runsFlatcar},
	{name: "flatcar-sysext", variables: map[string]string{"FLATCAR_VERSION": "latest", "WORKER_MACHINE_COUNT": "2"}, check: (*cluster).runsFlatcar},
	{name: "ipv6", check: (*cluster).hasIPv6},
	{name: "nvidia-gpu", variables: sizes("Standard_D2s_v5", "Standard_NC4as_T4_v3"), check: func(c *cluster) {
		assert.EqualValues(c.T, "Standard_NC4as_T4_v3", *c.vms()[1].Properties.HardwareProfile.VMSize)
	}},
	{name: "private", check: func(c *cluster) {
		c.hasBastion()
		assert.Len(c.T, c.loadBalancer("demo-internal-lb").FrontendIPConfigurations[0].Zones, 3)
		assert.Len(c.T, c.loadBalancer("demo-outbound-lb").BackendAddressPools[0].Properties.BackendIPConfigurations, 1)
		assert.Len(c.T, c.loadBalancer("demo").BackendAddressPools[0].Properties.BackendIPConfigurations, 2)
	}},
}

func sizes(masters, workers string) map[string]string {
	return map[string]string{"AZURE_CONTROL_PLANE_MACHINE_TYPE": masters, "AZURE_NODE_MACHINE_TYPE": workers}
}

func TestEachLinuxTemplateReachesJoinedNodesAndLeavesNothing(t *testing.T) {
	t.Parallel()
	for _, tc := range linuxTemplates {
		t.Run(tc.name, func(t *testing.T) {
			if !slices.Contains([]string{"private", "dual-stack"}, tc.name) {
				scenario.Long(t)
			}
			c := fromTemplate(t, tc.file(), tc.variables)
			c.makeIdentity()
			before := c.Resources()
			c.Create(c.documents()...)
			c.AwaitCondition(c.controlPlane, "Available", "Available")
			c.install(append(cloudProvider(), calico())...)
			c.AwaitCondition(c.cluster, "Available", "Available")
			c.AwaitReady(c.cluster)

			nodes := c.Nodes("demo")
			assert.Len(t, nodes, 3)
			for _, node := range nodes {
				assert.True(t, slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
					return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
				}), "%s is not Ready", node.Name)
			}
			tc.check(c)

			writes := c.AzureWrites()
			c.Restart()
			c.AwaitReads(2, "/resourceGroups/demo")
			assert.Equal(t, writes, c.AzureWrites(), "nothing is written at rest")

			c.Delete(c.documents()...)
			c.AwaitGone(append(c.documents(), c.masters)...)
			assert.ElementsMatch(t, before, c.Resources())
			assert.Empty(t, c.SecretsAndRanges())
			assert.Empty(t, c.MachinesAndSets())
		})
	}
}

func TestWindowsAndAKSAreRefusedByNameAndBuildNothing(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct{ name, refusal, stall string }{
		{"windows", `"Windows" is not supported`, "Windows nodes are not supported"},
		{"machinepool-windows", `"Windows" is not supported`, "Windows nodes are not supported"},
		{"aks", `no matches for kind "AzureManagedControlPlane"`, ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			c := fromTemplate(t, template{name: tc.name}.file(), nil)
			var file strings.Builder
			for _, obj := range c.file {
				text, err := yaml.Marshal(obj.Object)
				require.NoError(t, err)
				file.WriteString("---\n" + string(text))
			}
			out, err := c.Kubectl(file.String(), "apply", "-f", "-")
			require.Error(t, err)
			assert.Contains(t, out, tc.refusal)
			if tc.stall != "" {
				assert.Contains(t, c.AwaitStalled(c.infra, "InvalidSpec"), tc.stall)
			}
			c.Delete(c.cluster)
			c.AwaitGone(c.cluster)
			assert.Empty(t, c.AzureWrites())
		})
	}
}

// vms returns them by name, and so the master's first.
func (c *cluster) vms() []*armcompute.VirtualMachine {
	vms := world.List[armcompute.VirtualMachine](c.World, c.Compute("demo", "virtualMachines"))
	require.Len(c.T, vms, 3)
	return slices.SortedFunc(slices.Values(vms), func(a, b *armcompute.VirtualMachine) int { return cmp.Compare(*a.Name, *b.Name) })
}

func (c *cluster) nics() []*armnetwork.Interface {
	nics := world.List[armnetwork.Interface](c.World, c.Network("demo", "networkInterfaces"))
	require.Len(c.T, nics, 3)
	return nics
}

func (c *cluster) loadBalancer(name string) *armnetwork.LoadBalancerPropertiesFormat {
	return world.Get[armnetwork.LoadBalancer](c.World, c.Network("demo", "loadBalancers/"+name)).Properties
}

func (c *cluster) onMaster(command string) string {
	return string(c.Post(c.master("demo-master-0")+"/runCommand", `{"commandId": "RunShellScript", "script": ["`+command+`"]}`))
}

func (c *cluster) hasBastion() {
	host := world.Get[armnetwork.BastionHost](c.World, c.Network("demo", "bastionHosts/demo-azure-bastion"))
	assert.Equal(c.T, c.Network("demo", "virtualNetworks/demo-vnet/subnets/AzureBastionSubnet"), *host.Properties.IPConfigurations[0].Properties.Subnet.ID)
}

// hasIPv6 checks that each machine has an IPv6 address, and outbound access from it.
func (c *cluster) hasIPv6() {
	for _, nic := range c.nics() {
		configs := nic.Properties.IPConfigurations
		require.Len(c.T, configs, 2, *nic.Name)
		assert.Contains(c.T, *configs[1].Properties.PrivateIPAddress, "2001:1234:5678:9ab")
		assert.Len(c.T, configs[1].Properties.LoadBalancerBackendAddressPools, 1, *nic.Name)
	}
}

func (c *cluster) runsFlatcar() {
	for _, node := range c.Nodes("demo") {
		assert.Contains(c.T, node.Status.NodeInfo.OSImage, "Flatcar", node.Name)
	}
}
