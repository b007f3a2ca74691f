package capz

import (
	"encoding/json"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/msi/armmsi"
	"github.com/google/uuid"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	azureutil "sigs.k8s.io/cluster-api-provider-azure/util/azure"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
)

// prepareIdentities makes what the provider's manual has its users make first.
func (c *Cluster) prepareIdentities() {
	const contributor = "b24988ac-6180-42a0-ab88-20f7382dd24c"
	if secret := c.clientSecret(); secret != "" {
		c.w.Create(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: c.Identity.Spec.ClientSecret.Name}, StringData: map[string]string{"clientSecret": secret}})
	}
	subscription := "/subscriptions/" + c.w.Subscription
	for _, identity := range c.MasterTemplate.Spec.Template.Spec.UserAssignedIdentities {
		id := strings.TrimPrefix(identity.ProviderID, azureutil.ProviderIDPrefix)
		if c.w.Exists(id) {
			continue
		}
		if group, _, _ := strings.Cut(id, "/providers/"); !c.w.Exists(group) {
			world.Put(c.w, group, object{"location": c.location()})
		}
		world.Put(c.w, id, object{"location": c.location()})
		world.Put(c.w, subscription+"/providers/Microsoft.Authorization/roleAssignments/"+uuid.NewString(), object{"properties": object{
			"principalId": world.Get[armmsi.Identity](c.w, id).Properties.PrincipalID, "principalType": "ServicePrincipal",
			"roleDefinitionId": subscription + "/providers/Microsoft.Authorization/roleDefinitions/" + contributor,
		}})
	}
}

// clientSecret returns that of the AzureClusterIdentity, if it has one. It names the operator's principal, so that the operator can use it.
func (c *Cluster) clientSecret() string {
	if c.Identity.Spec.Type != infrav1.ServicePrincipal {
		return ""
	}
	return c.w.Sim.Operator().ClientSecret
}

// storeCloudConfig stores the azure.json of a template's or a pool's machines.
func (c *Cluster) storeCloudConfig(owner client.Object, identities []infrav1.UserAssignedIdentity) {
	vnet, subnet := c.network().Vnet, c.subnet(infrav1.SubnetNode)
	config := object{
		"cloud": c.AzureCluster.Spec.AzureEnvironment, "tenantId": c.Identity.Spec.TenantID, "subscriptionId": c.w.Subscription,
		"resourceGroup": c.group(), "location": c.location(), "vmType": "vmss", "enableVmssFlexNodes": true,
		"vnetName": vnet.Name, "vnetResourceGroup": vnet.ResourceGroup, "subnetName": subnet.Name, "routeTableName": subnet.RouteTable.Name,
		"securityGroupName": subnet.SecurityGroup.Name, "securityGroupResourceGroup": vnet.ResourceGroup,
		"loadBalancerSku": "Standard", "loadBalancerName": ptr.Deref(c.network().NodeOutboundLB, infrav1.LoadBalancerSpec{}).Name,
		"maximumLoadBalancerRuleCount": 250, "useInstanceMetadata": true, "useManagedIdentityExtension": len(identities) > 0,
	}
	if len(identities) > 0 {
		id := strings.TrimPrefix(identities[0].ProviderID, azureutil.ProviderIDPrefix)
		config["userAssignedIdentityID"] = world.Get[armmsi.Identity](c.w, id).Properties.ClientID
	} else {
		config["aadClientId"] = c.Identity.Spec.ClientID
		if secret := c.clientSecret(); secret != "" {
			config["aadClientSecret"] = secret
		}
	}
	text, err := json.MarshalIndent(config, "", "    ")
	require.NoError(c.t, err)
	c.storeProviderSecret(owner.GetName()+"-azure-json", owner, map[string]string{
		"azure.json": string(text), "control-plane-azure.json": string(text), "worker-node-azure.json": string(text),
	})
}

// storeProviderSecret stores a Secret of the provider, which has the cluster's name as the key of its label.
func (c *Cluster) storeProviderSecret(name string, owner client.Object, data map[string]string) {
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{c.name: string(infrav1.ResourceLifecycleOwned)}},
		Type:       corev1.SecretTypeOpaque, Data: map[string][]byte{},
	}
	for key, value := range data {
		secret.Data[key] = []byte(value)
	}
	c.store(secret, byController)
	controlledBy(secret, owner)
}
