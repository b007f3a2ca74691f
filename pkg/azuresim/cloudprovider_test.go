package azuresim_test

import (
	"net/http"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/pkg/azuresim"
)

// These tests send what Azure's cloud provider does.

func TestTheCloudProvidersAPIVersionsAreServed(t *testing.T) {
	a := newAzure(t).withSubnet()
	await(a.beginSet(a.pool(1))).must(a)
	for version, paths := range map[string][]string{
		"2025-04-01": {"Compute/virtualMachines", "Compute/virtualMachineScaleSets", "Compute/virtualMachineScaleSets/set/virtualMachines"},
		"2026-01-01": {
			subnetPath, "Network/loadBalancers", "Network/networkInterfaces", "Network/networkSecurityGroups",
			"Network/privateLinkServices", "Network/publicIPAddresses",
		},
	} {
		for _, path := range paths {
			response, body := a.raw(http.MethodGet, *a.id(path)+"?api-version="+version, "")
			assert.Equal(t, http.StatusOK, response.StatusCode, body)
			_, body = a.raw(http.MethodGet, *a.id(path)+"?api-version=2024-01-01", "")
			assert.Contains(t, body, "InvalidApiVersionParameter")
		}
	}
}

func TestAnyRoleInASubscriptionShowsComputesZones(t *testing.T) {
	a := newAzure(t)
	p := a.sim.AddPrincipal("masters")
	masters := a.as(p)
	masters.options.APIVersion = "2021-04-01"
	providers := client(masters, armresources.NewProvidersClient)
	describe := func() result[armresources.ProvidersClientGetResponse] {
		return try(providers.Get(a.ctx, "Microsoft.Compute", nil))
	}
	describe().refused(a, 403, "AuthorizationFailed")

	a.sim.Assign(p, azuresim.Role{Actions: []string{"Microsoft.Network/*/read"}}, a.groupID())
	zones := map[string]int{}
	for _, mapping := range describe().must(a).ResourceTypes[0].ZoneMappings {
		zones[*mapping.Location] = len(mapping.Zones)
	}
	assert.Equal(t, 3, zones["westeurope"])
	assert.Zero(t, zones["westus"])
}

func networkConfigurations(more string) string {
	return `{"networkInterfaceConfigurations": [{"name": "nic", "properties": {"primary": true,
		"ipConfigurations": [{"name": "main", "properties": {"subnet": ` + nodesSubnet + more + `}}]}}]}`
}

func (a *azure) backends() (ids []string) {
	pool := try(a.network.NewLoadBalancerBackendAddressPoolsClient().Get(a.ctx, group, "lb", "pool", nil)).must(a)
	for _, config := range pool.Properties.BackendIPConfigurations {
		ids = append(ids, *config.ID)
	}
	return ids
}

func TestPutOfOnlyANetworkProfileKeepsTheRestOfTheSet(t *testing.T) {
	a := newAzure(t).withSubnet()
	await(a.beginLB(internalFrontend)).must(a)
	identity := *a.id("ManagedIdentity/userAssignedIdentities/workers")
	a.raw(http.MethodPut, identity+"?api-version=2024-11-30", `{"location": "westeurope"}`)
	set := a.pool(1)
	set.Tags, set.Zones = map[string]*string{"team": new("shop")}, []*string{new("2")}
	set.Identity = model[*armcompute.VirtualMachineScaleSetIdentity](a, `{"type": "UserAssigned", "userAssignedIdentities": {%q: {}}}`, identity)
	want := await(a.beginSet(set)).must(a).VirtualMachineScaleSet

	p := a.sim.AddPrincipal("masters")
	a.sim.Assign(p, azuresim.Role{Actions: []string{"Microsoft.Compute/*", "Microsoft.Network/*"}}, a.groupID())
	try(a.as(p).beginSet(set)).refused(a, 403, "LinkedAuthorizationFailed")
	got := await(a.as(p).beginSet(model[armcompute.VirtualMachineScaleSet](a,
		`{"location": "westeurope", "properties": {"virtualMachineProfile": {"networkProfile": %s}}}`, networkConfigurations(inPool)))).must(a)
	want.Etag, want.Properties.VirtualMachineProfile.NetworkProfile = got.Etag, got.Properties.VirtualMachineProfile.NetworkProfile
	assert.Equal(t, want, got.VirtualMachineScaleSet)
	assert.Empty(t, a.backends(), "the model does not reach an instance that exists")

	await(a.beginSet(model[armcompute.VirtualMachineScaleSet](a, `{"location": "westeurope", "sku": {"capacity": 2}}`))).must(a)
	assert.Equal(t, []string{*want.ID + "/virtualMachines/1/networkInterfaces/nic/ipConfigurations/main"}, a.backends())
	assert.Equal(t, "secret", string(a.host.machine("pool000001").CustomData))
}

