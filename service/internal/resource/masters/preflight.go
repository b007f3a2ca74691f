package masters

import (
	"context"
	"net/netip"
	"slices"
	"strings"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/preflight"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/vm"
)

const sizeField, zonesField = "spec.vmSize", "the AzureCluster's spec.failureDomains"

// The least that kubeadm asks of a control plane machine.
const minCores, minMemoryMiB = 2, 1700

// successors finds out, before masters are taken down, what would keep the next ones from being made.
type successors struct{ *common }

// checkReplacing is for masters that keep their etcd disks, and get new VMs.
func (s successors) checkReplacing(ctx context.Context, leaving ...master) error {
	size, err := sku(ctx, s.scope)
	if err != nil {
		return err
	}
	request := preflight.Request{Count: len(leaving)}
	// All disks count, so that no roll stops half-way.
	for _, m := range s.in.seen.where(hasDisk) {
		if err := vm.CheckZones(sizeField+", for "+m.name(), m.zones, size); err != nil {
			return err
		}
		request.EtcdDisks, request.Zones = append(request.EtcdDisks, m.diskType), append(request.Zones, m.zones...)
	}
	// A repair does not wait for this, since the new VM can attach the disk as it is.
	if err := s.in.checkEtcdEncryption(); err != nil && slices.ContainsFunc(leaving, healthy) {
		return err
	}
	if err := checkAddresses(s.in.spec, s.in.cluster.Network, len(request.EtcdDisks)); err != nil {
		return err
	}
	return s.check(ctx, size, request, leaving)
}

// checkSurge is for one more master, in the zone of the one that it replaces. It follows checkReplacing.
func (s successors) checkSurge(ctx context.Context, replaced master) error {
	size, err := sku(ctx, s.scope)
	if err != nil {
		return err
	}
	for i, subnet := range s.in.cluster.Network.Subnets() {
		if err := checkFreeAddresses(ctx, s.scope.Azure, subnet.ID, s.in.spec.AddressesIn(subnet.ID.Name(), i == 0)); err != nil {
			return err
		}
	}
	disk := s.in.spec.EtcdDisk
	return s.check(ctx, size, preflight.Request{Count: 1, Zones: replaced.zones, EtcdDisks: []string{disk.StorageType}, EtcdEncryptionSet: disk.EncryptionSet}, nil)
}

// checkNewSet is for count masters with new etcd disks, in the place of all that exist.
func (s successors) checkNewSet(ctx context.Context, count int) error {
	size, err := sku(ctx, s.scope)
	if err != nil {
		return err
	}
	zones, legacy := s.in.cluster.MasterZones(size.Zones), s.in.seen.other.where(hasVM)
	if err := chain.Join(vm.CheckZones(zonesField, zones, size), checkAddresses(s.in.spec, s.in.cluster.Network, s.in.spec.Replicas+len(legacy))); err != nil {
		return err
	}
	request := preflight.Request{
		Count: count, Zones: zones[:min(len(zones), s.in.spec.Replicas)],
		EtcdDisks: []string{s.in.spec.EtcdDisk.StorageType}, EtcdEncryptionSet: s.in.spec.EtcdDisk.EncryptionSet,
	}
	// A legacy master that cannot be deallocated keeps its cores until the migration is over.
	return s.check(ctx, size, request, append(s.in.seen.where(hasVM), slices.DeleteFunc(legacy, master.ephemeral)...))
}

func (s successors) check(ctx context.Context, size azure.Size, request preflight.Request, leaving []master) error {
	if err := s.deps.AwaitNetwork(ctx, &s.scope.Base); err != nil {
		return err
	}
	if err := chain.Join(s.unrevised, s.checkCustomData(size), s.checkMinimum(size)); err != nil {
		return err
	}
	request.Machine, request.SizeField = s.in.spec.Machine, sizeField
	for _, m := range leaving {
		power, err := s.vms.power(ctx, m.VM)
		if azure.IsNotFound(err) {
			continue
		} else if err != nil {
			return err
		}
		request.Freed = append(request.Freed, preflight.VM{Size: m.size, Deallocated: power == deallocated})
	}
	return preflight.For(s.deps, s.scope).Check(ctx, request)
}

// checkMinimum lets a size pass that a master already has, and leaves it to a user who overrides kubeadm's checks.
func (s successors) checkMinimum(size azure.Size) error {
	spec := s.scope.Kubeadm.Spec
	overridden := len(spec.InitConfiguration.NodeRegistration.IgnorePreflightErrors)+len(spec.JoinConfiguration.NodeRegistration.IgnorePreflightErrors) > 0
	inUse := slices.ContainsFunc(s.in.seen.inBothSets(hasVM), func(m master) bool { return strings.EqualFold(m.size, size.Name) })
	if overridden || inUse || size.UsableCores == 0 || (size.UsableCores >= minCores && size.MemoryMiB >= minMemoryMiB) {
		return nil
	}
	return chain.Stalled(reason.UnsuitableVMSize, "%s: %s is too small for a master, which needs %d cores and %d MiB: choose a larger size",
		sizeField, size.Name, minCores, minMemoryMiB)
}

// checkCustomData finds out whether the user's files leave room for this cluster's own authorities.
func (s successors) checkCustomData(size azure.Size) error {
	_, noAuthorities := s.scope.Authorities.Get()
	_, noIdentity := s.scope.Identity.Get()
	if err := chain.Join(noAuthorities, noIdentity); err != nil || s.in.spec.Bootstrap == "" {
		return err
	}
	longest := bootData(s.deps.Settings, s.scope, s.in.seen.masters[0], advertised(s.in.cluster, vm.Addresses{
		IPv4: netip.MustParseAddr("255.255.255.255"), IPv6: netip.MustParseAddr("ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff"),
	}))
	longest.NVMe = size.NVMe()
	for _, longest.Restore = range []string{"", stamp(s.in.timestamp())} {
		if _, err := longest.CustomData(); err != nil {
			return scope.Invalid(err)
		}
	}
	return nil
}

func sku(ctx context.Context, p *scope.Masters) (azure.Size, error) {
	region, err := p.Azure.Region(ctx)
	if err != nil {
		return azure.Size{}, err
	}
	return region.Size(sizeField, p.Spec.Size)
}
