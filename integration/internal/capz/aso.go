package capz

import (
	"path"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	"sigs.k8s.io/cluster-api-provider-azure/azure"
	"sigs.k8s.io/cluster-api-provider-azure/azure/converters"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/integration/internal/world"
)

// The provider leaves these resources to Azure Service Operator v2, whose conversion to requests is internal.

const (
	asoPrefix    = "serviceoperator.azure.com/"
	asoResources = "resources.azure.com/v1api20200601storage"
	asoNetwork   = "network.azure.com/v1api20240301storage"
)

// asoResource is an Azure resource, and the object that stands for it.
type asoResource struct {
	apiVersion, kind, name, id string
	// body returns the request.
	body func() object
}

// apply creates the resource unless it exists. One that exists is the user's, and Azure Service Operator only reads it.
func (c *Cluster) apply(r asoResource) {
	policy := "skip"
	if !c.w.Exists(r.id) {
		put := func() { world.Put(c.w, r.id, r.body()) }
		put()
		policy, c.synced = "manage", append(c.synced, put)
	}
	body := r.body()
	spec := object{"azureName": path.Base(r.id)}
	for _, field := range []string{"location", "tags"} {
		if value, ok := body[field]; ok {
			spec[field] = value
		}
	}
	obj := &unstructured.Unstructured{Object: object{
		"apiVersion": r.apiVersion, "kind": r.kind, "spec": spec, "status": object{"id": r.id, "conditions": isTrue("Ready", "Succeeded")},
	}}
	obj.SetName(azure.GetNormalizedKubernetesName(r.name))
	obj.SetLabels(map[string]string{clusterv1.ClusterNameLabel: c.name})
	obj.SetAnnotations(map[string]string{asoPrefix + "reconcile-policy": policy, asoPrefix + "credential-from": c.name + "-aso-secret", asoPrefix + "resource-id": r.id})
	c.store(obj, byController, asoPrefix+"finalizer")
	controlledBy(obj, c.AzureCluster)
}

func (c *Cluster) ownedTags(name string, role *string, additional infrav1.Tags) infrav1.Tags {
	return infrav1.Build(infrav1.BuildParams{ClusterName: c.name, Lifecycle: infrav1.ResourceLifecycleOwned, Name: &name, Role: role, Additional: additional})
}

func link(id string) object { return object{"id": id} }

func (c *Cluster) makeGroup(name string) {
	c.apply(asoResource{asoResources, "ResourceGroup", name, c.w.Group(name), func() object {
		return object{"location": c.location(), "tags": c.ownedTags(name, new(infrav1.CommonRole), c.tags())}
	}})
}

func (c *Cluster) makeVNet() {
	vnet := &c.network().Vnet
	vnet.ID = azure.VNetID(c.w.Subscription, vnet.ResourceGroup, vnet.Name)
	c.apply(asoResource{asoNetwork, "VirtualNetwork", vnet.Name, vnet.ID, func() object {
		properties := object{"addressSpace": object{"addressPrefixes": vnet.CIDRBlocks}}
		// Azure Service Operator sends the subnets back, lest Azure delete them.
		if c.w.Exists(vnet.ID) {
			properties["subnets"] = world.Get[armnetwork.VirtualNetwork](c.w, vnet.ID).Properties.Subnets
		}
		return object{"location": c.location(), "tags": c.ownedTags(vnet.Name, new(infrav1.CommonRole), c.tags()), "properties": properties}
	}})
	actual := world.Get[armnetwork.VirtualNetwork](c.w, vnet.ID)
	vnet.Tags, vnet.CIDRBlocks = converters.MapToTags(actual.Tags), values(actual.Properties.AddressSpace.AddressPrefixes)
}

func values(pointers []*string) (all []string) {
	for _, p := range pointers {
		all = append(all, *p)
	}
	return all
}

// makeSubnet returns the subnet's ID, and gives its spec the range that it has.
func (c *Cluster) makeSubnet(subnet *infrav1.SubnetSpec) string {
	vnet := c.network().Vnet
	id := vnet.ID + "/subnets/" + subnet.Name
	c.apply(asoResource{asoNetwork, "VirtualNetworksSubnet", vnet.Name + "-" + subnet.Name, id, func() object {
		properties := object{"addressPrefix": subnet.CIDRBlocks[0]}
		if name := subnet.SecurityGroup.Name; name != "" {
			properties["networkSecurityGroup"] = link(azure.SecurityGroupID(c.w.Subscription, vnet.ResourceGroup, name))
		}
		if name := subnet.RouteTable.Name; name != "" {
			properties["routeTable"] = link(azure.RouteTableID(c.w.Subscription, vnet.ResourceGroup, name))
		}
		if subnet.IsNatGatewayEnabled() {
			properties["natGateway"] = link(subnet.NatGateway.ID)
		}
		return object{"properties": properties}
	}})
	subnet.CIDRBlocks = []string{*world.Get[armnetwork.Subnet](c.w, id).Properties.AddressPrefix}
	return id
}

func (c *Cluster) makeNATGateway(gateway *infrav1.NatGateway) {
	ip := c.makePublicIP(gateway.NatGatewayIP)
	gateway.ID = azure.NatGatewayID(c.w.Subscription, c.group(), gateway.Name)
	c.apply(asoResource{asoNetwork, "NatGateway", gateway.Name, gateway.ID, func() object {
		return object{
			"location": c.location(), "tags": c.ownedTags(gateway.Name, nil, c.tags()), "sku": object{"name": "Standard"},
			"properties": object{"publicIpAddresses": []object{link(ip)}},
		}
	}})
}

func (c *Cluster) makeBastion(bastion *infrav1.AzureBastion) {
	ip, subnet := c.makePublicIP(bastion.PublicIP), c.makeSubnet(&bastion.Subnet)
	c.apply(asoResource{asoNetwork, "BastionHost", bastion.Name, c.w.Network(c.group(), "bastionHosts/"+bastion.Name), func() object {
		return object{
			"location": c.location(), "tags": c.ownedTags(bastion.Name, new("Bastion"), nil), "sku": object{"name": bastion.Sku},
			"properties": object{"enableTunneling": bastion.EnableTunneling, "ipConfigurations": []object{{
				"name":       bastion.Name + "-bastionIP",
				"properties": object{"subnet": link(subnet), "publicIPAddress": link(ip), "privateIPAllocationMethod": "Dynamic"},
			}}},
		}
	}})
}

func (c *Cluster) storeASOSecret() {
	data := map[string]string{"AZURE_SUBSCRIPTION_ID": c.w.Subscription, "AZURE_TENANT_ID": c.Identity.Spec.TenantID, "AZURE_CLIENT_ID": c.Identity.Spec.ClientID}
	if secret := c.clientSecret(); secret != "" {
		data["AZURE_CLIENT_SECRET"] = secret
	} else {
		data["AUTH_MODE"] = "workloadidentity"
	}
	c.storeProviderSecret(c.name+"-aso-secret", c.AzureCluster, data)
}
