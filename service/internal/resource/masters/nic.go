package masters

import (
	"context"
	"net/netip"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"k8s.io/utils/ptr"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/connectivity"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/vm"
)

// ensureNIC returns a master's static address. A NIC that was lost gets the address that its disk's member had.
func ensureNIC(ctx context.Context, p *scope.Masters, m master) (netip.Addr, error) {
	attachment, err := connectivity.ReadAttachment(ctx, p.Azure, p.Cluster, p.Cluster.Network.ControlPlane.ID)
	if err != nil {
		return netip.Addr{}, err
	}
	spec, former := vm.Spec{Machine: p.Spec.Machine, Attachment: attachment}, ptr.Deref(m.disk, azure.Resource{}).Tag(addressTag)
	nic, err := azure.Own(ctx, p.Azure, model.Ref{ID: m.NIC}, p.Spec.Tags, func(nic *armnetwork.Interface) error {
		return spec.UpdateMasterNIC(nic, p.Cluster.API.BackendPool, former)
	})
	if err != nil {
		return netip.Addr{}, err
	}
	if address, static := vm.Address(nic); static {
		return address, nil
	}
	return netip.Addr{}, chain.Pending(reason.WaitingForAzure, "waiting for %s to get its address", m.NIC.Describe())
}
