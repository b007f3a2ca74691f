package network

import (
	"net/netip"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/to"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/connectivity"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

func TestTheEndpointOfAPublicAPI(t *testing.T) {
	named := &armnetwork.PublicIPAddressPropertiesFormat{IPAddress: new("192.0.2.1"), DNSSettings: &armnetwork.PublicIPAddressDNSSettings{Fqdn: new("demo.example")}}
	for name, tc := range map[string]struct {
		ip           *armnetwork.PublicIPAddressPropertiesFormat
		inSpec, host string
		stall        reason.Reason
	}{
		"is the DNS name":                    {ip: named, host: "demo.example"},
		"is the address if there is no name": {ip: &armnetwork.PublicIPAddressPropertiesFormat{IPAddress: new("192.0.2.1")}, host: "192.0.2.1"},
		"is unknown while there is neither":  {},
		"may be in the spec already":         {ip: named, inSpec: "demo.example", host: "demo.example"},
		"never replaces another in the spec": {ip: named, inSpec: "mine.example", host: "demo.example", stall: reason.InvalidSpec},
	} {
		t.Run(name, func(t *testing.T) {
			host := hostOf(&armnetwork.PublicIPAddress{Properties: tc.ip})
			assert.Equal(t, tc.host, host)
			assert.Equal(t, tc.stall, reason.Of(checkEndpoint(model.API{Host: tc.inSpec}, host)))
		})
	}
}

func TestTheZonesOfAPublicIP(t *testing.T) {
	region := []string{"1", "2", "3"}
	all := to.SliceOfPtrs(region...)
	for name, tc := range map[string]struct {
		live    armnetwork.PublicIPAddress
		written []string
		want    []*string
		stall   reason.Reason
	}{
		"a new one gets the manifest's":              {written: region[:1], want: all[:1]},
		"an existing one may have them in any order": {live: armnetwork.PublicIPAddress{ID: new("id"), Zones: []*string{all[1], all[0]}}, written: region[:2], want: []*string{all[1], all[0]}},
		"an existing one cannot get others":          {live: armnetwork.PublicIPAddress{ID: new("id"), Zones: all}, written: region[:1], want: all, stall: reason.ImmutableField},
		"a new one spans the region's":               {want: all},
		"an existing one keeps its own":              {live: armnetwork.PublicIPAddress{ID: new("id"), Zones: all[:1]}, want: all[:1]},
		"an existing one gains none":                 {live: armnetwork.PublicIPAddress{ID: new("id")}},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, tc.stall, reason.Of(setPublicIP(&tc.live, publicIP(), zones{tc.written, region})))
			assert.Equal(t, tc.want, tc.live.Zones)
			if tc.stall == "" {
				assert.Equal(t, armnetwork.IPAllocationMethodStatic, *tc.live.Properties.PublicIPAllocationMethod)
			}
		})
	}
}

func TestAPublicLoadBalancerKeepsWhatOthersAdded(t *testing.T) {
	api := demo().API
	lb := &armnetwork.LoadBalancer{Properties: &armnetwork.LoadBalancerPropertiesFormat{LoadBalancingRules: []*armnetwork.LoadBalancingRule{{Name: new("theirs")}}}}
	require.NoError(t, setPublicLoadBalancer(lb, demo()))

	require.Len(t, lb.Properties.LoadBalancingRules, 2)
	assert.EqualValues(t, 6443, *lb.Properties.LoadBalancingRules[1].Properties.FrontendPort)
	assert.Len(t, lb.Properties.BackendAddressPools, 2, "one for the API, and one for outbound traffic")
	assert.Equal(t, api.Frontend.Ptr(), lb.Properties.OutboundRules[0].Properties.FrontendIPConfigurations[0].ID)
	assert.False(t, azure.Changes(lb, func(lb *armnetwork.LoadBalancer) { require.NoError(t, setPublicLoadBalancer(lb, demo())) }), "a second reconcile writes nothing")
}

