package ipam

import (
	"fmt"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/pkg/ipam"
)

func dualStackWorld(t *testing.T) *world {
	w := newWorld(t)
	w.network.Pods.CIDRBlocks = []string{"192.168.0.0/16", "fd99::/56"}
	return w
}

func withControlPlaneSubnet(ranges ...string) change {
	return func(infra *infrav1.AzureCluster) {
		withSubnet("masters", ranges...)(infra)
		entryOf(infra, "masters").Role = infrav1.SubnetControlPlane
	}
}

func TestIPv6RangesAreAllocatedRestoredAndReleasedAsIPv4OnesAre(t *testing.T) {
	w := dualStackWorld(t)
	w.settings.IPAM.Reserved = parseAll([]string{"fd12::/56"})
	w.cloud.put(vnetID(subscription, "x", "unmanaged"), nil, "172.16.0.0/16", "FD12:0:0:100::/60")
	d := w.daemon()
	w.apply("first")
	assert.Equal(t, []string{"10.0.0.0/20", "fd12:0:0:200::/56", "10.0.0.0/24,fd12:0:0:200::/64"}, d.allocate("first"))

	w.apply("a")
	w.addPool("a-pool")
	vnet, p := d.build("a"), d.poolScope("a-pool")
	vnet.subnets["a-pool"] = fakeSubnet{d.allocatePool(p), p.Cluster.Network.NodeSecurityGroup.ID}
	d.remove("first") // A new allocation would now give other ranges.
	spec, held := w.infra("a").Spec, []string{
		"a.subnet-ipv6.a-controlplane-subnet fd12:0:0:300::/64", "a.subnet-ipv6.a-pool fd12:0:0:301::/64",
		"a.subnet.a-controlplane-subnet 10.0.16.0/24", "a.subnet.a-pool 10.0.17.0/24", "a.vnet 10.0.16.0/20", "a.vnet-ipv6 fd12:0:0:300::/56",
	}
	require.Equal(t, held, w.held())
	assert.Equal(t, []string{"10.0.17.0/24", "fd12:0:0:301::/64"}, entryOf(w.infra("a"), "a-pool").CIDRBlocks)
	assert.NoError(t, testutil.CollectAndCompare(d, strings.NewReader(fmt.Sprintf(`
# HELP azure_operator_ipam_used_ratio The share of a parent range that can no longer be allocated.
# TYPE azure_operator_ipam_used_ratio gauge
azure_operator_ipam_used_ratio{parent="10.0.0.0/8",scope="global"} 0.000244140625
azure_operator_ipam_used_ratio{parent="fd12::/48",scope="global"} 0.0078125
azure_operator_ipam_used_ratio{parent="10.0.16.0/20",scope=%[1]q} 0.125
azure_operator_ipam_used_ratio{parent="fd12:0:0:300::/56",scope=%[1]q} 0.0078125
`, vnet.id.Key()))))

	reapply := func() { w.apply("a", rangeless) }
	for name, lose := range map[string]func(){"the mirror": reapply, "the claims": w.loseClaims, "both": func() { reapply(); w.loseClaims() }} {
		lose()
		require.NoError(t, chain.Join(d.tryCluster("a"), d.tryPool("a-pool")), name)
		assert.Equal(t, spec, w.infra("a").Spec, name)
		assert.Equal(t, held, w.held(), name)
	}
	idle := w.daemon()
	require.NoError(t, chain.Join(idle.tryCluster("a"), idle.tryPool("a-pool")))
	assert.Zero(t, idle.requests.Load())

	require.NoError(t, d.Subnet().EnsureDeleted(t.Context(), deletionOf(d.poolScope("a-pool"))))
	assert.Len(t, w.held(), 4)
	d.remove("a")
	assert.Empty(t, w.held())
}

func TestWithoutAFlagIPv6RangesComeFromTheInstallationsOwn(t *testing.T) {
	w := dualStackWorld(t)
	w.settings.IPAM.IPv6CIDR = parse("")
	w.apply("a")
	assert.True(t, ipam.Covers(ipam.UniqueLocal("test"), parse(w.daemon().allocate("a")[1])))
}

func TestTheFamilyThatIsNotWrittenIsAllocated(t *testing.T) {
	w := newWorld(t)
	d := w.daemon()
	w.apply("a", withRanges("FD77:0::/48"), withSubnet("db", "fd77::/64"))
	assert.Equal(t, []string{"fd77::/48", "10.0.0.0/20", "10.0.0.0/24,fd77:0:0:1::/64", "10.0.1.0/24,fd77::/64"}, d.allocate("a"))
	assert.Equal(t, []string{"FD77:0::/48", "10.0.0.0/20"}, w.infra("a").Spec.NetworkSpec.Vnet.CIDRBlocks, "the user's spelling and order stay")

	w.apply("a", rangeless)
	d.allocate("a")
	assert.Equal(t, []string{"a.subnet.a-controlplane-subnet 10.0.0.0/24", "a.vnet 10.0.0.0/20"}, w.held(), "nothing asks for IPv6 any more")
}

