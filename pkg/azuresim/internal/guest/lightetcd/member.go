package lightetcd

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"
)

// Config is what a member is started with.
type Config struct {
	DataDir              string // on this computer
	Name                 string
	PeerURLs, ClientURLs []string
	ForceNewCluster      bool
	// HealthInterval is how long a voter must have run before a change of the members counts on it.
	HealthInterval time.Duration
	// Changed is called when Status may have changed. It must not block.
	Changed func()
}

// Member is one run of etcd. Only one goroutine may call Meet and Close.
type Member struct {
	config  Config
	id      uint64
	cluster atomic.Pointer[cluster]

	// The cluster guards these. The store is nil while the member takes no requests.
	since time.Time
	store *Store
}

// ErrRemoved is why a member that its cluster has removed stops, and does not start again.
var ErrRemoved = errors.New("the member has been permanently removed from the cluster")

// HasData reports whether a data folder holds a member.
func HasData(dataDir string) bool {
	_, err := os.Stat(fileIn(dataDir))
	return !errors.Is(err, fs.ErrNotExist)
}

// Open loads the member of a data folder, or founds a cluster of one.
// As in etcd, a member that exists keeps its ID and its peer URLs.
func Open(config Config) (*Member, error) {
	state, err := read(fileIn(config.DataDir))
	if errors.Is(err, fs.ErrNotExist) {
		state = saved{Revision: 1}.alone(Identity{ID: rand.Uint64(), PeerURLs: config.PeerURLs})
		err = os.MkdirAll(filepath.Dir(fileIn(config.DataDir)), 0o700)
	}
	if err != nil {
		return nil, fmt.Errorf("opening the write-ahead log: %w", err)
	}
	own := slices.IndexFunc(state.Members, func(member Identity) bool { return member.ID == state.MemberID })
	if own < 0 {
		return nil, ErrRemoved
	}
	if config.ForceNewCluster {
		state = state.alone(state.Members[own])
	}
	c, err := state.load()
	if err != nil {
		return nil, fmt.Errorf("reading the write-ahead log: %w", err)
	}
	m := &Member{config: config, id: state.MemberID}
	c.attach(m)
	return m, nil
}

// Join starts a member that the peer's cluster has added. initialCluster must hold the peer URLs of all its members.
func Join(config Config, peer *Member, initialCluster []string) (*Member, error) {
	c := peer.lock()
	defer c.mu.Unlock()
	own := c.indexAt(config.PeerURLs)
	switch {
	case own < 0 || !slices.Equal(slices.Sorted(slices.Values(PeerURLs(c.members))), slices.Sorted(slices.Values(initialCluster))):
		return nil, errors.New("error validating peerURLs: --initial-cluster does not match the cluster's members")
	case c.members[own].Name != "" || c.running[c.members[own].ID] != nil:
		return nil, fmt.Errorf("member %x has already been bootstrapped", c.members[own].ID)
	}
	if err := os.MkdirAll(filepath.Dir(fileIn(config.DataDir)), 0o700); err != nil {
		return nil, err
	}
	m := &Member{config: config, id: c.members[own].ID}
	c.attach(m)
	return m, nil
}

// PeerURLs returns those of all the members.
func PeerURLs(members []Identity) (urls []string) {
	for _, member := range members {
		urls = append(urls, member.PeerURLs...)
	}
	return urls
}

// lock returns the member's cluster, locked.
func (m *Member) lock() *cluster {
	for {
		c := m.cluster.Load()
		c.mu.Lock()
		if m.cluster.Load() == c {
			return c
		}
		c.mu.Unlock()
	}
}

// Meet moves a member that has no quorum to the data of a peer, if that is newer or has a quorum.
func (m *Member) Meet(peer *Member) error {
	theirs := peer.lock()
	their, listed, twin := theirs.rank(), theirs.indexOf(m.id) >= 0, theirs.running[m.id] != nil
	theirs.mu.Unlock()

	own := m.lock()
	behind := own.id == theirs.id && !twin && own.rank().below(their)
	if behind && listed {
		own.detach(m)
	}
	own.mu.Unlock()
	switch {
	case !behind:
		return nil
	case !listed:
		return ErrRemoved
	}
	theirs.mu.Lock()
	defer theirs.mu.Unlock()
	theirs.attach(m)
	return nil
}

// Status returns the members as this one knows them, and whether they have a quorum. It fails once this one is removed.
func (m *Member) Status() (members []Identity, quorum bool, err error) {
	c := m.lock()
	defer c.mu.Unlock()
	if c.indexOf(m.id) < 0 {
		return nil, false, ErrRemoved
	}
	return slices.Clone(c.members), c.hasQuorum(), nil
}

// serve begins or ends the time in which the member takes requests.
func (m *Member) serve(c *cluster, serves bool) {
	switch {
	case serves && m.store == nil:
		m.store = &Store{keyspace: &c.keyspace, done: make(chan struct{})}
	case !serves && m.store != nil:
		close(m.store.done)
		m.store = nil
	}
}

// do runs a request, if the member votes in a cluster that has a quorum.
func (m *Member) do(request func(*cluster) error) error {
	c := m.lock()
	defer c.mu.Unlock()
	if c.running[m.id] != m || m.store == nil {
		return ErrUnavailable
	}
	return request(c)
}

// Store returns the objects, for as long as the member goes on taking requests.
func (m *Member) Store() (store *Store, err error) {
	err = m.do(func(*cluster) error {
		store = m.store
		return nil
	})
	return store, err
}

// reconfigure runs a request, and returns the members after it.
func (m *Member) reconfigure(request func(*cluster) error) (members []Identity, err error) {
	err = m.do(func(c *cluster) error {
		defer func() { members = slices.Clone(c.members) }()
		return request(c)
	})
	return members, err
}

// List returns the members.
func (m *Member) List() ([]Identity, error) {
	return m.reconfigure(func(*cluster) error { return nil })
}

// AddLearner announces a member that has yet to Join.
func (m *Member) AddLearner(peerURLs []string) ([]Identity, error) {
	return m.reconfigure(func(c *cluster) error { return c.addLearner(peerURLs, m.config.HealthInterval) })
}

// Promote gives a learner that runs its vote.
func (m *Member) Promote(id uint64) ([]Identity, error) {
	return m.reconfigure(func(c *cluster) error { return c.promote(id) })
}

// Remove takes a member out of the cluster, unless the rest would have no quorum.
func (m *Member) Remove(id uint64) ([]Identity, error) {
	return m.reconfigure(func(c *cluster) error { return c.remove(id, m.config.HealthInterval) })
}

// Close ends the member's transactions and its vote, so that a Save after it misses no write that it took part in.
func (m *Member) Close() {
	c := m.lock()
	defer c.mu.Unlock()
	c.detach(m)
}
