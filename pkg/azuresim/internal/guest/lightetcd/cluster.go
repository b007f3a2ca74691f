package lightetcd

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"slices"
	"time"
)

// Identity is a member as etcd's gateway shows it. One that has never started has no name.
type Identity struct {
	ID         uint64   `json:"ID,string"`
	Name       string   `json:"name,omitempty"`
	PeerURLs   []string `json:"peerURLs"`
	ClientURLs []string `json:"clientURLs,omitempty"`
	IsLearner  bool     `json:"isLearner,omitempty"`
}

// cluster is one copy of a cluster's data, shared by the running members that have met. Its keyspace's lock guards it.
// Only a copy that a majority of the voters share takes writes, and a member only moves to a copy that is
// at least as new as its own, so a quorum always has the latest write.
type cluster struct {
	keyspace
	id      uint64
	members []Identity
	// changes counts the changes to members, which have no revision.
	changes int64
	// tieBreak makes members with equal data agree on one copy.
	tieBreak uint64
	running  map[uint64]*Member
}

var (
	errNotFound   = errors.New("etcdserver: member not found")
	errUnhealthy  = errors.New("etcdserver: unhealthy cluster")
	errNotStarted = errors.New("etcdserver: re-configuration failed due to not enough started members")
)

func (c *cluster) indexOf(id uint64) int {
	return slices.IndexFunc(c.members, func(member Identity) bool { return member.ID == id })
}

func (c *cluster) indexAt(peerURLs []string) int {
	return slices.IndexFunc(c.members, func(member Identity) bool { return slices.Equal(member.PeerURLs, peerURLs) })
}

// voters counts all of them, and those that have been running for some time.
func (c *cluster) voters(runningFor time.Duration) (all, running int) {
	for _, member := range c.members {
		if member.IsLearner {
			continue
		}
		all++
		if m := c.running[member.ID]; m != nil && time.Since(m.since) >= runningFor {
			running++
		}
	}
	return all, running
}

func (c *cluster) hasQuorum() bool {
	all, running := c.voters(0)
	return running > all/2
}

// rank says which of two copies members move to.
type rank struct {
	quorum   bool
	index    int64
	tieBreak uint64
}

func (c *cluster) rank() rank { return rank{c.hasQuorum(), c.revision + c.changes, c.tieBreak} }

func (r rank) below(other rank) bool {
	return !r.quorum && (other.quorum || cmp.Or(cmp.Compare(r.index, other.index), cmp.Compare(r.tieBreak, other.tieBreak)) < 0)
}

func (c *cluster) attach(m *Member) {
	c.running[m.id], m.since = m, time.Now()
	m.cluster.Store(c)
	c.settle()
}

func (c *cluster) detach(m *Member) {
	if c.running[m.id] == m {
		delete(c.running, m.id)
		m.serve(c, false)
		c.settle()
	}
}

// settle applies a change of the members, or of which of them run.
func (c *cluster) settle() {
	quorum := c.hasQuorum()
	for id, m := range c.running {
		i := c.indexOf(id)
		if quorum && i >= 0 && (c.members[i].Name != m.config.Name || !slices.Equal(c.members[i].ClientURLs, m.config.ClientURLs)) {
			c.members[i].Name, c.members[i].ClientURLs = m.config.Name, m.config.ClientURLs
			c.changes++
		}
		m.serve(c, quorum && i >= 0 && !c.members[i].IsLearner)
		m.config.Changed()
	}
}

func (c *cluster) addLearner(peerURLs []string, healthInterval time.Duration) error {
	switch all, connected := c.voters(healthInterval); {
	case all > 1 && connected < all:
		return errUnhealthy
	case c.indexAt(peerURLs) >= 0:
		return errors.New("etcdserver: Peer URLs already exists")
	case all < len(c.members):
		return errors.New("etcdserver: too many learner members in cluster")
	}
	c.members = append(c.members, Identity{ID: rand.Uint64(), PeerURLs: peerURLs, IsLearner: true})
	c.changes++
	c.settle()
	return nil
}

func (c *cluster) promote(id uint64) error {
	i := c.indexOf(id)
	switch {
	case i < 0:
		return errNotFound
	case !c.members[i].IsLearner:
		return errors.New("etcdserver: can only promote a learner member")
	case c.running[id] == nil:
		return errors.New("etcdserver: can only promote a learner member which is in sync with leader")
	}
	c.members[i].IsLearner = false
	c.changes++
	c.settle()
	return nil
}

func (c *cluster) remove(id uint64, healthInterval time.Duration) error {
	i := c.indexOf(id)
	switch all, connected := c.voters(healthInterval); {
	case i < 0:
		return errNotFound
	case c.members[i].IsLearner:
	case all == 1:
		return errNotStarted
	case c.running[id] != nil && connected-1 <= (all-1)/2:
		return errUnhealthy
	}
	c.members = slices.Delete(c.members, i, i+1)
	c.changes++
	c.settle()
	return nil
}
