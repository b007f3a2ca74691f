package ipam

import (
	"net/http"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"

	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

func inOtherSubscription(infra *infrav1.AzureCluster) { infra.Spec.SubscriptionID = otherSubscription }

func TestTheLowestBlockThatNobodyUsesWins(t *testing.T) {
	w := newWorld(t)
	w.settings.IPAM.CIDR = parse("10.96.0.0/11") // Its first half is the service range.
	w.settings.IPAM.Reserved = parseAll([]string{"10.112.0.0/20"})
	w.apply("written", inOtherSubscription, withRanges("10.112.16.0/24"))
	w.cloud.put(vnetID(subscription, "x", "unmanaged"), nil, "fd00::/48", "10.112.32.0/19")
	w.cloud.put(vnetID(otherSubscription, "x", "unmanaged"), nil, "10.112.79.0/24")
	require.NoError(t, user.Create(t.Context(), &v1alpha1.AddressRange{
		ObjectMeta: metav1.ObjectMeta{Name: "by-hand"},
		Spec:       v1alpha1.AddressRangeSpec{CIDR: "10.112.80.0/20", Scope: "global"},
	}))

	w.apply("a", withSubnet("Apps_1"), withSubnet("db", "10.112.96.0/25"), withSubnet("web"), withRanges())
	requireStall(t, w.daemon().tryCluster("a"), "InvalidRange", "subnets[db].cidrBlocks", vnetField)
	w.apply("a", withSubnet("db"))
	assert.Equal(t, []string{"10.112.96.0/20", "10.112.96.0/24", "10.112.97.0/24", "10.112.98.0/24", "10.112.99.0/24"}, w.daemon().allocate("a"))
	assert.Equal(t, "Apps_1", w.infra("a").Spec.NetworkSpec.Subnets[0].Name, "a listed subnet stays in its place")
}

func TestASettledClusterReadsOnlyTheCache(t *testing.T) {
	w := newWorld(t)
	w.cloud.put(vnetID(subscription, "net", "hub"), nil, "172.16.0.0/16")
	w.apply("own", withSubnet("extra"))
	w.apply("guest", inVNet("net", "hub"))
	w.addPool("own-pool")
	for i := range 2 {
		d, before := w.daemon(), w.cloud.requests
		require.NoError(t, chain.Join(d.tryCluster("own"), d.tryCluster("guest"), d.tryPool("own-pool")))
		assert.Equal(t, i == 1, d.requests.Load() == 0, "requests to Kubernetes in reconcile %d", i)
		assert.Equal(t, i == 1, w.cloud.requests == before, "requests to Azure in reconcile %d", i)
	}
}

func TestRangesComeBackWhenTheirRecordsAreLost(t *testing.T) {
	for name, lose := range map[string]func(*world){
		"the mirror": func(w *world) { w.apply("a", rangeless) },
		"the claims": (*world).loseClaims,
		"both":       func(w *world) { w.apply("a", rangeless); w.loseClaims() },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			d := w.daemon()
			w.apply("first")
			d.allocate("first")
			w.apply("a")
			w.addPool("a-pool")
			vnet := d.build("a")
			p := d.poolScope("a-pool")
			vnet.subnets["a-pool"] = fakeSubnet{d.allocatePool(p), p.Cluster.Network.NodeSecurityGroup.ID}
			d.remove("first") // A new allocation would now give another range.
			spec, held := w.infra("a").Spec, w.held()

			lose(w)
			require.NoError(t, chain.Join(d.tryCluster("a"), d.tryPool("a-pool")))
			assert.Equal(t, spec, w.infra("a").Spec)
			assert.Equal(t, held, w.held())
		})
	}
}

func TestLostClaimsAreRebuiltBeforeANewClusterIsServed(t *testing.T) {
	w := newWorld(t)
	w.settings.IPAM.CIDR = parse("10.0.0.0/20")
	d := w.daemon()
	w.apply("old")
	d.build("old")
	w.apply("old", rangeless)
	w.loseClaims()

	w.apply("new")
	requireStall(t, d.tryCluster("new"), "RangesExhausted", "10.0.0.0/20 of AzureCluster "+w.namespace+"/old")
	assert.Equal(t, []string{"old.vnet 10.0.0.0/20"}, w.held())
}

