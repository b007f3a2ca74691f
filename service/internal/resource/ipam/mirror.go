package ipam

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// mirrorNetwork writes the ranges that the AzureCluster holds into its spec.
// What is there already keeps the user's spelling and order.
func mirrorNetwork(p *scope.Infrastructure, n model.Network) {
	vnet := &p.AzureCluster.Spec.NetworkSpec.Vnet
	vnet.Name = cmp.Or(vnet.Name, n.VNet.ID.Name())
	if !slices.Equal(parseAll(vnet.CIDRBlocks), n.Ranges) {
		vnet.CIDRBlocks = format(n.Ranges...)
	}
	mirrorSubnet(p.AzureCluster, n.ControlPlane, infrav1.SubnetControlPlane)
	for _, s := range n.Nodes {
		if !isPool(p, s.ID.Name()) {
			mirrorSubnet(p.AzureCluster, s, infrav1.SubnetNode)
		}
	}
}

func mirrorSubnet(infra *infrav1.AzureCluster, s model.Subnet, role infrav1.SubnetRole) {
	switch entry := entryOf(infra, s.ID.Name()); {
	case entry == nil:
		infra.Spec.NetworkSpec.Subnets = append(infra.Spec.NetworkSpec.Subnets, infrav1.SubnetSpec{
			SubnetClassSpec: infrav1.SubnetClassSpec{Name: s.ID.Name(), Role: role, CIDRBlocks: format(s.Range)},
		})
	case !slices.Equal(parseAll(entry.CIDRBlocks), []netip.Prefix{s.Range}):
		entry.CIDRBlocks = format(s.Range)
	}
}

func unlist(infra *infrav1.AzureCluster, name string) {
	spec := &infra.Spec.NetworkSpec
	spec.Subnets = slices.DeleteFunc(spec.Subnets, func(s infrav1.SubnetSpec) bool { return strings.EqualFold(s.Name, name) })
}

// entryOf returns the listed subnet of that name, or nil.
func entryOf(infra *infrav1.AzureCluster, name string) *infrav1.SubnetSpec {
	for i, s := range infra.Spec.NetworkSpec.Subnets {
		if strings.EqualFold(s.Name, name) {
			return &infra.Spec.NetworkSpec.Subnets[i]
		}
	}
	return nil
}

func (c cluster) describe() string { return model.KindAzureCluster + " " + c.Namespace + "/" + c.Name }

func (c cluster) usedBySubnets() uses {
	var all uses
	for _, s := range c.Spec.NetworkSpec.Subnets {
		all = append(all, usedBy(c.describe(), parseAll(s.CIDRBlocks)...)...)
	}
	return all
}
