package azuresim_test

import (
	"net/http"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/stretchr/testify/assert"
)

func (a *azure) putNATRule(name string, port int) result[armnetwork.InboundNatRulesClientCreateOrUpdateResponse] {
	return await(a.network.NewInboundNatRulesClient().BeginCreateOrUpdate(a.ctx, group, "lb", name, model[armnetwork.InboundNatRule](a,
		`{"properties": {"protocol": "Tcp", "frontendPort": %d, "backendPort": 22,
			"frontendIPConfiguration": {"id": "$/Network/loadBalancers/lb/frontendIPConfigurations/front"}}}`, port), nil))
}

func TestAnInboundNATRuleHoldsItsPortAndServesOneNIC(t *testing.T) {
	const withRule = inPool + `, "loadBalancerInboundNatRules": [{"id": "$/Network/loadBalancers/lb/inboundNatRules/ssh"}]`
	a := newAzure(t).withSubnet()
	a.withIPs("api")
	await(a.beginLB(publicFrontend)).must(a)
	rules, balancers := a.network.NewInboundNatRulesClient(), a.network.NewLoadBalancersClient()

	a.putNIC("one", withRule).refused(a, http.StatusBadRequest, "InvalidResourceReference")
	a.putNATRule("ssh", 22).must(a)
	a.putNATRule("again", 22).refused(a, http.StatusBadRequest, "RulesUseSameFrontendPortAndProtocol")
	a.putNATRule("api", 6443).refused(a, http.StatusBadRequest, "RulesUseSameFrontendPortAndProtocol")
	a.putNIC("one", withRule).must(a)
	a.putNIC("two", withRule).refused(a, http.StatusBadRequest, "InboundNatRuleInUse")

	lb := try(balancers.Get(a.ctx, group, "lb", nil)).must(a).LoadBalancer
	lb = await(balancers.BeginCreateOrUpdate(a.ctx, group, "lb", lb, nil)).must(a).LoadBalancer
	assert.Equal(t, a.id("Network/networkInterfaces/one/ipConfigurations/main"), lb.Properties.InboundNatRules[0].Properties.BackendIPConfiguration.ID)

	await(a.beginLB(publicFrontend)).refused(a, http.StatusBadRequest, "InboundNatRuleInUse")
	await(rules.BeginDelete(a.ctx, group, "lb", "ssh", nil)).refused(a, http.StatusBadRequest, "InboundNatRuleInUse")
	await(a.network.NewInterfacesClient().BeginDelete(a.ctx, group, "one", nil)).must(a)
	await(rules.BeginDelete(a.ctx, group, "lb", "ssh", nil)).must(a)
	assert.Empty(t, try(balancers.Get(a.ctx, group, "lb", nil)).must(a).Properties.InboundNatRules)
}
