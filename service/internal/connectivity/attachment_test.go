package connectivity

import (
	"net/netip"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/stretchr/testify/assert"
)

func TestOnlyAnUnusedSubnetHasAFirstAddress(t *testing.T) {
	subnet := &armnetwork.Subnet{Properties: &armnetwork.SubnetPropertiesFormat{AddressPrefixes: []*string{new("fd00::/64"), new("10.0.1.16/28")}}}
	assert.Equal(t, netip.MustParseAddr("10.0.1.20"), FirstAddress(subnet))

	subnet.Properties.IPConfigurations = []*armnetwork.IPConfiguration{{}}
	assert.False(t, FirstAddress(subnet).IsValid())
}