func (a *azure) beginInstance(id, properties string) (*runtime.Poller[armcompute.VirtualMachineScaleSetVMsClientUpdateResponse], error) {
	return a.compute.NewVirtualMachineScaleSetVMsClient().BeginUpdate(a.ctx, group, "set", id,
		model[armcompute.VirtualMachineScaleSetVM](a, `{"location": "westeurope", "properties": {%s}}`, properties), nil)
}

func TestPutOfAnInstanceChangesOnlyItsBackendPools(t *testing.T) {
	a := newAzure(t).withSubnet()
	await(a.beginLB(internalFrontend)).must(a)
	await(a.beginSet(a.pool(2))).must(a)
	before := a.instances()[0]
	const size = `"hardwareProfile": {"vmSize": "Standard_D2s_v3"}, `

	joined := await(a.beginInstance("0", size+`"networkProfileConfiguration": `+networkConfigurations(inPool))).must(a)
	assert.Equal(t, []string{*before.Properties.NetworkProfile.NetworkInterfaces[0].ID + "/ipConfigurations/main"}, a.backends())
	assert.Equal(t, before.Properties.VMID, joined.Properties.VMID)
	assert.False(t, *joined.Properties.LatestModelApplied)
	assert.True(t, *a.instances()[1].Properties.LatestModelApplied)
	try(a.network.NewLoadBalancersClient().BeginDelete(a.ctx, group, "lb", nil)).refused(a, 400, "LoadBalancerBackendAddressPoolInUse")

	leave := size + `"networkProfileConfiguration": ` + networkConfigurations("")
	try(a.sending("If-Match", *before.Etag).beginInstance("0", leave)).refused(a, 412, "PreconditionFailed")
	await(a.sending("If-Match", *joined.Etag).beginInstance("0", leave)).must(a)
	assert.Empty(t, a.backends())
	_, boots := a.host.counts()
	assert.Equal(t, 2, boots)
}

func TestPutOfAnInstanceIsChecked(t *testing.T) {
	a := newAzure(t).withSubnet()
	await(a.beginSet(a.pool(1))).must(a)
	join := `"networkProfileConfiguration": ` + networkConfigurations(inPool)
	try(a.beginInstance("0", join)).refused(a, 400, "InvalidResourceReference")
	await(a.beginLB(internalFrontend)).must(a)
	try(a.beginInstance("7", join)).refused(a, 400, "InvalidParameter")
	try(a.beginInstance("0", `"hardwareProfile": {"vmSize": "Standard_D4s_v3"}`)).refused(a, 400, "NotSimulated")
	try(a.beginInstance("0", `"networkProfileConfiguration": `+networkConfigurations(`, "primary": true`))).refused(a, 400, "NotSimulated")

	p := a.sim.AddPrincipal("masters")
	a.sim.Assign(p, azuresim.Role{Actions: []string{"Microsoft.Compute/*", "*/subnets/join/action"}}, a.groupID())
	try(a.as(p).beginInstance("0", join)).refused(a, 403, "LinkedAuthorizationFailed")

	a.sim.SetSpeed(frozen)
	try(a.compute.NewVirtualMachineScaleSetVMsClient().BeginDelete(a.ctx, group, "set", "0", nil)).must(a)
	try(a.beginInstance("0", join)).refused(a, 409, "OperationNotAllowed")
}

