package network

import (
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/stretchr/testify/assert"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

func TestWhatIsDoneWithAPeering(t *testing.T) {
	const connected, disconnected = armnetwork.VirtualNetworkPeeringStateConnected, armnetwork.VirtualNetworkPeeringStateDisconnected
	half, other := model.PeeringHalf{ID: vnetID.Child(peerings, "to-hub"), Remote: hubID}, vnetID.Child(peerings, "theirs")
	for name, tc := range map[string]struct {
		id, remote model.ID
		state      armnetwork.VirtualNetworkPeeringState
		ownsName   bool
		want       peeringAction
		stall      reason.Reason
	}{
		"a missing one is created beside others":         {id: other, remote: "elsewhere", state: disconnected, want: writePeering},
		"ours is kept up to date":                        {id: upper(half.ID), remote: upper(hubID), state: connected, ownsName: true, want: writePeering},
		"ours is created again once it is disconnected":  {id: half.ID, remote: hubID, state: disconnected, ownsName: true, want: recreatePeering},
		"someone else's is used as it is":                {id: other, remote: hubID, state: connected, ownsName: true, want: leavePeering},
		"someone else's with our name is used as it is":  {id: half.ID, remote: hubID, state: connected, want: leavePeering},
		"someone else's disconnected one is not deleted": {id: other, remote: hubID, state: disconnected, ownsName: true, want: leavePeering, stall: reason.PeeringDisconnected},
		"one with our name and another remote stalls":    {id: half.ID, remote: "elsewhere", state: connected, ownsName: true, want: leavePeering, stall: reason.NameInUse},
	} {
		t.Run(name, func(t *testing.T) {
			vnet := liveVNet(nil)
			vnet.Properties.VirtualNetworkPeerings = []*armnetwork.VirtualNetworkPeering{{
				ID:         tc.id.Ptr(),
				Properties: &armnetwork.VirtualNetworkPeeringPropertiesFormat{RemoteVirtualNetwork: &armnetwork.SubResource{ID: tc.remote.Ptr()}, PeeringState: &tc.state},
			}}
			action, err := decidePeering(half, vnet, tc.ownsName)
			assert.Equal(t, tc.want, action)
			assert.Equal(t, tc.stall, reason.Of(err))
		})
	}
}
