//go:build cloudprovider

package cloudprovider_test

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
)

const (
	port               = 443
	internalAnnotation = "service.beta.kubernetes.io/azure-load-balancer-internal"
)

// services returns a public Service, and an internal one that has a private link service too.
func services() []*corev1.Service {
	service := func(name string, annotations map[string]string) *corev1.Service {
		return &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name, Annotations: annotations},
			Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer, Ports: []corev1.ServicePort{{Port: port}}},
		}
	}
	return []*corev1.Service{
		service("public", nil),
		service("internal", map[string]string{internalAnnotation: "true", "service.beta.kubernetes.io/azure-pls-create": "true"}),
	}
}

// checkServices returns why Azure would not bring each Service's connections to exactly the workers.
// No connection is made, since simulated nodes have no kube-proxy.
func (c *cluster) checkServices() error {
	for _, service := range services() {
		if err := c.checkService(service); err != nil {
			return fmt.Errorf("the Service %s: %w", service.Name, err)
		}
	}
	return nil
}

func (c *cluster) checkService(service *corev1.Service) error {
	err := c.api.Get(c.T.Context(), client.ObjectKeyFromObject(service), service)
	if err = cmp.Or(err, world.Unless(len(service.Status.LoadBalancer.Ingress) == 1, "it has no address")); err != nil {
		return err
	}
	address := simulatedAddress(service.Status.LoadBalancer.Ingress[0].IP)
	if metav1.HasAnnotation(service.ObjectMeta, internalAnnotation) {
		return cmp.Or(c.checkBalancer(name+"-internal", address), c.checkPrivateLinkService())
	}
	return cmp.Or(c.checkBalancer(name, address), c.checkSecurityGroup(address))
}

func (c *cluster) checkBalancer(balancer, address string) error {
	lb, err := world.Find[armnetwork.LoadBalancer](c.World, c.Network(name, "loadBalancers/"+balancer))
	if err != nil {
		return err
	}
	for _, rule := range lb.Properties.LoadBalancingRules {
		if p := rule.Properties; *p.FrontendPort == port && c.addressOf(*p.FrontendIPConfiguration.ID) == address {
			backends, workers := c.backendsOf(*p.BackendAddressPool.ID), c.workerIDs()
			return world.Unless(len(workers) == workerCount && slices.Equal(backends, workers), "its backends are %v, and the workers %v", backends, workers)
		}
	}
	return fmt.Errorf("the load balancer %s has no rule for %s", balancer, address)
}

func (c *cluster) addressOf(frontendID string) string {
	frontend := world.Get[armnetwork.FrontendIPConfiguration](c.World, frontendID).Properties
	if frontend.PublicIPAddress == nil {
		return *frontend.PrivateIPAddress
	}
	return *world.Get[armnetwork.PublicIPAddress](c.World, *frontend.PublicIPAddress.ID).Properties.IPAddress
}

// backendsOf returns the machines in a pool, as workerIDs names them.
func (c *cluster) backendsOf(poolID string) (ids []string) {
	for _, config := range world.Get[armnetwork.BackendAddressPool](c.World, poolID).Properties.BackendIPConfigurations {
		nicID := path.Dir(path.Dir(*config.ID))
		machine := path.Dir(path.Dir(nicID)) // An instance's NIC is its child.
		if nic, err := world.Find[armnetwork.Interface](c.World, nicID); err == nil && nic.Properties.VirtualMachine != nil {
			machine = *nic.Properties.VirtualMachine.ID
		}
		ids = append(ids, strings.ToLower(machine))
	}
	slices.Sort(ids)
	return ids
}

func (c *cluster) nodeRules() []*armnetwork.SecurityRule {
	return world.Get[armnetwork.SecurityGroup](c.World, c.Network(name, "networkSecurityGroups/demo-node-nsg")).Properties.SecurityRules
}

func (c *cluster) checkSecurityGroup(address string) error {
	holds := func(one *string, many []*string, value string) bool {
		return slices.ContainsFunc(append(many, one), func(s *string) bool { return ptr.Deref(s, "") == value })
	}
	open := slices.ContainsFunc(c.nodeRules(), func(rule *armnetwork.SecurityRule) bool {
		p := rule.Properties
		return *p.Access == armnetwork.SecurityRuleAccessAllow && holds(p.SourceAddressPrefix, p.SourceAddressPrefixes, "Internet") &&
			holds(p.DestinationAddressPrefix, p.DestinationAddressPrefixes, address) && holds(p.DestinationPortRange, p.DestinationPortRanges, strconv.Itoa(port))
	})
	return world.Unless(open, "the workers' security group does not open %s", address)
}

func (c *cluster) checkPrivateLinkService() error {
	all := world.List[armnetwork.PrivateLinkService](c.World, c.Network(name, "privateLinkServices"))
	if len(all) != 1 {
		return fmt.Errorf("there are %d private link services", len(all))
	}
	subnet := world.Get[armnetwork.Subnet](c.World, *all[0].Properties.IPConfigurations[0].Properties.Subnet.ID)
	return world.Unless(*subnet.Properties.PrivateLinkServiceNetworkPolicies == "Disabled", "the subnet %s has its network policies again", *subnet.Name)
}
