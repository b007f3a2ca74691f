package drift

import (
	"cmp"
	"context"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/azure-operator/azure-operator/pkg/chain"
)

const pollTimeout = 2 * time.Minute

// poller is the watch on one source. It lasts while it has watchers.
type poller struct {
	source   Source
	watchers map[*watcher]struct{}
	timer    *time.Timer
	// due is when the next poll begins. While one is under way, it is past.
	due time.Time
}

// pollerFor returns a source's post, whose next poll begins within every.
func (l *Detector) pollerFor(source Source, every time.Duration) *poller {
	// Sources that were first read together, as after a restart, are not looked at together.
	delay := every/2 + rand.N(every/2+1)
	p := l.pollers[source]
	switch {
	case p == nil:
		p = &poller{source: source, watchers: map[*watcher]struct{}{}, due: time.Now().Add(delay)}
		p.timer, l.pollers[source] = time.AfterFunc(delay, func() { l.poll(p) }), p
	case time.Until(p.due) > every && p.timer.Stop():
		p.schedule(delay)
	}
	return p
}

func (p *poller) schedule(delay time.Duration) {
	p.due = time.Now().Add(delay)
	p.timer.Reset(delay)
}

func (l *Detector) poll(p *poller) {
	if l.life.Err() != nil || (l.config.Pace != nil && l.config.Pace.Wait(l.life) != nil) {
		return
	}
	// Who comes later may have read something newer than this poll will.
	l.mu.Lock()
	watchers, began := slices.Collect(maps.Keys(p.watchers)), time.Now()
	l.mu.Unlock()
	if len(watchers) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(l.life, pollTimeout)
	defer cancel()
	view, err := p.source.Poll(ctx, commonPrefix(watchers, p.source))
	digest, outcome := view.index().digest, chain.OutcomeOf(err)
	if err != nil {
		digest = func(string) Digest { return Unreadable }
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case len(p.watchers) == 0 || l.life.Err() != nil:
	case outcome.State == chain.StatePostponed:
		p.schedule(cmp.Or(outcome.Delay, p.period()))
	default:
		l.enqueueChanged(watchers, p.source, digest)
		p.schedule(p.period() - time.Since(began))
	}
}

func (l *Detector) enqueueChanged(watchers []*watcher, source Source, digest func(prefix string) Digest) {
	now := l.config.Clock.Now()
	for _, w := range watchers {
		if l.watchers[w.key] == w && (w.differs(source, digest) || (!w.Until.IsZero() && now.After(w.Until))) {
			l.config.Enqueue(w.key)
		}
	}
}

func (w *watcher) differs(source Source, digest func(prefix string) Digest) (differs bool) {
	for i, m := range w.Fingerprints {
		if m.Source != source {
			continue
		}
		switch seen := digest(m.Prefix); {
		case seen == m.Digest:
			w.forms[i] = 0
		case seen == Unreadable:
			differs = true
		case !m.Loose || seen == 0 || seen != w.forms[i]:
			differs, w.changed, w.forms[i] = true, true, seen
		}
	}
	return differs
}

func (p *poller) period() time.Duration {
	every := time.Duration(math.MaxInt64)
	for w := range p.watchers {
		every = min(every, w.Every)
	}
	return every
}

func commonPrefix(watchers []*watcher, source Source) string {
	var prefixes []string
	for _, w := range watchers {
		for _, m := range w.Fingerprints {
			if m.Source == source {
				prefixes = append(prefixes, m.Prefix)
			}
		}
	}
	common, last := slices.Min(prefixes), slices.Max(prefixes)
	for !strings.HasPrefix(last, common) {
		common = common[:len(common)-1]
	}
	return common
}
