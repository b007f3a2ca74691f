package masters

import (
	"cmp"
	"context"
	"net/netip"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/pkg/ipam"
	"github.com/azure-operator/azure-operator/service/internal/bootstrap/remote"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// scalingRefusal returns a stall if the masters cannot have the number that the spec asks for.
func (in *input) scalingRefusal() error {
	field, subnet := in.field("spec.replicas", model.ReplicasAnnotation), in.cluster.Network.ControlPlane
	if subnet.Range.IsValid() && subnet.Range.Bits() > ipam.LengthFor(in.spec.Replicas) {
		return chain.Stalled(reason.SubnetTooSmall, "%s: the subnet %s (%s) has no room for %d masters, which need a /%d: ask for fewer",
			field, subnet.ID.Name(), subnet.Range, in.spec.Replicas, ipam.LengthFor(in.spec.Replicas))
	}
	return nil
}

// members returns the masters that etcd counts on, and that are neither a successor nor being removed.
func (in *input) members() []master {
	return in.seen.where(func(m master) bool { return exists(m) && !in.comingOrGoing(m) })
}

// shrinking reports whether there are more masters than the spec asks for, or etcd counts on lost ones that will not come back.
func (in *input) shrinking() bool {
	members := len(in.members())
	return in.record.Migration == nil && members >= in.spec.Replicas && max(members, in.record.Members) > in.spec.Replicas
}

// nextToRemove returns the master that a smaller cluster misses least. It is an absent one if only lost members are too many.
func (in *input) nextToRemove() master {
	members := in.members()
	if len(members) <= in.spec.Replicas {
		return in.seen.where(func(m master) bool { return !exists(m) })[0]
	}
	marked := func(m master) bool {
		return m.deleted || (m.machine != nil && metav1.HasAnnotation(m.machine.ObjectMeta, clusterv1.DeleteMachineAnnotation))
	}
	for _, first := range []func(master) bool{func(m master) bool { return !healthy(m) }, marked, in.outdated} {
		if slices.ContainsFunc(members, first) {
			members = slices.DeleteFunc(members, func(m master) bool { return !first(m) })
		}
	}
	return slices.MaxFunc(members, func(a, b master) int {
		return cmp.Or(in.population(a.zone())-in.population(b.zone()), a.Index-b.Index)
	})
}

// population counts the members in a zone.
func (in *input) population(zone string) int {
	return len(slices.DeleteFunc(in.members(), func(m master) bool { return m.zone() != zone }))
}

// zoneFor returns the zone of a master's new etcd disk, among those of its scale set: its predecessor's, or else the emptiest.
func (in *input) zoneFor(m master, zones []string) string {
	switch {
	case len(zones) == 0:
		return ""
	case in.isSuccessor(m) && slices.Contains(zones, in.replaced().zone()):
		return in.replaced().zone()
	}
	return slices.MinFunc(zones, func(a, b string) int { return in.population(a) - in.population(b) })
}

// observedMembers returns the record's Members, with what the masters show now.
func (in *input) observedMembers() int {
	switch members := len(in.seen.where(func(m master) bool { return joined(m) && !in.comingOrGoing(m) })); {
	case in.record.Migration != nil:
		return 0
	case members > 3:
		return max(members, in.record.Members)
	}
	return in.record.Members
}

// rollsBeforeGrowing reports whether a roll comes before the missing masters, which then join at its version.
// Masters that etcd already counts on come first, and so does the third of two, or the roll would cost quorum.
// They do not wait for a roll that a RolloutPolicy holds.
func (in *input) rollsBeforeGrowing(missing []master) bool {
	existing := len(in.seen.where(hasVM))
	begun := in.record.Members > existing || slices.ContainsFunc(missing, hasMachine)
	return in.rolling() && !in.hold.Held() && (existing == 1 || (existing == 3 && !begun))
}

// membership keeps track of etcd's members.
type membership struct{ *common }

func (s membership) note(ctx context.Context) error {
	members := s.in.observedMembers()
	if members == s.in.record.Members {
		return nil
	}
	s.in.record.Members = members
	return s.store.save(ctx)
}

// forget has a working master remove m's etcd member and Node, so that m can go, or join with an empty disk. Those of
// masters that are gone go too, since etcd adds no member while it counts on one of them.
func (s membership) forget(ctx context.Context, on, m master, address netip.Addr) error {
	alsoLost := s.in.lostUpstreamMasters()
	for _, other := range s.in.seen.where(absent) {
		if !other.is(m) {
			alsoLost = append(alsoLost, other.name())
		}
	}
	_, err := s.vms.runScript(ctx, on.VM, remote.Forget(m.name(), address, alsoLost...))
	return err
}
