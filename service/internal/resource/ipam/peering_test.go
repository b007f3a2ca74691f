package ipam

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

const sameRange = "172.30.0.0/16"

var hubID = vnetID(subscription, "net", "hub")

func vnetOf(cluster string) model.ID { return vnetID(subscription, cluster, cluster+"-vnet") }

func upstreamsRanges(infra *infrav1.AzureCluster) {
	infra.Spec.NetworkSpec.Vnet.CIDRBlocks = []string{"10.0.0.0/8"}
	infra.Spec.NetworkSpec.Subnets = infrav1.Subnets{
		{SubnetClassSpec: infrav1.SubnetClassSpec{Name: "masters", Role: infrav1.SubnetControlPlane, CIDRBlocks: []string{"10.0.0.0/16"}}},
		{SubnetClassSpec: infrav1.SubnetClassSpec{Name: "nodes", Role: infrav1.SubnetNode, CIDRBlocks: []string{"10.1.0.0/16"}}},
	}
}

func TestVNetsThatExistWithUpstreamsRangesStandSideBySideAndLeaveRoom(t *testing.T) {
	w := newWorld(t)
	d := w.daemon()
	w.apply("before")
	assert.Equal(t, "10.0.0.0/20", d.allocate("before")[0])
	for _, name := range []string{"a", "b", "c"} {
		w.apply(name, upstreamsRanges, withEndpoint)
		vnet := w.cloud.put(vnetOf(name), d.clusterScope(name).Azure.Tags(nil), "10.0.0.0/8")
		vnet.subnets["masters"], vnet.subnets["nodes"] = fakeSubnet{cidr: "10.0.0.0/16"}, fakeSubnet{cidr: "10.1.0.0/16"}
		assert.Equal(t, []string{"10.0.0.0/8", "10.0.0.0/16", "10.1.0.0/16"}, d.allocate(name))
		w.addPool(name + "-pool")
		assert.Equal(t, "10.2.0.0/24", d.allocatePool(d.poolScope(name+"-pool")))
	}
	assert.Empty(t, d.events.Events)

	w.cloud.put(vnetID(subscription, "x", "unmanaged"), nil, "10.0.0.0/8").subnets["apps"] = fakeSubnet{cidr: "10.2.16.0/24"}
	w.apply("after")
	assert.Equal(t, "10.2.32.0/20", d.allocate("after")[0], "it avoids the subnets of the VNets that it must overlap")
	assert.Contains(t, <-d.events.Events, "10.2.32.0/20 overlaps 10.0.0.0/8")
}

func TestAFullPoolOverlapsWrittenRangesButNoAllocatedOne(t *testing.T) {
	w := newWorld(t)
	w.settings.IPAM.CIDR = parse("10.0.0.0/19")
	d := w.daemon()
	w.apply("written", withRanges("10.0.0.0/21"))
	d.build("written")
	names := w.applyMany(3)
	assert.Equal(t, "10.0.16.0/20", d.allocate(names[0])[0])
	assert.Equal(t, "10.0.0.0/20", d.allocate(names[1])[0])
	requireStall(t, d.tryCluster(names[2]), "RangesExhausted")
}

func TestPeeredVNetsMayNotHaveOneRange(t *testing.T) {
	for name, c := range map[string]struct{ a, b []model.ID }{
		"with one hub":              {[]model.ID{hubID}, []model.ID{hubID}},
		"the second with the first": {nil, []model.ID{vnetOf("a")}},
		"the first with the second": {[]model.ID{vnetOf("b")}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			d := w.daemon()
			w.cloud.put(hubID, nil, "172.16.0.0/16")
			w.apply("a", withRanges(sameRange), peeredWith(c.a...))
			w.apply("b", withRanges(sameRange), peeredWith(c.b...))
			d.allocate("a")
			requireStall(t, d.tryCluster("b"), "RangeInUse", vnetField, string(vnetOf("b")), w.namespace+"/a")
			d.allocate("a")

			w.apply("a", peeredWith())
			w.apply("b", peeredWith(hubID))
			d.allocate("a")
			assert.Equal(t, sameRange, d.allocate("b")[0])
		})
	}
}

