package controller

import (
	"time"

	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/drift"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// A group's reconcile reads all its machines, and each machine that comes up causes several. So that the
// work does not grow with the square of the group, a large one that waits for many machines is reconciled less often.
const (
	intervalPerMachine = 20 * time.Millisecond
	// intervalPerAwaited keeps a roll quick, which waits for one machine after another.
	intervalPerAwaited = 200 * time.Millisecond
	longestInterval    = 10 * time.Second
)

// groupInterval returns the least time until the next reconcile of a group that has so many machines, of which awaited are not Ready or missing.
func groupInterval(machines, awaited int) time.Duration {
	return max(0, min(time.Duration(machines)*intervalPerMachine, time.Duration(awaited-1)*intervalPerAwaited, longestInterval))
}

// intervals holds when the groups that wait for machines may be reconciled again.
type intervals struct{ ends *cache.Expiring }

// begin starts the interval that follows a reconcile, if it has one, and returns its length.
func (i intervals) begin(p *scope.NodeGroup, outcome chain.Outcome) time.Duration {
	status, _ := p.Status.Lookup()
	interval := groupInterval(len(status.Workers), status.Replicas-int(status.Count(nil).Ready))
	if outcome.State != chain.StatePending || interval <= shortestPoll {
		return 0
	}
	i.ends.Set(keyOf(p.Object), time.Now().Add(interval), interval)
	return interval
}

// left returns how long an object's reconcile has to wait.
func (i intervals) left(key drift.Key) time.Duration {
	stored, _ := i.ends.Get(key)
	if end, running := stored.(time.Time); running {
		return time.Until(end)
	}
	return 0
}
