package masters

import (
	"context"
	"net/netip"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"k8s.io/utils/ptr"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/pkg/ipam"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/connectivity"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/vm"
)

// formerAddresses returns those that the member on a master's disk had. They are invalid if it has no disk.
func formerAddresses(m master) (a vm.Addresses) {
	disk := ptr.Deref(m.disk, azure.Resource{})
	a.IPv4, _ = netip.ParseAddr(disk.Tag(model.AddressTag))
	a.IPv6, _ = netip.ParseAddr(disk.Tag(model.IPv6AddressTag))
	return a
}

// advertised returns the address of etcd and of the API server, which must be of the family of the first range for Services.
func advertised(c model.Cluster, a vm.Addresses) netip.Addr {
	if len(c.Services) > 0 && model.IsIPv6(c.Services[0]) {
		return a.IPv6
	}
	return a.IPv4
}

// addressesFor returns those that a new NIC asks for. The first master names the first address of an
// unused subnet, which spares it the second write that makes an address of Azure's choice static.
func addressesFor(ctx context.Context, p *scope.Masters, m master) (vm.Addresses, error) {
	if m.Index != 0 || exists(m) || p.Record().Masters.ClusterUID != "" {
		return formerAddresses(m), nil
	}
	subnet, err := azure.Get[armnetwork.Subnet](ctx, p.Azure, p.Cluster.Network.ControlPlane.ID)
	if err != nil {
		return vm.Addresses{}, err
	}
	return vm.Addresses{IPv4: connectivity.FirstAddress(subnet)}, nil
}

// ensureNIC returns the static addresses of a master's primary NIC. A NIC that was lost gets those that its disk's member had.
// The NICs of a master without a VM are made to fit the spec.
func ensureNIC(ctx context.Context, p *scope.Masters, m master) (a vm.Addresses, err error) {
	asked, err := addressesFor(ctx, p, m)
	if err != nil {
		return a, err
	}
	spec := vm.Spec{Machine: p.Spec.Machine, Accelerated: p.Record().Revisions.Accelerated(p.Spec.Machine)}
	if spec.Attachment, err = connectivity.ReadAttachment(ctx, p.Azure, p.Cluster, p.Cluster.Network.ControlPlane.ID); err != nil {
		return a, err
	}
	nic, err := azure.Own(ctx, p.Azure, model.Ref{ID: m.NIC}, p.Spec.Tags, func(nic *armnetwork.Interface) error {
		if hasVM(m) && nic.ID != nil {
			return spec.RepairMasterNIC(nic, p.Cluster.API.BackendPool)
		}
		return spec.UpdateMasterNIC(nic, p.Cluster.API.BackendPool, asked)
	})
	if err = chain.Join(err, ensureFurtherNICs(ctx, p, spec, m)); err == nil && !hasVM(m) {
		err = deleteNICs(ctx, p.Azure, m, len(spec.NICs()))
	}
	if err != nil {
		return a, err
	}
	if a, static := vm.AddressesOf(nic); static {
		return a, nil
	}
	return a, chain.Pending(reason.WaitingForAzure, "waiting for %s to get its address", m.NIC.Describe())
}

func ensureFurtherNICs(ctx context.Context, p *scope.Masters, spec vm.Spec, m master) (err error) {
	var errs []error
	if hasVM(m) {
		for i := range spec.FurtherNICs {
			errs = append(errs, azure.Retag[armnetwork.Interface](ctx, p.Azure, vm.NIC(m.NIC, i+1), p.Spec.Tags))
		}
		return chain.Join(errs...)
	}
	if spec.FurtherAttachments, err = connectivity.ReadFurtherAttachments(ctx, p.Azure, p.Cluster, spec.FurtherNICs, spec.Attachment); err != nil {
		return err
	}
	for i := range spec.FurtherNICs {
		_, err := azure.Own(ctx, p.Azure, model.Ref{ID: vm.NIC(m.NIC, i+1)}, p.Spec.Tags, func(nic *armnetwork.Interface) error { return spec.UpdateNIC(nic, i+1) })
		errs = append(errs, err)
	}
	return chain.Join(errs...)
}

// deleteNICs deletes all but the first of the NICs of a master that has no VM.
func deleteNICs(ctx context.Context, client *azure.Client, m master, kept int) error {
	return azure.DeleteAll(ctx, client, model.NetworkInterfaces, func(nic azure.Resource) bool { return client.Owns(nic) && vm.NICIndex(m.NIC, nic.ID) >= kept })
}

// checkAddresses returns a stall if a subnet is too small for so many masters. Azure has the last word, since others may use it too.
func checkAddresses(spec model.Masters, n model.Network, count int) error {
	for i, subnet := range n.Subnets() {
		perMaster := spec.AddressesIn(subnet.ID.Name(), i == 0)
		if perMaster > 1 && subnet.Range.IsValid() && subnet.Range.Bits() > ipam.LengthFor(count*perMaster) {
			return chain.Stalled(reason.SubnetTooSmall, "networkInterfaces: %d masters with %d addresses each need a /%d, and the subnet %s is %s: "+
				"lower privateIPConfigs, or make the cluster with larger cidrBlocks for that subnet", count, perMaster, ipam.LengthFor(count*perMaster), subnet.ID.Name(), subnet.Range)
		}
	}
	return nil
}

// checkFreeAddresses returns a stall unless a subnet has so many IPv4 addresses left, whoever uses the others.
func checkFreeAddresses(ctx context.Context, client *azure.Client, id model.ID, needed int) error {
	if needed == 0 {
		return nil
	}
	subnet, err := azure.Get[armnetwork.Subnet](ctx, client, id)
	if err != nil {
		return err
	}
	if free := connectivity.FreeAddresses(subnet); free < needed {
		return chain.Stalled(reason.SubnetTooSmall, "the subnet %s has %d free addresses, and a master needs %d", id.Name(), free, needed)
	}
	return nil
}