func TestABadIPv6RangeIsRefused(t *testing.T) {
	for name, c := range map[string]struct {
		changes []change
		want    []string
	}{
		"within the pods":     {[]change{withRanges("fd99::/60")}, []string{"RangeInUse", "lies within fd99::/56"}},
		"a subnet among pods": {[]change{withRanges("fd99::/48"), withSubnet("db", "fd99::/64")}, []string{"RangeInUse", "clusterNetwork.pods"}},
		"outside the VNet":    {[]change{withRanges("fd77::/48"), withSubnet("db", "fd78::/64")}, []string{"InvalidRange", "outside the VNet's fd77::/48:"}},
		"only the subnet's":   {[]change{withRanges("10.9.0.0/16"), withSubnet("db", "fd78::/64")}, []string{"InvalidRange", "an IPv6 range and the VNet has none"}},
		"no room for subnets": {[]change{withRanges("fd77::/64"), withSubnet("db")}, []string{"RangesExhausted", "no /64 is free"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := dualStackWorld(t)
			w.apply("first")
			w.daemon().allocate("first")
			w.apply("a", c.changes...)
			requireStall(t, w.daemon().tryCluster("a"), c.want[0], c.want[1])
		})
	}
}

func TestIPv6RangesInAzureAreLeftAloneUnlessTheClusterAsksForIPv6(t *testing.T) {
	w := newWorld(t)
	d := w.daemon()
	w.apply("own")
	own := d.build("own")
	own.ranges = append(own.ranges, "fd55::/48")
	hub := w.cloud.put(vnetID(subscription, "net", "hub"), nil, "fd66::/48", "172.16.0.0/16")
	hub.subnets["both"], hub.subnets["old"] = fakeSubnet{cidr: "fd66::/64,172.16.0.0/24"}, fakeSubnet{cidr: "172.16.1.0/24"}
	w.apply("own", rangeless)
	w.loseClaims()
	w.apply("new")
	d.allocate("new") // It restores the others' claims.
	assert.Equal(t, []string{"10.0.0.0/20", "10.0.0.0/24"}, d.allocate("own"))
	w.apply("a", inVNet("net", "hub"), withSubnet("both"))
	assert.Equal(t, []string{"172.16.0.0/16", "172.16.2.0/24", "172.16.0.0/24"}, d.allocate("a"))
	assert.NotContains(t, strings.Join(w.held(), " "), "ipv6")

	w.network.Pods.CIDRBlocks = []string{"fd99::/56"}
	w.apply("b", inVNet("net", "hub"), withSubnet("old"))
	requireStall(t, d.tryCluster("b"), "InvalidRange", "subnets/old is someone else's and has no IPv6 range")
	w.apply("b", rangeless, inVNet("net", "hub"), withSubnet("both"))
	assert.Equal(t, []string{"172.16.0.0/16", "fd66::/48", "172.16.3.0/24,fd66:0:0:1::/64", "172.16.0.0/24,fd66::/64"}, d.allocate("b"))
}

func TestUpstreamsDualStackRangesAreAcceptedWithAWarning(t *testing.T) {
	w := newWorld(t)
	w.network.Pods.CIDRBlocks = []string{"10.244.0.0/16", "2001:1234:5678:9a40::/58"}
	w.network.Services.CIDRBlocks = []string{"10.0.0.0/16", "fd00::/108"}
	vnet := withRanges("10.0.0.0/8", "2001:1234:5678:9a00::/56")
	d := w.daemon()
	w.apply("a", vnet, withControlPlaneSubnet("10.1.0.0/16"), withSubnet("nodes", "10.0.0.0/16"))
	requireStall(t, d.tryCluster("a"), "RangeInUse", "subnets[nodes]", "clusterNetwork.services")
	w.apply("a", withControlPlaneSubnet("10.0.1.0/24"), withSubnet("nodes"))
	requireStall(t, d.tryCluster("a"), "RangeInUse", "subnets[masters]", "clusterNetwork.services")

	w.apply("a", withControlPlaneSubnet("10.0.0.0/16", "2001:1234:5678:9abc::/64"), withSubnet("nodes", "10.1.0.0/16", "2001:1234:5678:9abd::/64"))
	d.allocate("a")
	require.Len(t, d.events.Events, 1)
	assert.Contains(t, <-d.events.Events, "another mode than iptables")
	w.addPool("a-pool")
	assert.Equal(t, "10.2.0.0/24,2001:1234:5678:9a00::/64", d.allocatePool(d.poolScope("a-pool")))
}
