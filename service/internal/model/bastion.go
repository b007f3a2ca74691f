package model

import (
	"cmp"
	"strings"

	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
)

// BastionSubnetName is the name that Azure demands of a Bastion's subnet.
const BastionSubnetName = "AzureBastionSubnet"

// BastionSubnetBits is the prefix length of the smallest subnet that a new Bastion takes.
const BastionSubnetBits = 26

// olderBastionSubnetBits is what Azure took before, and the default of Cluster API Provider Azure. Only a subnet that exists may have it.
const olderBastionSubnetBits = 27

var (
	bastionPath   = specPath.Child("bastionSpec", "azureBastion")
	bastionFields = under("bastionSpec.azureBastion.", []string{
		"name", "sku", "enableTunneling", "publicIP.name", "subnet.name", "subnet.role", "subnet.cidrBlocks",
	})
)

// Bastion is an Azure Bastion host. It is zero unless the manifest asks for one.
type Bastion struct {
	Host, PublicIP Ref
	Subnet         Subnet
	SKU            infrav1.BastionHostSkuName
	// Tunneling lets the user's own SSH client connect through it.
	Tunneling bool
}

// Wanted reports whether the manifest asks for a Bastion.
func (b Bastion) Wanted() bool { return b.Host.ID != "" }

// IsBastionSubnet reports whether id is that of a VNet's subnet for Bastion.
func IsBastionSubnet(id ID) bool {
	return id.In("subnets") && strings.EqualFold(id.Name(), BastionSubnetName)
}

func (p *validator) bastion(c Cluster, vnet ID, spec *infrav1.AzureBastion) Bastion {
	if spec == nil {
		return Bastion{}
	}
	const basic, standard infrav1.BastionHostSkuName = "Basic", "Standard"
	name, subnetPath := c.Infrastructure+"-azure-bastion", bastionPath.Child("subnet")
	ranges := p.ranges(subnetPath.Child("cidrBlocks"), spec.Subnet.CIDRBlocks)
	b := Bastion{
		Host:      Ref{ID: c.ID(BastionHosts, p.nameOr(bastionPath.Child("name"), spec.Name, name, networkName))},
		PublicIP:  Ref{ID: c.ID(PublicIPs, p.nameOr(bastionPath.Child("publicIP", "name"), spec.PublicIP.Name, name+"-pip", networkName)), Named: spec.PublicIP.Name != ""},
		Subnet:    Subnet{Ref: Ref{ID: vnet.Child("subnets", BastionSubnetName), Named: true}, Range: ranges.IPv4()},
		SKU:       cmp.Or(oneOf(p, bastionPath.Child("sku"), string(spec.Sku), basic, standard), basic),
		Tunneling: spec.EnableTunneling,
	}
	oneOf(p, subnetPath.Child("name"), spec.Subnet.Name, BastionSubnetName)
	oneOf(p, subnetPath.Child("role"), string(spec.Subnet.Role), infrav1.SubnetBastion)
	if ranges.IPv6().IsValid() || b.Subnet.Range.Bits() > olderBastionSubnetBits {
		p.add(subnetPath.Child("cidrBlocks"), "a Bastion needs an IPv4 range of /%d or larger: write one, or remove this field to have it allocated", BastionSubnetBits)
	}
	if b.Tunneling && b.SKU != standard {
		p.add(bastionPath.Child("enableTunneling"), "the SKU %s has no tunneling: write sku: %s", b.SKU, standard)
	}
	if c.EdgeZone != "" {
		p.add(bastionPath, "an edge zone has no Bastion: remove this field, and peer the VNet with one in the region that has a Bastion")
	}
	return b
}
