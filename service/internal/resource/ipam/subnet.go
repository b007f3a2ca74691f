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

// subnetRequest asks for one subnet's range of one family.
type subnetRequest struct {
	// Subnet is as the spec has it.
	model.Subnet
	subnetSize
	family family
	// held is the range's claim, if it has one.
	held claim
}

// written returns the range that the spec has, which may be invalid.
func (r subnetRequest) written() netip.Prefix { return *r.family.in(&r.Subnet) }

// settled reports whether the spec and the claim agree.
func (r subnetRequest) settled() bool { return r.held.holds(r.ID) && r.held.cidr() == r.written() }

// outgrown reports whether the operator has chosen a range that is too small by now.
func (r subnetRequest) outgrown() bool { return r.held.allocated() && r.held.cidr().Bits() > r.longest }

// subnetsOf returns all the subnets that the spec has.
func subnetsOf(n model.Network) []model.Subnet {
	if n.Bastion.Wanted() {
		return append(n.Subnets(), n.Bastion.Subnet)
	}
	return n.Subnets()
}

func subnetField(s model.Subnet) string {
	if model.IsBastionSubnet(s.ID) {
		return "spec.bastionSpec.azureBastion.subnet.cidrBlocks"
	}
	return fmt.Sprintf("spec.networkSpec.subnets[%s].cidrBlocks", s.ID.Name())
}

// claimSubnet returns the claim on the subnet's range, after making or swapping it if need be.
func (m *IPAM) claimSubnet(ctx context.Context, parent subnetParent, r subnetRequest) (claim, error) {
	parent.ranges = r.family.among(parent.ranges)
	wanted, built, err := parent.wantedRange(r)
	// A smaller one that is written and exists is taken to be that of an older Bastion.
	if built && wanted != r.written() && wanted.Bits() > model.BastionSubnetBits && r.ID.Equal(parent.cluster.Network.Bastion.Subnet.ID) {
		err = chain.Stalled(reason.InvalidRange, "%s has %s, and a Bastion needs a /%d or larger: enlarge or delete it in Azure", r.ID.Describe(), wanted, model.BastionSubnetBits)
	}
	if err != nil || (r.held.holds(r.ID) && wanted == r.held.cidr()) {
		return r.held, err
	}
	if err := m.withdraw(ctx, r.held); err != nil {
		return claim{}, err
	}

	draft := networkOf(parent.scope).subnetClaim(r.ID, r.family, parent.scope.Object)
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
		req.choose = space.lowest(draft, r.length)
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
// one is to be allocated, and whether the subnet has it in Azure.
func (s subnetParent) wantedRange(r subnetRequest) (wanted netip.Prefix, built bool, err error) {
	// A subnet of ours can be given an IPv6 range later.
	if live, exists := s.vnet.subnet(r.ID.Name()); exists && (len(r.family.among(live.ranges())) > 0 || !s.ours(live)) {
		wanted, err = s.builtRange(r, live)
		return wanted, true, err
	}
	written, held := r.written(), r.held.cidr()
	_, inside := parentOf(held, s.ranges)
	switch {
	case written.IsValid() && (written != held || !r.held.allocated()):
		return written, false, s.checkWritten(r)
	case !inside || !r.held.holds(r.ID) || r.outgrown():
		return netip.Prefix{}, false, nil
	}
	// Someone else may have built on it since it was claimed.
	if _, taken := s.vnet.usedBySubnets().overlapping(held); taken {
		return netip.Prefix{}, false, nil
	}
	return held, false, nil
}

func (s subnetParent) builtRange(r subnetRequest, live azureSubnet) (netip.Prefix, error) {
	built, written, held := r.family.among(live.ranges()), r.written(), r.held.cidr()
	switch {
	case len(built) == 0:
		return netip.Prefix{}, chain.Stalled(reason.InvalidRange, "%s is someone else's and has no %s range, which the manifests ask for: add one in Azure, or use another subnet",
			r.ID.Describe(), r.family)
	case slices.Contains(built, written):
		return written, nil
	case written.IsValid() && written != held:
		return netip.Prefix{}, chain.Stalled(reason.RangeImmutable, "%s: cannot be %s, since the subnet exists in Azure with %s: write that, or remove the field",
			subnetField(r.Subnet), written, built[0])
	case r.held.holds(r.ID) && (slices.Contains(built, held) || s.ours(live)):
		return held, nil // If Azure differs, that is drift, and is repaired.
	}
	return built[0], nil
}

// checkWritten refuses a range on which Azure or Kubernetes would fail.
func (s subnetParent) checkWritten(r subnetRequest) error {
	field, written := subnetField(r.Subnet), r.written()
	switch _, inside := parentOf(written, s.ranges); {
	case !inside:
		return chain.Stalled(reason.InvalidRange, "%s: %s is outside the VNet's %s: write a range within it, or remove the field to have one allocated",
			field, written, join(s.ranges))
	case r.family == ipv4 && written.Bits() > ipam.SmallestSubnet:
		return chain.Stalled(reason.InvalidRange, "%s: %s is too small for Azure: write a /%d or larger", field, written, ipam.SmallestSubnet)
	case model.IsBastionSubnet(r.ID) && written.Bits() > model.BastionSubnetBits:
		return chain.Stalled(reason.InvalidRange, "%s: %s is too small for a new Bastion: write a /%d or larger", field, written, model.BastionSubnetBits)
	case r.family == ipv6 && written.Bits() != ipam.IPv6Subnet:
		return chain.Stalled(reason.InvalidRange, "%s: %s is not the size of Azure's IPv6 subnets: write a /%d", field, written, ipam.IPv6Subnet)
	}
	used := s.vnet.usedBySubnets()
	if !r.ID.Equal(s.cluster.Network.ControlPlane.ID) || !s.cluster.InStaticBand(written) {
		used = append(used, usedByKubernetes(s.cluster.Kubernetes)...)
	}
	if u, overlaps := used.overlapping(written); overlaps {
		return inUse(field, written, u)
	}
	return nil
}

func (m *IPAM) subnetSpace(ctx context.Context, parent subnetParent, r subnetRequest) (space, error) {
	n := parent.cluster.Network
	clusters, err := m.clusters(ctx, client.MatchingFields{byVNet: n.VNet.ID.Key()})
	if err != nil {
		return space{}, err
	}
	used := append(parent.vnet.usedBySubnets(), usedByKubernetes(parent.cluster.Kubernetes)...)
	for _, s := range subnetsOf(n) {
		if !s.ID.Equal(r.ID) {
			used = append(used, usedBy(subnetField(s), rangesOf(s)...)...)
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
	remedy := "delete a pool or subnet, or add a range to the VNet"
	if r.length < r.longest {
		remedy = "delete a pool or subnet, ask for a smaller subnet with the annotation " + model.SubnetPrefixAnnotation + ", or add a range to the VNet"
	}
	return space{parents: parent.ranges, used: used, name: fmt.Sprintf("the VNet %s, for the subnet %s", n.VNet.ID.Name(), r.ID.Name()), remedy: remedy}, nil
}
