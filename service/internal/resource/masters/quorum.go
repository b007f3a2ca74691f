package masters

import (
	"slices"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/bootstrap/remote"
)

// A master that works is taken away only while all others work too. One that is down already needs
// only a quorum of the others, or neither of two that are down among five could ever be repaired.

func isQuorum(working, members int) bool { return working > members/2 }

// awaitOthers returns nil if, by their nodes, the other masters can do without m.
func (in *input) awaitOthers(m master) error {
	others := in.seen.others(m)
	down := slices.DeleteFunc(slices.Clone(others), healthy)
	if !healthy(m) && in.quorumSuffices() && isQuorum(len(others)-len(down), len(others)+1) {
		return nil
	}
	for _, other := range others {
		if err := chain.Join(in.seen.unreachable, awaitHealthy(other)); err != nil {
			return waiting("%s is not replaced while another master is unhealthy: %v", m.name(), err)
		}
	}
	return nil
}

// awaitOtherMembers is awaitOthers by etcd and the API servers, of which a Ready node says nothing.
func (in *input) awaitOtherMembers(m master, members []remote.Member) error {
	if in.shrinking() { // The members of masters that were lost are removed with this one.
		lost := in.lostUpstreamMasters()
		for _, m := range in.seen.where(absent) {
			lost = append(lost, m.name())
		}
		members = slices.DeleteFunc(slices.Clone(members), func(member remote.Member) bool {
			return member.Name == "" || slices.Contains(lost, member.Name)
		})
	}
	others := slices.DeleteFunc(slices.Clone(members), func(member remote.Member) bool { return member.Name == m.name() })
	down := slices.DeleteFunc(slices.Clone(others), func(member remote.Member) bool { return member.Healthy })
	works := healthy(m) && slices.Contains(members, remote.Member{Name: m.name(), Healthy: true})
	if len(down) == 0 || (!works && in.quorumSuffices() && isQuorum(len(others)-len(down), len(members))) {
		return nil
	}
	return waiting("%s is not replaced while etcd or the API server of %s is unhealthy", m.name(), down[0].Name)
}

// quorumSuffices is false on the way back to an older etcd, where a master loses its disk with its VM.
func (in *input) quorumSuffices() bool { return !in.etcdAhead() }
