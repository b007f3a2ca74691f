package drift_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/utils/clock"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/drift"
)

const period = time.Minute

// shelf is a source whose things are texts.
type shelf struct {
	things   map[string]string
	err      error
	prefixes []string
	// meanwhile runs during the next poll, after the things were read.
	meanwhile func()
}

func (s *shelf) view() (view drift.View) {
	for key, text := range s.things {
		view = append(view, drift.NewItem(key, []byte(text)))
	}
	return view
}

func (s *shelf) Poll(_ context.Context, prefix string) (drift.View, error) {
	view := s.view()
	if s.prefixes = append(s.prefixes, prefix); s.meanwhile != nil {
		s.meanwhile()
		s.meanwhile = nil
	}
	return view, s.err
}

type rig struct {
	*drift.Detector
	*shelf
	woken []string
}

func run(t *testing.T, name string, test func(*testing.T, *rig)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			r := &rig{shelf: &shelf{things: map[string]string{"x/a/1": "one", "x/a/2": "two", "x/b/1": "three"}}}
			r.Detector = drift.New(drift.Config{Clock: clock.RealClock{}, Enqueue: func(key drift.Key) { r.woken = append(r.woken, key.Kind) }})
			go func() { assert.NoError(t, r.Start(t.Context())) }()
			test(t, r)
		})
	})
}

// pass reads the things of an object, and watches them.
func (r *rig) pass(name string, change ...func(*drift.Watch)) {
	key := drift.Key{Kind: name}
	defer r.During(key)()
	watch := drift.Watch{Fingerprints: []drift.Fingerprint{r.view().Fingerprint(r.shelf, "x/"+name+"/")}, Every: period}
	for _, c := range change {
		c(&watch)
	}
	r.Watch(key, watch)
}

// wait lets a period pass, and returns who was woken.
func (r *rig) wait() []string {
	r.woken = nil
	time.Sleep(period)
	synctest.Wait()
	return slices.Compact(slices.Sorted(slices.Values(r.woken)))
}

func TestWhoIsWoken(t *testing.T) {
	for name, change := range map[string]func(map[string]string){
		"a change":   func(things map[string]string) { things["x/a/1"] = "other" },
		"a newcomer": func(things map[string]string) { things["x/a/3"] = "" },
		"a loss":     func(things map[string]string) { delete(things, "x/a/2") },
		"a swap":     func(things map[string]string) { things["x/a/1"], things["x/a/2"] = "two", "one" },
	} {
		run(t, name, func(t *testing.T, r *rig) {
			r.pass("a")
			r.pass("b")
			assert.Empty(t, r.wait())
			assert.Equal(t, []string{"x/"}, r.prefixes, "one look serves both")
			assert.Equal(t, 2, r.Idle())

			change(r.things)
			assert.Equal(t, []string{"a"}, r.wait())
			assert.True(t, r.Changed(drift.Key{Kind: "a"}))
			assert.Equal(t, 1, r.Idle())
			r.pass("a")
			assert.Empty(t, r.wait())
		})
	}

	run(t, "all when a look fails, each time", func(t *testing.T, r *rig) {
		r.err = errors.New("forbidden")
		for range 2 {
			r.pass("a", func(w *drift.Watch) { w.Fingerprints[0].Loose = true })
			assert.Equal(t, []string{"a"}, r.wait())
			assert.False(t, r.Changed(drift.Key{Kind: "a"}))
		}
	})
	run(t, "nobody when it is postponed", func(t *testing.T, r *rig) {
		r.pass("a")
		r.things["x/a/1"], r.err = "other", chain.Postpone(time.Second)
		assert.Empty(t, r.wait())
		r.err = nil
		assert.Equal(t, []string{"a"}, r.wait())
	})
	run(t, "who waits for a source to answer", func(t *testing.T, r *rig) {
		r.err = errors.New("down")
		r.pass("a", func(w *drift.Watch) { w.Fingerprints[0].Digest = drift.Unreadable })
		assert.Empty(t, r.wait())
		r.err = nil
		assert.Equal(t, []string{"a"}, r.wait())
	})
	run(t, "whose time has come", func(t *testing.T, r *rig) {
		r.pass("a", func(w *drift.Watch) { w.Until = time.Now().Add(period) })
		assert.Empty(t, r.wait())
		assert.Equal(t, []string{"a"}, r.wait())
	})
	run(t, "not who has read something newer than the look", func(t *testing.T, r *rig) {
		r.pass("a")
		r.meanwhile = func() {
			r.things["x/a/1"] = "other"
			r.pass("a")
		}
		assert.Empty(t, r.wait())
	})
}

func TestAnotherFormIsLearntOnlyForALooseMark(t *testing.T) {
	for loose, again := range map[bool][]string{true: nil, false: {"a"}} {
		run(t, fmt.Sprint(loose), func(t *testing.T, r *rig) {
			readOtherwise := func(w *drift.Watch) { w.Fingerprints[0].Digest, w.Fingerprints[0].Loose = 7, loose }
			r.pass("a", readOtherwise)
			assert.Equal(t, []string{"a"}, r.wait())
			r.pass("a", readOtherwise)
			assert.Equal(t, again, r.wait())
			r.things["x/a/1"] = "other"
			assert.Equal(t, []string{"a"}, r.wait())
		})
	}
}

func TestLooksFollowTheWatchers(t *testing.T) {
	run(t, "a reconcile that watches nothing ends them", func(t *testing.T, r *rig) {
		r.pass("a")
		r.During(drift.Key{Kind: "a"})()
		r.wait()
		assert.Empty(t, r.prefixes)
	})
	run(t, "the most eager sets the pace", func(t *testing.T, r *rig) {
		r.pass("a", func(w *drift.Watch) { w.Every = time.Hour })
		r.pass("b")
		r.things["x/b/1"] = "other"
		assert.Equal(t, []string{"b"}, r.wait())
	})
}

func TestASpoiledTrailIsNotWhole(t *testing.T) {
	var trail drift.ReadSet
	fingerprint := drift.Fingerprint{Prefix: "x/"}
	trail.Await(fingerprint)
	trail.Add(func() drift.Fingerprint { return fingerprint })
	fingerprints, whole := trail.Fingerprints()
	assert.True(t, whole)
	assert.Equal(t, []drift.Fingerprint{fingerprint}, fingerprints)

	trail.Invalidate()
	_, whole = trail.Fingerprints()
	assert.False(t, whole)
	assert.Equal(t, []drift.Fingerprint{fingerprint}, trail.Awaited())
}
