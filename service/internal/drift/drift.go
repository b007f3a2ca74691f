// Package drift spares objects the reconciles that would find nothing new. It keeps
// digests of what each object's last reconcile read, looks over each source once for
// all of them, and wakes those for which something differs. It decides nothing.
package drift

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
)

// Key names an object.
type Key struct {
	Kind string
	types.NamespacedName
}

// Watch asks for an object to be woken.
type Watch struct {
	Fingerprints []Fingerprint
	// Every is the longest time between two polls.
	Every time.Duration
	// Until, if set, is when the object is woken in any case.
	Until time.Time
}

// Config is what a Detector needs.
type Config struct {
	Clock clock.PassiveClock
	// Enqueue must not block.
	Enqueue func(Key)
	// Pace, if set, bounds the looks at all sources together.
	Pace *rate.Limiter
}

// Detector watches for any number of objects.
type Detector struct {
	config Config
	// life ends when Start does.
	life context.Context
	end  context.CancelFunc

	mu       sync.Mutex
	watchers map[Key]*watcher
	pollers  map[Source]*poller
}

type watcher struct {
	Watch
	key Key
	// forms holds, for each loose mark, the other digest that is accepted, if any.
	forms []Digest
	// busy says that a reconcile is under way, and changed that a poll has found a difference.
	busy, changed bool
}

// New returns a Detector that watches nothing yet.
func New(config Config) *Detector {
	life, end := context.WithCancel(context.Background())
	return &Detector{config: config, life: life, end: end, watchers: map[Key]*watcher{}, pollers: map[Source]*poller{}}
}

// Start implements manager.Runnable. No poll is made once it has returned.
func (l *Detector) Start(ctx context.Context) error {
	<-ctx.Done()
	l.end()
	return nil
}

// Watch replaces an object's watch.
func (l *Detector) Watch(key Key, watch Watch) {
	l.mu.Lock()
	defer l.mu.Unlock()
	w, old := &watcher{Watch: watch, key: key, forms: make([]Digest, len(watch.Fingerprints))}, l.watchers[key]
	for i, m := range w.Fingerprints {
		l.pollerFor(m.Source, w.Every).watchers[w] = struct{}{}
		if old != nil {
			w.forms[i] = old.formOf(m)
		}
	}
	l.drop(old)
	l.watchers[key] = w
}

func (w *watcher) formOf(m Fingerprint) Digest {
	if i := slices.IndexFunc(w.Fingerprints, func(had Fingerprint) bool { return had.Source == m.Source && had.Prefix == m.Prefix }); i >= 0 {
		return w.forms[i]
	}
	return 0
}

// During is called before a reconcile, and its result after it. The object's watch ends unless the reconcile has replaced it.
func (l *Detector) During(key Key) (after func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	w := l.watchers[key]
	if w == nil {
		return func() {}
	}
	w.busy = true
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.watchers[key] == w {
			l.drop(w)
		}
	}
}

func (l *Detector) drop(w *watcher) {
	if w == nil {
		return
	}
	delete(l.watchers, w.key)
	for _, m := range w.Fingerprints {
		if p := l.pollers[m.Source]; p != nil {
			if delete(p.watchers, w); len(p.watchers) == 0 {
				p.timer.Stop()
				delete(l.pollers, m.Source)
			}
		}
	}
}

// Changed reports whether a poll has found something to differ from the object's last reconcile.
func (l *Detector) Changed(key Key) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.watchers[key] != nil && l.watchers[key].changed
}

// Idle counts the watched objects that neither have a reconcile nor need one.
func (l *Detector) Idle() (n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, w := range l.watchers {
		if !w.busy && !w.changed {
			n++
		}
	}
	return n
}
