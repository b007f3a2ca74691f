package capz

import (
	"cmp"

	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	"sigs.k8s.io/cluster-api-provider-azure/azure"
	"sigs.k8s.io/cluster-api-provider-azure/azure/services/availabilitysets"
	"sigs.k8s.io/cluster-api-provider-azure/azure/services/inboundnatrules"
	"sigs.k8s.io/cluster-api-provider-azure/azure/services/networkinterfaces"
	"sigs.k8s.io/cluster-api-provider-azure/azure/services/resourceskus"
	"sigs.k8s.io/cluster-api-provider-azure/azure/services/virtualmachines"
	"sigs.k8s.io/cluster-api-provider-azure/azure/services/vmextensions"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// makeVM takes the steps of the AzureMachine's controller.
func (c *Cluster) makeVM(machine *clusterv1.Machine, spec *infrav1.AzureMachineSpec, role infrav1.SubnetRole, customData string) {
	name, sku, tags := machine.Name, c.sku(spec.VMSize, resourceskus.VirtualMachines), c.machineTags(spec.AdditionalTags)
	vnet := c.network().Vnet
	nic := &networkinterfaces.NICSpec{
		Name: azure.GenerateNICName(name, false, 0), MachineName: name, SKU: sku, EnableIPForwarding: spec.EnableIPForwarding, DNSServers: spec.DNSServers,
		AcceleratedNetworking: spec.NetworkInterfaces[0].AcceleratedNetworking,
		VNetName:              vnet.Name, VNetResourceGroup: vnet.ResourceGroup, SubnetName: spec.NetworkInterfaces[0].SubnetName,
		SubscriptionID: c.w.Subscription, ResourceGroup: c.group(), Location: c.location(), ClusterName: c.name, AdditionalTags: tags,
	}
	if role == infrav1.SubnetControlPlane {
		c.makeSSHRule(name)
	}
	c.joinLoadBalancers(nic, role)

	c.create("Compute/virtualMachines", &virtualmachines.VMSpec{
		Name: name, Role: string(role), Size: spec.VMSize, SKU: *sku, Image: c.image(spec.Image, machine.Spec.Version), BootstrapData: customData,
		NICIDs: []string{c.create("Network/networkInterfaces", nic)}, Zone: machine.Spec.FailureDomain, AvailabilitySetID: c.makeAvailabilitySet(machine, tags),
		SSHKeyData: spec.SSHPublicKey, OSDisk: spec.OSDisk, DataDisks: spec.DataDisks, Identity: spec.Identity, UserAssignedIdentities: spec.UserAssignedIdentities,
		SpotVMOptions: spec.SpotVMOptions, SecurityProfile: spec.SecurityProfile, DiagnosticsProfile: spec.Diagnostics, AdditionalCapabilities: spec.AdditionalCapabilities,
		ResourceGroup: c.group(), Location: c.location(), ClusterName: c.name, AdditionalTags: tags,
	})
	if extension := bootstrapExtension(spec.DisableVMBootstrapExtension, name); extension != nil {
		c.create("Compute/virtualMachines/"+name+"/extensions", &vmextensions.VMExtensionSpec{ExtensionSpec: *extension, ResourceGroup: c.group(), Location: c.location()})
	}
}

// makeSSHRule makes a master's inbound NAT rule. A private cluster gets one too, although its NICs do not use it.
func (c *Cluster) makeSSHRule(vm string) {
	lb, port := c.network().APIServerLB, int32(22)
	if earlier := int32(len(c.Masters)); earlier > 0 {
		port = 2200 + earlier
	}
	c.create("Network/loadBalancers/"+lb.Name+"/inboundNatRules", &inboundnatrules.InboundNatSpec{
		Name: vm, LoadBalancerName: lb.Name, ResourceGroup: c.group(), SSHFrontendPort: &port,
		FrontendIPConfigurationID: new(azure.FrontendIPConfigID(c.w.Subscription, c.group(), lb.Name, lb.FrontendIPs[0].Name)),
	})
}

func (c *Cluster) joinLoadBalancers(nic *networkinterfaces.NICSpec, role infrav1.SubnetRole) {
	network := c.network()
	var public *infrav1.LoadBalancerSpec
	switch {
	case role == infrav1.SubnetControlPlane && c.private():
		nic.InternalLBName, nic.InternalLBAddressPoolName = network.APIServerLB.Name, network.APIServerLB.BackendPool.Name
		public = network.ControlPlaneOutboundLB
	case role == infrav1.SubnetControlPlane:
		public, nic.PublicLBNATRuleName = network.APIServerLB, nic.MachineName
	case !c.subnet(role).IsNatGatewayEnabled():
		public = network.NodeOutboundLB
	}
	if public != nil {
		nic.PublicLBName, nic.PublicLBAddressPoolName = public.Name, public.BackendPool.Name
	}
}

// makeAvailabilitySet returns the ID of the machine's set, which it has only in a region without zones.
func (c *Cluster) makeAvailabilitySet(machine *clusterv1.Machine, tags infrav1.Tags) string {
	if len(c.zones) > 0 {
		return ""
	}
	return c.create("Compute/availabilitySets", &availabilitysets.AvailabilitySetSpec{
		Name:          azure.GenerateAvailabilitySetName(c.name, cmp.Or(machine.Labels[clusterv1.MachineDeploymentNameLabel], azure.ControlPlaneNodeGroup)),
		SKU:           c.sku("Aligned", resourceskus.AvailabilitySets),
		ResourceGroup: c.group(), Location: c.location(), ClusterName: c.name, AdditionalTags: tags,
	})
}
