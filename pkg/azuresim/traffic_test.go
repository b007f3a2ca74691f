package azuresim_test

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/fabric"
)

const behindNSG = `, "networkSecurityGroup": {"id": "$/Network/networkSecurityGroups/nsg"}`

// withPublicAPI makes a public load balancer, and a subnet with these rules and a NAT gateway.
func (a *azure) withPublicAPI(rules ...string) *azure {
	a.withSubnet().putNSG(rules...).must(a)
	await(a.beginIP("api", "api")).must(a)
	await(a.beginIP("out", "out")).must(a)
	await(a.beginNAT("out")).must(a)
	await(a.beginSubnet("nodes", "10.0.0.0/28", behindNSG+`, "natGateway": {"id": "$/Network/natGateways/nat"}`)).must(a)
	await(a.beginLB(publicFrontend)).must(a)
	return a
}

func (a *azure) publicIP(name string) *armnetwork.PublicIPAddressPropertiesFormat {
	return try(a.network.NewPublicIPAddressesClient().Get(a.ctx, group, name, nil)).must(a).Properties
}

// serve runs a server on the machine that answers with its name, and is ready until told otherwise.
func (a *azure) serve(m fabric.Machine) (unready *atomic.Bool) {
	unready = new(atomic.Bool)
	server := &httptest.Server{
		Listener: try(net.Listen("tcp", m.Loopback.String()+":6443")).must(a),
		Config: &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/readyz" && unready.Load() {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
			fmt.Fprint(w, m.ComputerName)
		})},
	}
	server.StartTLS()
	a.Cleanup(server.Close)
	return unready
}

type dialer = func(ctx context.Context, address string) (net.Conn, error)

func (a *azure) outside(ctx context.Context, address string) (net.Conn, error) {
	return a.sim.Dial(ctx, "tcp", address)
}

func direct(ctx context.Context, address string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", address)
}

// ask returns the name of the machine that answers at the host, or why none does.
func ask(dial dialer, host string) string {
	client := http.Client{Transport: &http.Transport{
		DisableKeepAlives: true,
		TLSClientConfig:   &tls.Config{InsecureSkipVerify: true},
		DialContext:       func(ctx context.Context, _, address string) (net.Conn, error) { return dial(ctx, address) },
	}}
	response, err := client.Get("https://" + host + ":6443")
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	name, _ := io.ReadAll(response.Body)
	return string(name)
}

func TestLoadBalancerListensOnItsAddressAndItsName(t *testing.T) {
	a := newAzure(t).withPublicAPI(rule("api", 100, "Allow", "Internet"))
	a.serve(a.withVM("vm", inPool))
	ip := a.publicIP("api")
	assert.Equal(t, "vm", ask(direct, *ip.IPAddress))
	assert.Equal(t, "vm", ask(direct, *ip.DNSSettings.Fqdn))
}

func TestLoadBalancerSpreadsOverHealthyBackendsOnly(t *testing.T) {
	a := newAzure(t).withPublicAPI(rule("api", 100, "Allow", "*"))
	first, second := a.serve(a.withVM("one", inPool)), a.serve(a.withVM("two", inPool))
	address := *a.publicIP("api").IPAddress
	assert.ElementsMatch(t, []string{"one", "two"}, []string{ask(a.outside, address), ask(a.outside, address)})
	first.Store(true)
	a.eventually(func() bool { return ask(a.outside, address)+ask(a.outside, address) == "twotwo" })
	second.Store(true)
	a.eventually(func() bool { return strings.Contains(ask(a.outside, address), "no healthy backend") })
}

func TestStandardAddressAdmitsNothingWithoutARule(t *testing.T) {
	a := newAzure(t).withPublicAPI()
	a.serve(a.withVM("vm", inPool))
	address := *a.publicIP("api").IPAddress
	assert.Contains(t, ask(a.outside, address), "DenyAllInBound")
	assert.NotEqual(t, "vm", ask(direct, address))
	await(a.beginSubnet("nodes", "10.0.0.0/28", "")).must(a)
	assert.Contains(t, ask(a.outside, address), "admits nothing")
}

func TestMachineReachesAPublicFrontendFromItsOutboundAddress(t *testing.T) {
	a := newAzure(t).withPublicAPI(rule("vnet", 100, "Allow", "VirtualNetwork"))
	vm := a.withVM("vm", inPool)
	a.serve(vm)
	address := *a.publicIP("api").IPAddress
	assert.Contains(t, ask(vm.Cloud.Dial, address), "DenyAllInBound")
	a.putNSG(rule("nat", 100, "Allow", *a.publicIP("out").IPAddress)).must(a)
	assert.Equal(t, "vm", ask(vm.Cloud.Dial, address))
	assert.Contains(t, ask(a.outside, address), "DenyAllInBound")
}

