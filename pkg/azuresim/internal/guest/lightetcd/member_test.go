package lightetcd

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func at(dir, name, host string) Config {
	return Config{
		DataDir: dir, Name: name, PeerURLs: []string{"https://" + host + ":2380"}, ClientURLs: []string{"https://" + host + ":2379"}, Changed: func() {},
	}
}

func open(t *testing.T, config Config) *Member {
	t.Helper()
	m, err := Open(config)
	require.NoError(t, err)
	return m
}

func stop(t *testing.T, members ...*Member) {
	t.Helper()
	for _, m := range members {
		m.Close()
		require.NoError(t, m.Save())
	}
}

func failure[T any](_ T, err error) error { return err }

func three(t *testing.T) (a, b, c *Member) {
	t.Helper()
	a = open(t, at(t.TempDir(), "a", "a"))
	join := func(name string) *Member {
		config := at(t.TempDir(), name, name)
		all, err := a.AddLearner(config.PeerURLs)
		require.NoError(t, err)
		require.ErrorContains(t, failure(a.Promote(all[len(all)-1].ID)), "in sync with leader")
		m, err := Join(config, a, PeerURLs(all))
		require.NoError(t, err)
		require.ErrorIs(t, failure(m.Store()), ErrUnavailable, "a learner serves no client")
		require.NoError(t, failure(a.Promote(m.id)))
		return m
	}
	return a, join("b"), join("c")
}

func TestAMemberOnAnotherMachineKeepsOnlyItsIDAndItsPeerURLs(t *testing.T) {
	dir := t.TempDir()
	before := open(t, at(dir, "ubuntu", "10.0.0.4"))
	stop(t, before)

	after, err := open(t, at(dir, "flatcar", "10.0.0.5")).List()
	require.NoError(t, err)
	assert.Equal(t, []Identity{{
		ID: before.id, Name: "flatcar", PeerURLs: []string{"https://10.0.0.4:2380"}, ClientURLs: []string{"https://10.0.0.5:2379"},
	}}, after)
}

func TestAStoppedClusterResumesFromItsNewestMember(t *testing.T) {
	a, b, c := three(t)
	stop(t, a)
	store, err := b.Store()
	require.NoError(t, err)
	require.NoError(t, store.Do(func() error {
		store.Put("nodes", &corev1.Node{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Node"}, ObjectMeta: metav1.ObjectMeta{Name: "late"}})
		return nil
	}))
	stop(t, b, c)

	a, b = open(t, a.config), open(t, b.config)
	require.NoError(t, b.Meet(a))
	require.ErrorIs(t, failure(a.Store()), ErrUnavailable, "the older data gets no quorum")
	require.NoError(t, a.Meet(b))
	store, err = a.Store()
	require.NoError(t, err)
	assert.NotNil(t, store.Get("nodes", "", "late"))
}

func TestWhileAVoterIsDownOnlyItsRemovalIsAllowed(t *testing.T) {
	a, b, c := three(t)
	stop(t, c)
	require.ErrorIs(t, failure(a.AddLearner([]string{"https://d:2380"})), errUnhealthy)
	require.ErrorIs(t, failure(a.Remove(b.id)), errUnhealthy)
	require.NoError(t, failure(a.Remove(c.id)))
	require.ErrorIs(t, open(t, c.config).Meet(a), ErrRemoved)

	require.NoError(t, failure(a.Remove(b.id)))
	stop(t, b)
	require.ErrorIs(t, failure(Open(b.config)), ErrRemoved)
	require.ErrorIs(t, failure(a.Remove(a.id)), errNotStarted)
}

func TestAForcedNewClusterSharesNothingWithTheOldOne(t *testing.T) {
	a, b, c := three(t)
	stop(t, a, b, c)
	a.config.ForceNewCluster = true
	a, b = open(t, a.config), open(t, b.config)
	require.NoError(t, b.Meet(a))
	require.ErrorIs(t, failure(b.Store()), ErrUnavailable)
	members, err := a.List()
	require.NoError(t, err)
	assert.Len(t, members, 1)
}
