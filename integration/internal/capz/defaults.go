package capz

import (
	"cmp"
	"encoding/base64"
	"fmt"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	"sigs.k8s.io/cluster-api-provider-azure/azure"
	capzssh "sigs.k8s.io/cluster-api-provider-azure/util/ssh"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// Upstream's webhooks are in internal packages. This file repeats what they and the CRDs default in its templates.

const nodeDeletionTimeoutSeconds int32 = 10

func fill[T comparable](field *T, value T) { *field = cmp.Or(*field, value) }

func (c *Cluster) applyDefaults() {
	c.defaultNetwork()
	c.defaultLoadBalancers()
	c.defaultVM(&c.MasterTemplate.Spec.Template.Spec)
	strategy := &c.ControlPlane.Spec.Rollout.Strategy
	strategy.Type = controlplanev1.RollingUpdateStrategyType
	fill(&strategy.RollingUpdate.MaxSurge, new(intstr.FromInt32(1)))
	if c.MachineDeployment != nil {
		c.defaultDeployment()
	}
	if c.MachinePool != nil {
		c.defaultPool()
	}
}

func (c *Cluster) defaultNetwork() {
	spec := &c.AzureCluster.Spec
	spec.ControlPlaneEnabled = true
	fill(&spec.AzureEnvironment, azure.PublicCloudName)
	vnet := &spec.NetworkSpec.Vnet
	fill(&vnet.ResourceGroup, spec.ResourceGroup)
	fillList(&vnet.CIDRBlocks, "10.0.0.0/8")

	nodeSubnets := 0
	for i := range spec.NetworkSpec.Subnets {
		subnet := &spec.NetworkSpec.Subnets[i]
		fill(&subnet.RouteTable.Name, c.name+"-node-routetable")
		if subnet.Role == infrav1.SubnetControlPlane {
			fillList(&subnet.CIDRBlocks, "10.0.0.0/16")
			fill(&subnet.SecurityGroup.Name, c.name+"-controlplane-nsg")
			continue
		}
		nodeSubnets++
		fillList(&subnet.CIDRBlocks, fmt.Sprintf("10.%d.0.0/16", nodeSubnets))
		fill(&subnet.SecurityGroup.Name, c.name+"-node-nsg")
		if subnet.ID == "" {
			fill(&subnet.NatGateway.Name, fmt.Sprintf("%s-node-natgw-%d", c.name, nodeSubnets))
			fill(&subnet.NatGateway.NatGatewayIP.Name, "pip-"+subnet.NatGateway.Name)
		}
	}
	if bastion := spec.BastionSpec.AzureBastion; bastion != nil {
		fill(&bastion.Name, c.name+"-azure-bastion")
		fill(&bastion.Sku, infrav1.BasicBastionHostSku)
		fill(&bastion.PublicIP.Name, c.name+"-azure-bastion-pip")
		fill(&bastion.Subnet.Name, "AzureBastionSubnet")
		fill(&bastion.Subnet.Role, infrav1.SubnetBastion)
		// Upstream's default is a /27. Azure has demanded a /26 of new hosts since 2021.
		fillList(&bastion.Subnet.CIDRBlocks, "10.255.255.192/26")
	}
}

func fillList[T any](field *[]T, value T) {
	if len(*field) == 0 {
		*field = []T{value}
	}
}

func (c *Cluster) defaultLoadBalancers() {
	network := c.network()
	fill(&network.APIServerLB, &infrav1.LoadBalancerSpec{})
	if lb := network.APIServerLB; lb.Type == infrav1.Internal {
		defaultLoadBalancer(lb, c.name+"-internal-lb", "backendPool", infrav1.FrontendIP{FrontendIPClass: infrav1.FrontendIPClass{PrivateIPAddress: "10.0.0.100"}})
	} else {
		defaultLoadBalancer(lb, c.name+"-public-lb", "backendPool", c.publicFrontend("apiserver"))
	}
	if lb := network.NodeOutboundLB; lb != nil {
		defaultLoadBalancer(lb, c.name, "outboundBackendPool", c.publicFrontend("node-outbound"))
	}
	if lb := network.ControlPlaneOutboundLB; lb != nil {
		defaultLoadBalancer(lb, c.name+"-outbound-lb", "outboundBackendPool", c.publicFrontend("controlplane-outbound"))
	}
}

func (c *Cluster) publicFrontend(purpose string) infrav1.FrontendIP {
	return infrav1.FrontendIP{PublicIP: &infrav1.PublicIPSpec{Name: "pip-" + c.name + "-" + purpose}}
}

func defaultLoadBalancer(lb *infrav1.LoadBalancerSpec, name, pool string, frontend infrav1.FrontendIP) {
	fill(&lb.Name, name)
	fill(&lb.Type, infrav1.Public)
	fill(&lb.SKU, infrav1.SKUStandard)
	fill(&lb.IdleTimeoutInMinutes, new(int32(4)))
	fill(&lb.BackendPool.Name, lb.Name+"-"+pool)
	frontend.Name = azure.GenerateFrontendIPConfigName(lb.Name)
	fillList(&lb.FrontendIPs, frontend)
}

func (c *Cluster) defaultVM(spec *infrav1.AzureMachineSpec) {
	fill(&spec.Identity, infrav1.VMIdentityNone)
	fill(&spec.SSHPublicKey, c.randomSSHKey())
	fill(&spec.OSDisk.CachingType, "None")
	for i := range spec.DataDisks {
		fill(&spec.DataDisks[i].CachingType, "ReadWrite")
	}
	fillList(&spec.NetworkInterfaces, infrav1.NetworkInterface{PrivateIPConfigs: 1})
}

func (c *Cluster) randomSSHKey() string {
	_, key, err := capzssh.GenerateSSHKey()
	require.NoError(c.t, err)
	return base64.StdEncoding.EncodeToString(ssh.MarshalAuthorizedKey(key))
}

func managedBootDiagnostics() *infrav1.Diagnostics {
	return &infrav1.Diagnostics{Boot: &infrav1.BootDiagnostics{StorageAccountType: infrav1.ManagedDiagnosticsStorage}}
}

func (c *Cluster) defaultDeployment() {
	c.defaultVM(&c.WorkerTemplate.Spec.Template.Spec)
	spec := &c.MachineDeployment.Spec
	spec.Selector.MatchLabels = map[string]string{clusterv1.ClusterNameLabel: c.name, clusterv1.MachineDeploymentNameLabel: c.MachineDeployment.Name}
	spec.Template.Labels = labels.Merge(spec.Template.Labels, spec.Selector.MatchLabels)
	strategy := &spec.Rollout.Strategy
	fill(&strategy.Type, clusterv1.RollingUpdateMachineDeploymentStrategyType)
	fill(&strategy.RollingUpdate.MaxSurge, new(intstr.FromInt32(1)))
	fill(&strategy.RollingUpdate.MaxUnavailable, new(intstr.FromInt32(0)))
}

func (c *Cluster) defaultPool() {
	fill(&c.MachinePool.Spec.Template.Spec.Deletion.NodeDeletionTimeoutSeconds, new(nodeDeletionTimeoutSeconds))
	spec := &c.AzureMachinePool.Spec
	fill(&spec.Identity, infrav1.VMIdentityNone)
	fill(&spec.OrchestrationMode, infrav1.UniformOrchestrationMode)
	fill(&spec.Template.SSHPublicKey, c.randomSSHKey())
	fill(&spec.Template.OSDisk.CachingType, "None")
	fill(&spec.Template.Diagnostics, managedBootDiagnostics())
	fillList(&spec.Template.NetworkInterfaces, infrav1.NetworkInterface{PrivateIPConfigs: 1})
}