func TestANICIsBehindOneLoadBalancerOfEachType(t *testing.T) {
	a := newAzure(t).withSubnet()
	await(a.beginIP("api", "api")).must(a)
	await(a.beginLB(internalFrontend)).must(a)
	join := func(name, frontend string) result[armnetwork.InterfacesClientCreateOrUpdateResponse] {
		await(a.network.NewLoadBalancersClient().BeginCreateOrUpdate(a.ctx, group, name, model[armnetwork.LoadBalancer](a,
			`{"location": "westeurope", "sku": {"name": "Standard"}, "properties": {
				"frontendIPConfigurations": [{"name": "front", "properties": {%s}}], "backendAddressPools": [{"name": "pool"}]}}`, frontend), nil)).must(a)
		return a.putNIC("nic", `, "loadBalancerBackendAddressPools": [
			{"id": "$/Network/loadBalancers/lb/backendAddressPools/pool"}, {"id": "$/Network/loadBalancers/`+name+`/backendAddressPools/pool"}]`)
	}
	join("public", publicFrontend).must(a)
	join("internal", `"subnet": `+nodesSubnet).refused(a, 400, "NetworkInterfaceUsesMultipleLoadBalancersOfSameType")
}

func TestRulesShareABackendPortOnlyWithAFloatingIP(t *testing.T) {
	a := newAzure(t).withSubnet()
	lb := await(a.beginLB(internalFrontend)).must(a).LoadBalancer
	second := *lb.Properties.LoadBalancingRules[0].Properties
	second.FrontendPort = new(int32(443))
	lb.Properties.LoadBalancingRules = append(lb.Properties.LoadBalancingRules, &armnetwork.LoadBalancingRule{Name: new("second"), Properties: &second})
	balancers := a.network.NewLoadBalancersClient()
	try(balancers.BeginCreateOrUpdate(a.ctx, group, "lb", lb, nil)).refused(a, 400, "RulesUseSameBackendPortProtocolAndPool")

	second.FrontendPort, second.EnableFloatingIP = new(int32(6443)), new(true)
	second.FrontendIPConfiguration = &armnetwork.SubResource{ID: new(*lb.ID + "/frontendIPConfigurations/second")}
	lb.Properties.FrontendIPConfigurations = append(lb.Properties.FrontendIPConfigurations,
		model[*armnetwork.FrontendIPConfiguration](a, `{"name": "second", "properties": {"subnet": %s}}`, nodesSubnet))
	await(balancers.BeginCreateOrUpdate(a.ctx, group, "lb", lb, nil)).must(a)
}

func TestAPrivateLinkServiceHoldsItsLoadBalancer(t *testing.T) {
	a := newAzure(t).withSubnet()
	await(a.beginLB(internalFrontend)).must(a)
	services, balancers := a.network.NewPrivateLinkServicesClient(), a.network.NewLoadBalancersClient()
	service := model[armnetwork.PrivateLinkService](a, `{"location": "westeurope", "properties": {
		"loadBalancerFrontendIpConfigurations": [{"id": "$/Network/loadBalancers/lb/frontendIPConfigurations/front"}],
		"ipConfigurations": [{"name": "nat", "properties": {"primary": true, "subnet": %s}}]}}`, nodesSubnet)
	try(services.BeginCreateOrUpdate(a.ctx, group, "pls", service, nil)).refused(a, 400, "PrivateLinkServiceCannotBeCreatedInSubnetThatHasNetworkPoliciesEnabled")
	await(a.beginSubnet("nodes", "10.0.0.0/28", `, "privateLinkServiceNetworkPolicies": "Disabled"`)).must(a)
	made := await(services.BeginCreateOrUpdate(a.ctx, group, "pls", service, nil)).must(a)
	require.Equal(t, "10.0.0.4", *made.Properties.IPConfigurations[0].Properties.PrivateIPAddress)

	try(balancers.BeginDelete(a.ctx, group, "lb", nil)).refused(a, 400, "CannotDeleteLoadBalancerWithPrivateLinkService")
	await(services.BeginDelete(a.ctx, group, "pls", nil)).must(a)
	await(balancers.BeginDelete(a.ctx, group, "lb", nil)).must(a)
}
