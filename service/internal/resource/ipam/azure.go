package ipam

import (
	"context"
	"net/netip"
	"strings"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// azureVNet is the little of a VNet that allocation reads: whole subscriptions
// of them are kept in memory. The zero value is a VNet that does not exist.
type azureVNet struct {
	ID         model.ID
	Location   string
	Tags       map[string]string
	Properties struct {
		AddressSpace           addressSpace
		Subnets                []azureSubnet
		VirtualNetworkPeerings []azurePeering
	}
}

type addressSpace struct{ AddressPrefixes []string }

type azurePeering struct {
	ID         model.ID
	Properties struct {
		PeeringState         string
		RemoteVirtualNetwork struct{ ID model.ID }
		RemoteAddressSpace   addressSpace
	}
}

func (p azurePeering) remote() model.ID { return p.Properties.RemoteVirtualNetwork.ID }

type azureSubnet struct {
	ID         model.ID
	Properties struct {
		AddressPrefix        string
		AddressPrefixes      []string
		NetworkSecurityGroup struct{ ID model.ID }
	}
}

func readVNet(ctx context.Context, c *azure.Client, id model.ID) (azureVNet, error) {
	vnet, err := azure.Get[azureVNet](ctx, c, id)
	if err != nil {
		return azureVNet{}, chain.Halt(azure.IgnoreNotFound(err))
	}
	return *vnet, nil
}

func (v azureVNet) exists() bool             { return v.ID != "" }
func (v azureVNet) resource() azure.Resource { return azure.Resource{ID: v.ID, Tags: v.Tags} }

func (v azureVNet) ranges() []netip.Prefix {
	return parseAll(v.Properties.AddressSpace.AddressPrefixes)
}

func (v azureVNet) subnet(name string) (azureSubnet, bool) {
	for _, s := range v.Properties.Subnets {
		if strings.EqualFold(s.ID.Name(), name) {
			return s, true
		}
	}
	return azureSubnet{}, false
}

func (v azureVNet) usedBySubnets() uses {
	var all uses
	for _, s := range v.Properties.Subnets {
		all = append(all, usedBy("the subnet "+s.ID.Name()+" in Azure", s.ranges()...)...)
	}
	return all
}

func (s azureSubnet) ranges() []netip.Prefix {
	return parseAll(append([]string{s.Properties.AddressPrefix}, s.Properties.AddressPrefixes...))
}
