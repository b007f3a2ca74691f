// Package lookout spares objects the passes that would find nothing new. It keeps
// digests of what each object's last pass read, looks over each source once for
// all of them, and wakes those for which something differs. It decides nothing.
package lookout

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
	Marks []Mark
	// Every is the longest time between two looks.
	Every time.Duration
	// Until, if set, is when the object is woken in any case.
	Until time.Time
}

// Config is what a Lookout needs.
type Config struct {
	Clock clock.PassiveClock
	// Wake must not block.
	Wake func(Key)
	// Pace, if set, bounds the looks at all sources together.
	Pace *rate.Limiter
}

// Lookout watches for any number of objects.
type Lookout struct {
	config Config
	// life ends when Start does.
	life context.Context
	end  context.CancelFunc

	mu       sync.Mutex
	watchers map[Key]*watcher
	posts    map[Source]*post
}

type watcher struct {
	Watch
	key Key
	// forms holds, for each loose mark, the other digest that is accepted, if any.
	forms []Digest
	// busy says that a pass is under way, and changed that a look has found a difference.
	busy, changed bool
}

// New returns a Lookout that watches nothing yet.
func New(config Config) *Lookout {
	life, end := context.WithCancel(context.Background())
	return &Lookout{config: config, life: life, end: end, watchers: map[Key]*watcher{}, posts: map[Source]*post{}}
}

// Start implements manager.Runnable. No look is made once it has returned.
func (l *Lookout) Start(ctx context.Context) error {
	<-ctx.Done()
	l.end()
	return nil
}

// Watch replaces an object's watch.
func (l *Lookout) Watch(key Key, watch Watch) {
	l.mu.Lock()
	defer l.mu.Unlock()
	w, old := &watcher{Watch: watch, key: key, forms: make([]Digest, len(watch.Marks))}, l.watchers[key]
	for i, m := range w.Marks {
		l.postAt(m.Source, w.Every).watchers[w] = struct{}{}
		if old != nil {
			w.forms[i] = old.formOf(m)
		}
	}
	l.drop(old)
	l.watchers[key] = w
}

func (w *watcher) formOf(m Mark) Digest {
	if i := slices.IndexFunc(w.Marks, func(had Mark) bool { return had.Source == m.Source && had.Prefix == m.Prefix }); i >= 0 {
		return w.forms[i]
	}
	return 0
}

// During is called before a pass, and its result after it. The object's watch ends unless the pass has replaced it.
func (l *Lookout) During(key Key) (after func()) {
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

func (l *Lookout) drop(w *watcher) {
	if w == nil {
		return
	}
	delete(l.watchers, w.key)
	for _, m := range w.Marks {
		if p := l.posts[m.Source]; p != nil {
			if delete(p.watchers, w); len(p.watchers) == 0 {
				p.timer.Stop()
				delete(l.posts, m.Source)
			}
		}
	}
}

// Changed reports whether a look has found something to differ from the object's last pass.
func (l *Lookout) Changed(key Key) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.watchers[key] != nil && l.watchers[key].changed
}

// Quiet counts the watched objects that neither have a pass nor need one.
func (l *Lookout) Quiet() (n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, w := range l.watchers {
		if !w.busy && !w.changed {
			n++
		}
	}
	return n
}
