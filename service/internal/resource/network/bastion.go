package network

import (
	"context"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// Bastion keeps an Azure Bastion host, with its subnet and its address.
func Bastion(deps *scope.Deps) chain.Resource[*scope.Infrastructure] {
	return resource("bastion", func(ctx context.Context, p *scope.Infrastructure) error {
		network, noRanges := p.Network.Get()
		_, noVNet := p.VNet.Get()
		if err := chain.Join(noRanges, noVNet); err != nil {
			return err
		}
		b, keeper := network.Bastion, subnetKeeper{azure: p.Azure, owned: deps.OwnedIDs(p), network: network}
		if !b.Wanted() {
			return deleteBastionSubnet(ctx, keeper.owned)
		}
		_, subnet := keeper.ensure(ctx, b.Subnet)
		_, address := ensurePublicIP(ctx, p, b.PublicIP, publicIP(), zoneRedundant(p, nil))
		if err := chain.Join(subnet, address); err != nil {
			return err
		}
		_, err := azure.Own(ctx, p.Azure, b.Host, p.Cluster.Tags, func(live *armnetwork.BastionHost) error {
			want := bastionHost(b)
			// A host has one, which upstream names otherwise.
			if has := filled(&live.Properties).IPConfigurations; len(has) == 1 {
				want.Properties.IPConfigurations[0].Name = has[0].Name
			}
			return azure.Merge(live, want)
		})
		return err
	}, model.BastionHosts)
}

// deleteBastionSubnet waits until Unlisted has deleted the host.
func deleteBastionSubnet(ctx context.Context, owned scope.OwnedIDs) error {
	for _, id := range owned.All() {
		if id.Is(model.BastionHosts) {
			return nil
		}
	}
	return owned.Delete(ctx, model.IsBastionSubnet)
}

func bastionHost(b model.Bastion) armnetwork.BastionHost {
	return armnetwork.BastionHost{
		SKU: &armnetwork.SKU{Name: new(armnetwork.BastionHostSKUName(b.SKU))},
		Properties: &armnetwork.BastionHostPropertiesFormat{
			EnableTunneling: &b.Tunneling,
			IPConfigurations: []*armnetwork.BastionHostIPConfiguration{{
				Name: new("ipconfig"),
				Properties: &armnetwork.BastionHostIPConfigurationPropertiesFormat{
					Subnet:          &armnetwork.SubResource{ID: b.Subnet.ID.Ptr()},
					PublicIPAddress: &armnetwork.SubResource{ID: b.PublicIP.ID.Ptr()},
				},
			}},
		},
	}
}