func TestAWrittenRangeIsKeptAndAnUnmanagedVNetsOverlapReported(t *testing.T) {
	w := newWorld(t)
	d := w.daemon()
	w.cloud.put(vnetID(subscription, "x", "unmanaged"), nil, "172.16.0.0/12")
	w.apply("a", withRanges(" 172.20.0.0/16"), withSubnet("db", "172.20.0.0/25"))
	assert.Equal(t, []string{"172.20.0.0/16", "172.20.1.0/24", "172.20.0.0/25"}, d.allocate("a"))
	assert.Equal(t, []string{" 172.20.0.0/16"}, w.infra("a").Spec.NetworkSpec.Vnet.CIDRBlocks)
	require.Len(t, d.events.Events, 1)
	assert.Contains(t, <-d.events.Events, "virtualNetworks/unmanaged")
}

func TestABadSubnetRangeIsRefusedUntilCorrected(t *testing.T) {
	for cidr, want := range map[string][]string{
		"172.16.0.0/24": {"InvalidRange", "outside the VNet's 10.0.0.0/8"},
		"10.1.0.0/30":   {"InvalidRange", "too small"},
		"10.96.1.0/24":  {"RangeInUse", "clusterNetwork.services"},
		"10.2.0.0/16":   {"RangeInUse", "(subnet web)"},
	} {
		t.Run(cidr, func(t *testing.T) {
			w := newWorld(t)
			w.apply("a", withRanges("10.0.0.0/8"), withSubnet("web", "10.2.0.0/24"), withSubnet("db", cidr))
			requireStall(t, w.daemon().tryCluster("a"), want[0], "subnets[db].cidrBlocks", want[1])
			w.apply("a", withSubnet("db", "10.3.0.0/24"))
			assert.Contains(t, w.daemon().allocate("a"), "10.3.0.0/24")
		})
	}
}

func TestARangeCanChangeUntilItIsBuilt(t *testing.T) {
	w := newWorld(t)
	d := w.daemon()
	w.apply("a")
	d.allocate("a")
	w.apply("a", withRanges("10.8.0.0/16"), inVNet("moved", "renamed"))
	d.build("a")
	held := []string{"a.subnet.a-controlplane-subnet 10.8.0.0/24", "a.vnet 10.8.0.0/16"}
	require.Equal(t, held, w.held())
	assert.Equal(t, vnetID(subscription, "moved", "renamed").Key(), w.claims()[0].Spec.Scope)

	w.apply("a", withRanges("10.9.0.0/16"))
	requireStall(t, d.tryCluster("a"), "RangeImmutable", vnetField, "from 10.8.0.0/16 to 10.9.0.0/16")
	w.apply("a", withRanges("10.8.0.0/16"), func(infra *infrav1.AzureCluster) { infra.Spec.NetworkSpec.Subnets[0].CIDRBlocks[0] = "10.8.9.0/24" })
	requireStall(t, d.tryCluster("a"), "RangeImmutable", "subnets[a-controlplane-subnet].cidrBlocks", "10.8.0.0/24")
	assert.Equal(t, held, w.held())

	w.apply("a", rangeless, inVNet("moved", "renamed"), withRanges("10.9.0.0/16", "10.8.0.0/16"))
	d.allocate("a")
	assert.Equal(t, append(held, "a.vnet-2 10.9.0.0/16"), w.held(), "a range can be added")
}

func TestAnUnlistedSubnetKeepsItsRangeUntilItHasLeftAzure(t *testing.T) {
	w := newWorld(t)
	d := w.daemon()
	w.apply("a", withSubnet("db"))
	vnet := d.build("a")
	w.apply("a", func(infra *infrav1.AzureCluster) {
		unlist(infra, "db")
		model.WriteAnnotation(infra, model.Prefix+"claims", []model.ID{vnet.id.Child("subnets", "db")})
	})
	d.allocate("a")
	assert.Contains(t, w.held(), "a.subnet.db 10.0.1.0/24")
	w.apply("a", withAnnotation(model.Prefix+"claims", ""))
	d.allocate("a")
	assert.NotContains(t, w.held(), "a.subnet.db 10.0.1.0/24")
}

