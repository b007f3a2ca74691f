package azure

import (
	"slices"
	"sync"
	"time"

	"github.com/azure-operator/azure-operator/service/internal/drift"
)

// firstPoll is the longest that the first of a queue goes without a reconcile while others wait, whatever its own outcome asks for.
const firstPoll = 30 * time.Second

// Queues orders the objects that wait for the same thing, such as a server's one write slot. Only the
// first of a queue polls Azure, and each of the others is woken once, when it has become the first.
//
// An object stays in a queue only for as long as each of its reconciles renews its place. So one that is
// deleted, paused or failing holds up no other.
type Queues struct {
	wake func(object drift.Key, after time.Duration)

	mu       sync.Mutex
	byName   map[string][]*place
	byObject map[drift.Key][]*place
}

// place is an object's in one queue.
type place struct {
	queue    string
	object   drift.Key
	priority int
	renewed  bool
}

// NewQueues returns empty queues. wake must have the object reconciled after the delay, and must not block.
func NewQueues(wake func(object drift.Key, after time.Duration)) *Queues {
	return &Queues{wake: wake, byName: map[string][]*place{}, byObject: map[drift.Key][]*place{}}
}

// EndReconcile takes an object out of the queues in which its reconcile has not renewed its place.
func (q *Queues) EndReconcile(object drift.Key) {
	q.mu.Lock()
	defer q.mu.Unlock()
	var kept []*place
	for _, p := range q.byObject[object] {
		if !p.renewed {
			q.remove(p)
			continue
		}
		p.renewed, kept = false, append(kept, p)
		if queue := q.byName[p.queue]; queue[0] == p && len(queue) > 1 {
			q.wake(p.object, firstPoll)
		}
	}
	if q.byObject[object] = kept; kept == nil {
		delete(q.byObject, object)
	}
}

func (q *Queues) remove(p *place) {
	queue := q.byName[p.queue]
	i := slices.Index(queue, p)
	if queue = slices.Delete(queue, i, i+1); len(queue) == 0 {
		delete(q.byName, p.queue)
		return
	}
	if q.byName[p.queue] = queue; i == 0 {
		q.wake(queue[0].object, 0)
	}
}

// insert puts a place behind the first, and behind all that have at least its priority.
func (q *Queues) insert(p *place) {
	queue := q.byName[p.queue]
	i := len(queue)
	for i > 1 && queue[i-1].priority < p.priority {
		i--
	}
	if q.byName[p.queue] = slices.Insert(queue, i, p); len(queue) == 1 {
		q.wake(queue[0].object, firstPoll)
	}
}

// Places are one object's in the queues. With the zero value, which a dry run has, it joins none.
type Places struct {
	queues *Queues
	object drift.Key
}

// Places returns those of an object. Each of its reconciles must be followed by EndReconcile.
func (q *Queues) Places(object drift.Key) Places { return Places{q, object} }

// join adds the object to a queue, unless it has a place there with at least that priority.
func (ps Places) join(name string, priority int) {
	ps.with(name, func(p *place) {
		switch q := ps.queues; {
		case p == nil:
			p = &place{queue: name, object: ps.object, priority: priority}
			q.byObject[ps.object] = append(q.byObject[ps.object], p)
			q.insert(p)
		case priority > p.priority && q.byName[name][0] != p:
			q.remove(p)
			p.priority = priority
			q.insert(p)
		}
	})
}

// behind reports whether the object is in the queue behind another, and if so renews its place.
func (ps Places) behind(name string) (behind bool) {
	ps.with(name, func(p *place) {
		if behind = p != nil && ps.queues.byName[name][0] != p; behind {
			p.renewed = true
		}
	})
	return behind
}

// first reports whether the object is the first in the queue.
func (ps Places) first(name string) (first bool) {
	ps.with(name, func(p *place) { first = p != nil && ps.queues.byName[name][0] == p })
	return first
}

// renew keeps the object's place, if it has one, until its next reconcile has ended.
func (ps Places) renew(name string) {
	ps.with(name, func(p *place) {
		if p != nil {
			p.renewed = true
		}
	})
}

// anyone reports whether the queue holds an object.
func (ps Places) anyone(name string) (found bool) {
	ps.with(name, func(*place) { found = len(ps.queues.byName[name]) > 0 })
	return found
}

// with calls use under the lock, with the object's place in the queue, or nil.
func (ps Places) with(name string, use func(*place)) {
	if ps.queues == nil {
		return
	}
	ps.queues.mu.Lock()
	defer ps.queues.mu.Unlock()
	for _, p := range ps.queues.byObject[ps.object] {
		if p.queue == name {
			use(p)
			return
		}
	}
	use(nil)
}