func TestTheFrontendOfAnInternalLoadBalancer(t *testing.T) {
	const static, dynamic = armnetwork.IPAllocationMethodStatic, armnetwork.IPAllocationMethodDynamic
	region := []string{"1", "2"}
	all := to.SliceOfPtrs(region...)
	for name, tc := range map[string]struct {
		exists  bool
		inSpec  netip.Addr
		method  armnetwork.IPAllocationMethod
		address *string
		zones   []*string
	}{
		"a new one spans the zones, and Azure picks its address": {method: dynamic, zones: all},
		"a new one gets the spec's address":                      {inSpec: netip.MustParseAddr("10.0.0.9"), method: static, address: new("10.0.0.9"), zones: all},
		"an existing one keeps its address, and gains no zones":  {exists: true, method: static, address: new("10.0.0.4")},
		"an existing one moves to the spec's address":            {exists: true, inSpec: netip.MustParseAddr("10.0.0.9"), method: static, address: new("10.0.0.9")},
	} {
		t.Run(name, func(t *testing.T) {
			c, lb := demo(), &armnetwork.LoadBalancer{}
			c.API.PrivateIP = tc.inSpec
			api := c.API
			if tc.exists {
				filled(&lb.Properties).FrontendIPConfigurations = []*armnetwork.FrontendIPConfiguration{{
					ID: api.Frontend.Ptr(), Name: new(api.Frontend.Name()),
					Properties: &armnetwork.FrontendIPConfigurationPropertiesFormat{PrivateIPAddress: new("10.0.0.4"), PrivateIPAllocationMethod: new(static)},
				}}
			}
			require.NoError(t, setInternalLoadBalancer(lb, c, api.Listener, zones{byDefault: region}))
			require.Len(t, lb.Properties.FrontendIPConfigurations, 1)
			got := lb.Properties.FrontendIPConfigurations[0]
			assert.Equal(t, tc.method, *got.Properties.PrivateIPAllocationMethod)
			assert.Equal(t, tc.address, got.Properties.PrivateIPAddress)
			assert.Equal(t, tc.zones, got.Zones)
			assert.Equal(t, masters.Ptr(), got.Properties.Subnet.ID)
		})
	}
}

func TestWhichBackendPoolsANICJoins(t *testing.T) {
	c := demo()
	api, outbound := c.API.BackendPool, c.MastersOutbound().Pool
	for name, tc := range map[string]struct {
		subnet    model.ID
		private   bool
		has, want []model.ID
		tags      map[string]*string
	}{
		"a public master joins the API's and the outbound one": {subnet: masters, want: []model.ID{api, outbound}},
		"a private master with a NAT gateway joins the API's":  {subnet: masters, private: true, want: []model.ID{api}},
		"a master stays in other pools, and joins none twice":  {subnet: masters, has: []model.ID{"theirs", upper(api)}, want: []model.ID{"theirs", upper(api), outbound}},
		"a worker joins none":            {subnet: nodes},
		"a master that leaves stays out": {subnet: masters, tags: map[string]*string{model.LeavingTag: new("true")}},
	} {
		t.Run(name, func(t *testing.T) {
			c := c
			c.API.Private = tc.private
			config := &armnetwork.InterfaceIPConfigurationPropertiesFormat{Subnet: &armnetwork.Subnet{ID: tc.subnet.Ptr()}}
			for _, pool := range tc.has {
				config.LoadBalancerBackendAddressPools = append(config.LoadBalancerBackendAddressPools, &armnetwork.BackendAddressPool{ID: pool.Ptr()})
			}
			join := joinPools(c, connectivity.Attach(c, liveSubnet(masters, model.Links{NATGateway: "gateway"})))
			join(&armnetwork.Interface{Tags: tc.tags, Properties: &armnetwork.InterfacePropertiesFormat{IPConfigurations: []*armnetwork.InterfaceIPConfiguration{{Properties: config}}}})
			var got []model.ID
			for _, pool := range config.LoadBalancerBackendAddressPools {
				got = append(got, model.IDOf(pool.ID))
			}
			assert.Equal(t, tc.want, got)
		})
	}
}
