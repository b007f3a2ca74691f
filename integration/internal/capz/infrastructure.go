package capz

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	"sigs.k8s.io/cluster-api-provider-azure/azure"
	"sigs.k8s.io/cluster-api-provider-azure/azure/services/loadbalancers"
	"sigs.k8s.io/cluster-api-provider-azure/azure/services/privatedns"
	"sigs.k8s.io/cluster-api-provider-azure/azure/services/publicips"
	"sigs.k8s.io/cluster-api-provider-azure/azure/services/routetables"
	"sigs.k8s.io/cluster-api-provider-azure/azure/services/securitygroups"
	clusterv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"

	"github.com/azure-operator/azure-operator/integration/internal/world"
)

const apiServerPort = 6443

// makeInfrastructure takes the steps of the AzureCluster's controller, in its order.
func (c *Cluster) makeInfrastructure() {
	c.store(c.Cluster, byUser, clusterv1.ClusterFinalizer)
	c.store(c.Identity, byUser, fmt.Sprintf("%s/%x", infrav1.ClusterFinalizer, sha256.Sum224([]byte(c.w.Namespace+"-"+c.name))))
	c.storeInCluster(c.AzureCluster, infrav1.ClusterFinalizer)
	annotate(c.AzureCluster, clusterctlv1.BlockMoveAnnotation, "true")
	c.storeASOSecret()

	c.addSecurityRules()
	c.makeGroup(c.group())
	if group := c.network().Vnet.ResourceGroup; group != c.group() {
		c.makeGroup(group)
	}
	if c.makeVNet(); c.network().Vnet.Tags.HasOwned(c.name) {
		c.makeSecurityGroupsAndRouteTables()
	}
	for i := range c.network().Subnets {
		subnet := &c.network().Subnets[i]
		if subnet.IsNatGatewayEnabled() {
			c.makeNATGateway(&subnet.NatGateway)
		}
		subnet.ID = c.makeSubnet(subnet)
	}
	endpoint := c.makeAPIServerLoadBalancer()
	c.makeLoadBalancer(c.network().NodeOutboundLB, infrav1.NodeOutboundRole)
	c.makeLoadBalancer(c.network().ControlPlaneOutboundLB, infrav1.ControlPlaneOutboundRole)
	if bastion := c.AzureCluster.Spec.BastionSpec.AzureBastion; bastion != nil {
		c.makeBastion(bastion)
	}

	c.AzureCluster.Spec.ControlPlaneEndpoint = clusterv1beta1.APIEndpoint{Host: endpoint, Port: apiServerPort}
	c.Cluster.Spec.ControlPlaneEndpoint = clusterv1.APIEndpoint{Host: endpoint, Port: apiServerPort}
	c.AzureCluster.Status = infrav1.AzureClusterStatus{Ready: true, Conditions: providerReady(), FailureDomains: clusterv1beta1.FailureDomains{}}
	c.Cluster.Status.Initialization.InfrastructureProvisioned = new(true)
	for _, zone := range c.zones {
		c.AzureCluster.Status.FailureDomains[zone] = clusterv1beta1.FailureDomainSpec{ControlPlane: true}
		c.Cluster.Status.FailureDomains = append(c.Cluster.Status.FailureDomains, clusterv1.FailureDomain{Name: zone, ControlPlane: new(true)})
	}
}

// subnet returns the first subnet of a role.
func (c *Cluster) subnet(role infrav1.SubnetRole) *infrav1.SubnetSpec {
	subnets := c.network().Subnets
	return &subnets[slices.IndexFunc(subnets, func(s infrav1.SubnetSpec) bool { return s.Role == role })]
}

func (c *Cluster) private() bool { return c.network().APIServerLB.Type == infrav1.Internal }

func (c *Cluster) addSecurityRules() {
	subnet := c.subnet(infrav1.SubnetControlPlane)
	for _, rule := range []infrav1.SecurityRule{
		{Name: "allow_ssh", Description: "Allow SSH", Priority: 2200, DestinationPorts: new("22")},
		{Name: "allow_apiserver", Description: "Allow K8s API Server", Priority: 2201, DestinationPorts: new(strconv.Itoa(apiServerPort))},
	} {
		if subnet.GetSecurityRuleByDestination(*rule.DestinationPorts) == nil {
			rule.Protocol, rule.Direction, rule.Action = infrav1.SecurityGroupProtocolTCP, infrav1.SecurityRuleDirectionInbound, infrav1.SecurityRuleActionAllow
			rule.Source, rule.SourcePorts, rule.Destination = new("*"), new("*"), new("*")
			subnet.SecurityGroup.SecurityRules = append(subnet.SecurityGroup.SecurityRules, rule)
		}
	}
}