func TestPacketsMeetTheRulesOfTheirProtocol(t *testing.T) {
	a := newAzure(t).withPublicAPI(rule("api", 100, "Allow", "Internet"), rule("block", 101, "Deny", "VirtualNetwork"))
	server, client := a.withVM("server", inPool), a.withVM("client", "")
	a.serve(server)
	private, public := netip.AddrPortFrom(server.Address, 6443), netip.MustParseAddrPort(*a.publicIP("api").IPAddress+":6443")

	assert.Equal(t, fabric.Route{Machine: server.Loopback, From: client.Address, To: private}, try(client.Cloud.Route(a.ctx, "Udp", private)).must(a))
	_, err := client.Cloud.Route(a.ctx, "Tcp", private)
	assert.ErrorContains(t, err, "rule block")

	outbound := netip.MustParseAddr(*a.publicIP("out").IPAddress)
	assert.Equal(t, fabric.Route{Machine: server.Loopback, From: outbound, To: private}, try(client.Cloud.Route(a.ctx, "Tcp", public)).must(a))
	_, err = client.Cloud.Route(a.ctx, "Udp", public)
	assert.ErrorContains(t, err, "no rule for this port")
}

func TestDenyRuleAlsoStopsProbes(t *testing.T) {
	a := newAzure(t).withPublicAPI(rule("api", 100, "Allow", "Internet"), rule("block", 101, "Deny", "*"))
	a.serve(a.withVM("vm", inPool))
	assert.Contains(t, ask(a.outside, *a.publicIP("api").IPAddress), "no healthy backend: rule block")
}

func TestMachineNeedsAnOutboundPath(t *testing.T) {
	a := newAzure(t).withPublicAPI()
	vm := a.withVM("vm", inPool)
	require.NoError(t, vm.Cloud.Internet())
	await(a.beginSubnet("nodes", "10.0.0.0/28", "")).must(a)
	require.ErrorContains(t, vm.Cloud.Internet(), "no NAT gateway")

	balancers := a.network.NewLoadBalancersClient()
	lb := try(balancers.Get(a.ctx, group, "lb", nil)).must(a).LoadBalancer
	lb.Properties.LoadBalancingRules[0].Properties.DisableOutboundSnat = new(true)
	lb.Properties.OutboundRules = model[[]*armnetwork.OutboundRule](a, `[{"name": "out", "properties": {"protocol": "All",
		"frontendIPConfigurations": [{"id": %q}], "backendAddressPool": {"id": %q}}}]`, *lb.Properties.FrontendIPConfigurations[0].ID, *lb.Properties.BackendAddressPools[0].ID)
	await(balancers.BeginCreateOrUpdate(a.ctx, group, "lb", lb, nil)).must(a)
	assert.NoError(t, vm.Cloud.Internet())
}

func TestInternalLoadBalancerHasNoHairpin(t *testing.T) {
	a := newAzure(t).withSubnet()
	await(a.beginLB(internalFrontend)).must(a)
	a.withZone()
	master, worker := a.withVM("master", inPool), a.withVM("worker", "")
	a.serve(master)
	assert.Equal(t, "master", ask(worker.Cloud.Dial, "api.cluster.internal"))
	assert.Equal(t, "master", ask(a.outside, "api.cluster.internal"))
	assert.Contains(t, ask(master.Cloud.Dial, "api.cluster.internal"), "cannot reach itself")
}

func TestOtherNetworkIsReachedOnlyThroughAPeering(t *testing.T) {
	a := newAzure(t).withSubnet()
	server := a.withVM("server", "")
	a.serve(server)
	a.withZone()
	await(a.beginVNet("hub", "10.1.0.0/16", `, "subnets": [{"name": "nodes", "properties": {"addressPrefix": "10.1.0.0/24"}}]`)).must(a)
	nic := model[armnetwork.Interface](a, "{%s}", strings.Replace(nicJSON(""), "/vnet/", "/hub/", 1))
	await(a.network.NewInterfacesClient().BeginCreateOrUpdate(a.ctx, group, "client", nic, nil)).must(a)
	a.putVM("client").must(a)
	dial := a.host.machine("client").Cloud.Dial

	a.peer("hub", "vnet").must(a)
	assert.Contains(t, ask(dial, server.Address.String()), "no route to host")
	a.peer("vnet", "hub").must(a)
	assert.Equal(t, "server", ask(dial, server.Address.String()))
	assert.Contains(t, ask(dial, "api.cluster.internal"), "no such host", "the zone is not linked to the hub")
}

func TestDialReachesOnlyWhatWasHandedOut(t *testing.T) {
	a := newAzure(t)
	_, err := a.outside(a.ctx, strings.TrimPrefix(a.sim.URL(), "https://"))
	assert.ErrorContains(t, err, "no route to host")
	assert.Contains(t, ask(a.outside, "localhost"), "no such host")
}

func TestDroppedTrafficHangsUntilItIsRestored(t *testing.T) {
	a := newAzure(t).withPublicAPI(rule("api", 100, "Allow", "Internet"))
	a.serve(a.withVM("vm", inPool))
	address := *a.publicIP("api").IPAddress
	restore := a.sim.DropTraffic(address + ":6443")
	assert.NotEqual(t, "vm", ask(func(ctx context.Context, address string) (net.Conn, error) {
		ctx, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
		defer cancel()
		return a.outside(ctx, address)
	}, address))
	restore()
	assert.Equal(t, "vm", ask(a.outside, address))
}