func TestAPeeringThatIsAddedLaterIsRefusedBeforeAzureHasTheOther(t *testing.T) {
	w := newWorld(t)
	d := w.daemon()
	hub := w.cloud.put(hubID, nil, "172.16.0.0/16")
	for _, name := range []string{"a", "b"} {
		w.apply(name, withRanges(sameRange), withEndpoint)
		d.build(name)
		w.apply(name, peeredWith(hubID))
	}
	d.allocate("a")
	requireStall(t, d.tryCluster("b"), "RangeInUse", peeringsField, string(vnetOf("b")), w.namespace+"/a")

	// Now only Azure tells of the first peering.
	hub.spokes, w.cloud.vnets[vnetOf("a").Key()].spokes = map[model.ID]string{vnetOf("a"): sameRange}, map[model.ID]string{hubID: "172.16.0.0/16"}
	w.loseClaims()
	requireStall(t, d.tryCluster("b"), "RangeInUse", peeringsField, string(vnetOf("b")), string(vnetOf("a")))
	d.allocate("a")
	d = w.daemon()
	d.allocate("a")
	assert.Zero(t, d.writes.Load(), "a peering that Azure has is not recorded")

	w.apply("b", peeredWith(vnetOf("a")))
	requireStall(t, d.tryCluster("b"), "RangeInUse", peeringsField, string(vnetOf("b")), string(vnetOf("a")))
}

func TestAHubsPeersMayOverlapNeitherEachOtherNorItsNewRange(t *testing.T) {
	w := newWorld(t)
	d := w.daemon()
	left, right := vnetID(subscription, "x", "left"), vnetID(subscription, "x", "right")
	w.cloud.put(left, nil, sameRange)
	w.cloud.put(right, nil, sameRange)
	w.apply("hub", withEndpoint)
	vnet := d.build("hub")

	w.apply("hub", peeredWith(left, right))
	requireStall(t, d.tryCluster("hub"), "RangeInUse", string(left), string(right))

	vnet.spokes = map[model.ID]string{left: sameRange}
	w.apply("hub", peeredWith(right))
	requireStall(t, d.tryCluster("hub"), "RangeInUse", string(left), string(right))
	w.apply("hub", peeredWith(), withRanges("10.0.0.0/20", "172.30.1.0/24"))
	requireStall(t, d.tryCluster("hub"), "RangeInUse", vnetField, string(left))

	// The cluster's own peering goes before the one that replaces it is made.
	w.apply("hub", peeredWith(right), withRanges("10.0.0.0/20"), func(infra *infrav1.AzureCluster) {
		model.WriteAnnotation(infra, model.Prefix+"claims", []model.ID{vnet.id.Child("virtualNetworkPeerings", "left")})
	})
	d.allocate("hub")
}

func TestAnAllocatedRangeNeverOverlapsAWrittenOneOfTheSameHub(t *testing.T) {
	w := newWorld(t)
	d := w.daemon()
	w.cloud.put(hubID, nil, "172.16.0.0/16")
	w.apply("written", withRanges("10.0.0.0/8"), peeredWith(hubID))
	d.allocate("written")
	w.apply("a", peeredWith(hubID))
	requireStall(t, d.tryCluster("a"), "RangesExhausted", "10.0.0.0/8 of AzureCluster "+w.namespace+"/written covers")
	w.apply("a", peeredWith())
	d.allocate("a")
}

func TestOfTwoSpokesWithOneRangeAtOnceExactlyOneGetsIt(t *testing.T) {
	for _, rival := range []string{"a", "z"} {
		for at := range int64(2) {
			t.Run(fmt.Sprintf("%s before write %d", rival, at+1), func(t *testing.T) {
				w := newWorld(t)
				w.cloud.put(hubID, nil, "172.16.0.0/16")
				w.apply("m", withRanges(sameRange), peeredWith(hubID))
				w.apply(rival, withRanges(sameRange), peeredWith(hubID))
				var rivals error
				d := w.staleDaemon()
				d.beforeWrite = func(n int64) error {
					if n == at+1 {
						rivals = w.staleDaemon().tryCluster(rival)
					}
					return nil
				}
				own := untilDone(d.tryCluster, "m")()
				require.NotEqual(t, own == nil, rivals == nil)
				requireStall(t, chain.Join(own, rivals), "RangeInUse")
				assert.Len(t, w.claims().global(), 1)
			})
		}
	}
}