func (c *Cluster) makeSecurityGroupsAndRouteTables() {
	group, applied := c.network().Vnet.ResourceGroup, object{}
	for _, subnet := range c.network().Subnets {
		nsg := subnet.SecurityGroup
		c.create("Network/networkSecurityGroups", &securitygroups.NSGSpec{
			Name: nsg.Name, SecurityRules: nsg.SecurityRules, ResourceGroup: group, Location: c.location(), ClusterName: c.name, AdditionalTags: c.tags(),
		})
		c.create("Network/routeTables", &routetables.RouteTableSpec{
			Name: subnet.RouteTable.Name, ResourceGroup: group, Location: c.location(), ClusterName: c.name, AdditionalTags: c.tags(),
		})
		descriptions := object{}
		for _, rule := range nsg.SecurityRules {
			descriptions[rule.Name], applied[nsg.Name] = rule.Description, descriptions
		}
	}
	annotate(c.AzureCluster, azure.SecurityRuleLastAppliedAnnotation, toJSON(applied))
}

func (c *Cluster) makePublicIP(ip infrav1.PublicIPSpec) string {
	return c.create("Network/publicIPAddresses", &publicips.PublicIPSpec{
		Name: ip.Name, DNSName: ip.DNSName, FailureDomains: azure.PtrSlice(&c.zones),
		ResourceGroup: c.group(), Location: c.location(), ClusterName: c.name, AdditionalTags: c.tags(),
	})
}

// makeAPIServerLoadBalancer returns the host name of the API.
func (c *Cluster) makeAPIServerLoadBalancer() string {
	lb := c.network().APIServerLB
	if c.private() {
		c.makeLoadBalancer(lb, infrav1.APIServerRole)
		return c.makePrivateZone(lb.FrontendIPs[0].PrivateIPAddress)
	}
	ip, hash := lb.FrontendIPs[0].PublicIP, fnv.New32a()
	fmt.Fprintf(hash, "%s/%s/%s", c.w.Subscription, c.group(), ip.Name)
	fill(&ip.DNSName, fmt.Sprintf("%s-%x.%s.cloudapp.azure.com", c.name, hash.Sum32(), c.location()))
	c.makeLoadBalancer(lb, infrav1.APIServerRole)
	// On Azure this equals ip.DNSName. The simulator's public names are addresses.
	return *world.Get[armnetwork.PublicIPAddress](c.w, c.w.Network(c.group(), "publicIPAddresses/"+ip.Name)).Properties.DNSSettings.Fqdn
}

func (c *Cluster) makeLoadBalancer(lb *infrav1.LoadBalancerSpec, role string) {
	if lb == nil {
		return
	}
	if ip := lb.FrontendIPs[0].PublicIP; ip != nil {
		c.makePublicIP(*ip)
	}
	vnet := c.network().Vnet
	c.create("Network/loadBalancers", &loadbalancers.LBSpec{
		Name: lb.Name, Role: role, Type: lb.Type, SKU: lb.SKU, FrontendIPConfigs: lb.FrontendIPs, BackendPoolName: lb.BackendPool.Name,
		APIServerPort: apiServerPort, IdleTimeoutInMinutes: lb.IdleTimeoutInMinutes, AvailabilityZones: lb.AvailabilityZones,
		VNetName: vnet.Name, VNetResourceGroup: vnet.ResourceGroup, SubnetName: c.subnet(infrav1.SubnetControlPlane).Name,
		SubscriptionID: c.w.Subscription, ResourceGroup: c.group(), Location: c.location(), ClusterName: c.name, AdditionalTags: c.tags(),
	})
}

func (c *Cluster) makePrivateZone(address string) string {
	zone, vnet := cmp.Or(c.network().PrivateDNSZoneName, azure.GeneratePrivateDNSZoneName(c.name)), c.network().Vnet
	c.create("Network/privateDnsZones", privatedns.ZoneSpec{Name: zone, ResourceGroup: c.group(), ClusterName: c.name, AdditionalTags: c.tags()})
	c.create("Network/privateDnsZones/"+zone+"/virtualNetworkLinks", privatedns.LinkSpec{
		Name: azure.GenerateVNetLinkName(vnet.Name), ZoneName: zone, VNetName: vnet.Name, VNetResourceGroup: vnet.ResourceGroup,
		SubscriptionID: c.w.Subscription, ResourceGroup: c.group(), ClusterName: c.name, AdditionalTags: c.tags(),
	})
	c.create("Network/privateDnsZones/"+zone+"/A", privatedns.RecordSpec{
		Record: infrav1.AddressRecord{Hostname: azure.PrivateAPIServerHostname, IP: address}, ZoneName: zone, ResourceGroup: c.group(),
	})
	return azure.GeneratePrivateFQDN(zone)
}
