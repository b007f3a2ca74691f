package network

import (
	"context"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/to"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// ensureFrontendIP keeps a load balancer's address.
func ensureFrontendIP(ctx context.Context, p *scope.Infrastructure, ref model.Ref, want armnetwork.PublicIPAddress) (*armnetwork.PublicIPAddress, error) {
	return azure.Own(ctx, p.Azure, ref, p.Cluster.Tags, func(ip *armnetwork.PublicIPAddress) error {
		return setFrontendIP(ip, want, zonesOf(p))
	})
}

// setFrontendIP gives zones to a new address only, since they cannot change later.
func setFrontendIP(ip *armnetwork.PublicIPAddress, want armnetwork.PublicIPAddress, zones []*string) error {
	if ip.ID == nil {
		ip.Zones = zones
	}
	return azure.Merge(ip, want)
}

// zonesOf returns the region's zones, which are known once the group exists.
func zonesOf(p *scope.Infrastructure) []*string {
	if zones, _ := p.Zones.Lookup(); len(zones) > 0 {
		return to.SliceOfPtrs(zones...)
	}
	return nil
}

func publicIP() armnetwork.PublicIPAddress {
	return armnetwork.PublicIPAddress{
		SKU:        &armnetwork.PublicIPAddressSKU{Name: new(armnetwork.PublicIPAddressSKUNameStandard)},
		Properties: &armnetwork.PublicIPAddressPropertiesFormat{PublicIPAllocationMethod: new(armnetwork.IPAllocationMethodStatic)},
	}
}
