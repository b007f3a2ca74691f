package ipam

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

func withBastion(ranges ...string) change {
	return func(infra *infrav1.AzureCluster) {
		subnet := infrav1.SubnetClassSpec{Name: model.BastionSubnetName, Role: infrav1.SubnetBastion, CIDRBlocks: ranges}
		infra.Spec.BastionSpec.AzureBastion = &infrav1.AzureBastion{Subnet: infrav1.SubnetSpec{SubnetClassSpec: subnet}}
	}
}

func (w *world) bastionRanges(name string) []string {
	return w.infra(name).Spec.BastionSpec.AzureBastion.Subnet.CIDRBlocks
}

func TestABastionsRangeComesAndGoesWithIt(t *testing.T) {
	w := dualStackWorld(t)
	d := w.daemon()
	w.apply("a")
	vnet := d.build("a")
	before := w.held()

	w.apply("a", withBastion())
	d.allocate("a")
	assert.Equal(t, []string{"10.0.1.0/26"}, w.bastionRanges("a"))
	vnet.subnets[model.BastionSubnetName] = fakeSubnet{cidr: "10.0.1.0/26"}
	w.addPool("a-pool")
	assert.Equal(t, "10.0.2.0/24,fd12:0:0:1::/64", d.allocatePool(d.poolScope("a-pool")))
	require.NoError(t, d.Subnet().EnsureDeleted(t.Context(), deletionOf(d.poolScope("a-pool"))))
	w.apply("a", withBastion("10.0.9.0/26"))
	requireStall(t, d.tryCluster("a"), "RangeImmutable", "spec.bastionSpec.azureBastion.subnet.cidrBlocks", "10.0.1.0/26")

	w.apply("a", func(infra *infrav1.AzureCluster) {
		infra.Spec.BastionSpec.AzureBastion = nil
		model.WriteAnnotation(infra, model.Prefix+"claims", []model.ID{vnet.id.Child("subnets", model.BastionSubnetName)})
	})
	d.allocate("a")
	assert.Contains(t, w.held(), "a.subnet.azurebastionsubnet 10.0.1.0/26", "the subnet is not deleted yet")
	w.apply("a", withAnnotation(model.Prefix+"claims", ""))
	d.allocate("a")
	assert.Equal(t, before, w.held())
}

func TestAnExistingBastionSubnetIsUsedIfItIsLargeEnough(t *testing.T) {
	w := newWorld(t)
	d := w.daemon()
	hub := w.cloud.put(vnetID(subscription, "net", "hub"), nil, "172.16.0.0/16")
	hub.subnets[model.BastionSubnetName] = fakeSubnet{cidr: "172.16.0.0/27"}
	w.apply("a", inVNet("net", "hub"), withBastion())
	requireStall(t, d.tryCluster("a"), "InvalidRange", "has 172.16.0.0/27, and a Bastion needs a /26")
	hub.subnets[model.BastionSubnetName] = fakeSubnet{cidr: "172.16.0.0/25"}
	d.allocate("a")
	assert.Equal(t, []string{"172.16.0.0/25"}, w.bastionRanges("a"))
}

func TestASmallerBastionSubnetThatIsWrittenMustExist(t *testing.T) {
	const upstreams = "10.255.255.224/27"
	w := newWorld(t)
	d := w.daemon()
	w.apply("a", upstreamsRanges)
	vnet := d.build("a")
	w.apply("a", withBastion(upstreams))
	requireStall(t, d.tryCluster("a"), "InvalidRange", "azureBastion.subnet.cidrBlocks", "too small for a new Bastion")
	vnet.subnets[model.BastionSubnetName] = fakeSubnet{cidr: upstreams}
	d.allocate("a")
	assert.Contains(t, w.held(), "a.subnet.azurebastionsubnet "+upstreams)
}
