package azure

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/azure-operator/azure-operator/service/internal/drift"
)

// objects wait for one slot, by name.
type objects struct {
	*Queues
	// woken are those that were woken at once, and later those with a delay.
	woken, later []string
}

func newObjects() *objects {
	w := &objects{}
	w.Queues = NewQueues(func(object drift.Key, after time.Duration) {
		if after > 0 {
			w.later = append(w.later, object.Kind)
		} else {
			w.woken = append(w.woken, object.Kind)
		}
	})
	return w
}

// wait makes a reconcile that finds the slot taken.
func (w *objects) wait(name string, priority int) {
	places := w.Places(drift.Key{Kind: name})
	if places.join("slot", priority); !places.behind("slot") {
		places.renew("slot")
	}
	w.EndReconcile(places.object)
}

// leave makes reconciles that ask for nothing.
func (w *objects) leave(names ...string) {
	for _, name := range names {
		w.EndReconcile(drift.Key{Kind: name})
	}
}

func TestWaitersAreWokenOnceByPriorityAndThenInTheirOrder(t *testing.T) {
	w := newObjects()
	for _, name := range []string{"first", "a", "b", "a", "revoked"} {
		w.wait(name, childWrite)
	}
	w.wait("revoked", childDeletion)
	w.wait("server", parentWrite)
	assert.Empty(t, w.woken)

	w.leave("first", "server", "revoked", "a", "b")
	assert.Equal(t, []string{"server", "revoked", "a", "b"}, w.woken)
	assert.Empty(t, w.byName)
	assert.Empty(t, w.byObject)
}

func TestAWaiterThatLeavesEarlyWakesNobodyAndIsSkipped(t *testing.T) {
	w := newObjects()
	for _, name := range []string{"first", "deleted", "last"} {
		w.wait(name, childWrite)
	}
	w.leave("deleted")
	assert.Empty(t, w.woken)
	w.leave("first")
	assert.Equal(t, []string{"last"}, w.woken)
}

func TestTheFirstIsWokenToPollOnlyIfOthersWaitForIt(t *testing.T) {
	w := newObjects()
	w.wait("first", childWrite)
	assert.Empty(t, w.later)
	w.wait("second", childWrite)
	w.wait("third", childWrite)
	assert.Equal(t, []string{"first"}, w.later)
	w.wait("first", childWrite)
	assert.Equal(t, []string{"first", "first"}, w.later)
}