func TestASmallVNetGetsSmallSubnetsOrCanBeResized(t *testing.T) {
	w := newWorld(t)
	d := w.daemon()
	w.apply("a", withAnnotation(model.VNetPrefixAnnotation, "28"), withSubnet("db"))
	requireStall(t, d.tryCluster("a"), "RangesExhausted", "10.0.0.0/28", "the subnet db")
	w.apply("a", withAnnotation(model.VNetPrefixAnnotation, "24"))
	assert.Equal(t, []string{"10.0.0.0/24", "10.0.0.0/28", "10.0.0.64/26"}, d.allocate("a"))
}

func TestExhaustionNamesWhatCoversTheParentAndClears(t *testing.T) {
	w := newWorld(t)
	w.settings.IPAM.CIDR = parse("10.0.0.0/16")
	d := w.daemon()
	w.apply("greedy", withAnnotation(model.VNetPrefixAnnotation, "16"))
	d.build("greedy")
	w.apply("a")
	requireStall(t, d.tryCluster("a"), "RangesExhausted", "no /20 is free", "10.0.0.0/16 of AzureCluster "+w.namespace+"/greedy covers", "--service.ipam.cidr")
	d.remove("greedy")
	assert.Empty(t, w.held())
	assert.Equal(t, "10.0.0.0/20", d.allocate("a")[0])
}

func TestAllocationWaitsForAzureButNotForAnotherTenantsRights(t *testing.T) {
	for _, c := range []struct {
		name, subscription string
		status             int
		want               chain.State
	}{
		{"ours is down", subscription, http.StatusServiceUnavailable, chain.StateStopped},
		{"ours throttles", subscription, http.StatusTooManyRequests, chain.StateStopped},
		{"ours refuses", subscription, http.StatusForbidden, chain.StateStalled},
		{"theirs is down", otherSubscription, http.StatusServiceUnavailable, chain.StateStopped},
		{"theirs throttles", otherSubscription, http.StatusTooManyRequests, chain.StateDone},
		{"theirs refuses", otherSubscription, http.StatusForbidden, chain.StateDone},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t)
			d := w.daemon()
			w.apply("tenant", inOtherSubscription)
			w.apply("a")
			w.cloud.refusals[c.subscription] = c.status
			assert.Equal(t, c.want, chain.OutcomeOf(d.tryCluster("a")).State)
			assert.Equal(t, c.want == chain.StateDone, len(w.held()) > 0)
			clear(w.cloud.refusals)
			assert.Equal(t, "10.0.0.0/20", d.allocate("a")[0])
		})
	}
}

func TestTheMetricShowsHowFullEachParentIs(t *testing.T) {
	w := newWorld(t)
	w.settings.IPAM.CIDR, w.settings.IPAM.Reserved = parse("10.0.0.0/18"), parseAll([]string{"10.0.32.0/19", "172.16.0.0/12"})
	d := w.daemon()
	w.apply("a")
	d.allocate("a")
	w.apply("written", withRanges("10.0.0.0/8"))
	d.allocate("written")
	assert.NoError(t, testutil.CollectAndCompare(d, strings.NewReader(`
# HELP azure_operator_ipam_used_ratio The share of a parent range that can no longer be allocated.
# TYPE azure_operator_ipam_used_ratio gauge
azure_operator_ipam_used_ratio{parent="10.0.0.0/18",scope="global"} 0.75
azure_operator_ipam_used_ratio{parent="10.0.0.0/20",scope="`+vnetID(subscription, "a", "a-vnet").Key()+`"} 0.0625
azure_operator_ipam_used_ratio{parent="10.0.0.0/8",scope="`+vnetID(subscription, "written", "written-vnet").Key()+`"} 1.52587890625e-05
`)))
}
