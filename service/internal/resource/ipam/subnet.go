package ipam

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/pkg/ipam"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// subnetRequest asks for the range of one subnet.
type subnetRequest struct {
	// Subnet is as the spec has it.
	model.Subnet
	// held is its claim, if it has one.
	held claim
	// length is the prefix length that the user wants, and hosts how many
	// addresses an allocated range must have whatever that is.
	length, hosts int
}

func subnetField(s model.Subnet) string {
	return fmt.Sprintf("spec.networkSpec.subnets[%s].cidrBlocks", s.ID.Name())
}

// claimSubnet returns the subnet's claim, after making or swapping it if need be.
func (m *IPAM) claimSubnet(ctx context.Context, parent subnetParent, r subnetRequest) (claim, error) {
	wanted, built, err := parent.wantedRange(r)
	if err != nil || (r.held.holds(r.ID) && wanted == r.held.cidr()) {
		return r.held, err
	}
	if err := m.withdraw(ctx, r.held); err != nil {
		return claim{}, err
	}

	draft := networkOf(parent.scope).subnetClaim(r.ID, parent.scope.Object)
	req := request{by: parent.scope.Object, draft: draft, built: built}
	switch {
	case built:
		req.choose = asBuilt(draft.with(wanted, parent.ranges...))
	case wanted.IsValid():
		req.choose = exactly(draft.with(wanted, parent.ranges...), subnetField(r.Subnet))
	default:
		space, err := m.subnetSpace(ctx, parent, r)
		if err != nil {
			return claim{}, err
		}
		req.choose = space.lowest(draft, m.subnetLength(parent, r))
	}

	m.vnetLocks.LockKey(draft.Spec.Scope)
	defer m.vnetLocks.UnlockKey(draft.Spec.Scope) //nolint:errcheck // It has no error to return.
	c, err := m.acquire(ctx, req)
	if err == nil && wanted.IsValid() && c.cidr() != wanted {
		return claim{}, changed(parent.scope.Object)
	}
	return c, err
}

// wantedRange returns the range that a subnet should have, which is invalid if
// one is to be allocated, and whether the subnet exists in Azure.
func (s subnetParent) wantedRange(r subnetRequest) (wanted netip.Prefix, built bool, err error) {
	if live, exists := s.vnet.subnet(r.ID.Name()); exists {
		wanted, err = s.builtRange(r, live)
		return wanted, true, err
	}
	held := r.held.cidr()
	_, inside := parentOf(held, s.ranges)
	switch {
	case r.Range.IsValid() && (r.Range != held || !r.held.allocated()):
		return r.Range, false, s.checkWritten(r.Subnet)
	case !inside || !r.held.holds(r.ID) || (r.held.allocated() && held.Bits() > ipam.LengthFor(r.hosts)):
		return netip.Prefix{}, false, nil
	}
	// Someone else may have built on it since it was claimed.
	if _, taken := s.vnet.usedBySubnets().overlapping(held); taken {
		return netip.Prefix{}, false, nil
	}
	return held, false, nil
}

func (s subnetParent) builtRange(r subnetRequest, live azureSubnet) (netip.Prefix, error) {
	built, held := live.ranges(), r.held.cidr()
	switch {
	case len(built) == 0:
		return netip.Prefix{}, chain.Stalled(reason.InvalidRange, "%s has no IPv4 range: use another subnet", r.ID.Describe())
	case slices.Contains(built, r.Range):
		return r.Range, nil
	case r.Range.IsValid() && r.Range != held:
		return netip.Prefix{}, chain.Stalled(reason.RangeImmutable, "%s: cannot be %s, since the subnet exists in Azure with %s: write that, or remove the field",
			subnetField(r.Subnet), r.Range, built[0])
	case r.held.holds(r.ID) && (slices.Contains(built, held) || s.ours(live)):
		return held, nil // If Azure differs, that is drift, and is repaired.
	}
	return built[0], nil
}

// checkWritten refuses a range on which Azure or Kubernetes would fail.
func (s subnetParent) checkWritten(subnet model.Subnet) error {
	field := subnetField(subnet)
	if _, inside := parentOf(subnet.Range, s.ranges); !inside {
		return chain.Stalled(reason.InvalidRange, "%s: %s is outside the VNet's %s: write a range within it, or remove the field to have one allocated",
			field, subnet.Range, join(s.ranges))
	}
	if subnet.Range.Bits() > ipam.SmallestSubnet {
		return chain.Stalled(reason.InvalidRange, "%s: %s is too small for Azure: write a /%d or larger", field, subnet.Range, ipam.SmallestSubnet)
	}
	if u, overlaps := append(s.vnet.usedBySubnets(), usedByKubernetes(s.cluster.Kubernetes)...).overlapping(subnet.Range); overlaps {
		return inUse(field, subnet.Range, u)
	}
	return nil
}

func (m *IPAM) subnetLength(parent subnetParent, r subnetRequest) int {
	widest := ipam.SmallestSubnet
	for _, prefix := range parent.ranges {
		widest = min(widest, prefix.Bits())
	}
	length := r.length
	// The default would leave no room for a second subnet, so each takes a quarter.
	if length == m.deps.Settings.IPAM.SubnetPrefix && length <= widest {
		length = widest + 2
	}
	return min(length, ipam.LengthFor(r.hosts))
}

func (m *IPAM) subnetSpace(ctx context.Context, parent subnetParent, r subnetRequest) (space, error) {
	n := parent.cluster.Network
	clusters, err := m.clusters(ctx, client.MatchingFields{byVNet: n.VNet.ID.Key()})
	if err != nil {
		return space{}, err
	}
	used := append(parent.vnet.usedBySubnets(), usedByKubernetes(parent.cluster.Kubernetes)...)
	for _, s := range n.Subnets() {
		if !s.ID.Equal(r.ID) {
			used = append(used, use{s.Range, subnetField(s)})
		}
	}
	for _, c := range clusters {
		if (network{Namespace: c.Namespace, Name: c.Name}) != networkOf(parent.scope) {
			used = append(used, c.usedBySubnets()...)
		}
	}
	for _, reserved := range m.deps.Settings.IPAM.Reserved {
		// A VNet that lies wholly in reserved space was put there on purpose.
		if !slices.ContainsFunc(parent.ranges, func(prefix netip.Prefix) bool { return ipam.Covers(reserved, prefix) }) {
			used = append(used, use{reserved, "--service.ipam.reserved"})
		}
	}
	return space{
		parents: parent.ranges, used: used, name: fmt.Sprintf("the VNet %s, for the subnet %s", n.VNet.ID.Name(), r.ID.Name()),
		remedy: "delete a pool or subnet, ask for a smaller subnet with the annotation " + model.SubnetPrefixAnnotation + ", or add a range to the VNet",
	}, nil
}
