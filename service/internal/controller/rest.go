package controller

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/lookout"
	"github.com/azure-operator/azure-operator/service/internal/pass"
)

const (
	// audit is how long an object that is watched in full goes without a pass. It bounds the harm of a change that no list shows.
	audit = 24 * time.Hour
	// Nodes that are waited for are looked at after a hundredth of the wait so far, within these bounds.
	quickestGlance, slowestGlance = 250 * time.Millisecond, 30 * time.Second
	glancesPerSecond              = 20
)

// lookouts wake objects for changes in Azure and in workload clusters.
type lookouts struct {
	// resting watches all that a Ready object's pass has read, and waiting the nodes of one that waits.
	resting, waiting *lookout.Lookout
	// queues holds each kind's priorityqueue.PriorityQueue, from when its controller starts.
	queues sync.Map
}

// startLookouts lets objects rest. Without them, each gets a pass every resync.
func (s *Set) startLookouts(mgr manager.Manager, metrics prometheus.Registerer) error {
	l := &lookouts{}
	wake := func(priority int) func(lookout.Key) {
		return func(key lookout.Key) {
			stored, _ := l.queues.Load(key.Kind)
			queue, _ := stored.(priorityqueue.PriorityQueue[reconcile.Request])
			queue.AddWithOpts(priorityqueue.AddOpts{Priority: &priority}, reconcile.Request{NamespacedName: key.NamespacedName})
		}
	}
	l.resting = lookout.New(lookout.Config{Clock: s.deps.Clock, Wake: wake(handler.LowPriority / 2)})
	l.waiting = lookout.New(lookout.Config{Clock: s.deps.Clock, Wake: wake(0), Pace: rate.NewLimiter(glancesPerSecond, glancesPerSecond)})
	s.lookouts = l
	return errors.Join(mgr.Add(l.resting), mgr.Add(l.waiting), metrics.Register(prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "azure_operator_resting_objects",
		Help: "Objects that get no pass until something that they read has changed.",
	}, func() float64 { return float64(l.resting.Quiet()) })))
}

// complete has the manager run a kind's controller, which the lookouts can wake.
func (l *lookouts) complete(b *builder.Builder, kind Kind) error {
	name := pass.Kind(kind.Object)
	wakes := source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		l.queues.Store(name, queue)
		return nil
	})
	return b.WatchesRawSource(wakes).Complete(reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		key := lookout.Key{Kind: name, NamespacedName: req.NamespacedName}
		defer l.resting.During(key)()
		defer l.waiting.During(key)()
		return kind.Reconciler.Reconcile(ctx, req)
	}))
}

func keyOf(obj client.Object) lookout.Key {
	return lookout.Key{Kind: pass.Kind(obj), NamespacedName: client.ObjectKeyFromObject(obj)}
}

// rest hands an object to a lookout after its pass, and returns how long it may go without another, or zero for a resync.
func (s *Set) rest(p pass.Pass, outcome chain.Outcome) time.Duration {
	obj := p.Subject()
	if s.lookouts == nil || obj.GetDeletionTimestamp() != nil {
		return 0
	}
	switch p := p.(type) {
	case *pass.Cluster, *pass.MachinePool: // They read nothing but the cache.
		if outcome.State == chain.StateDone || outcome.Watched {
			return audit
		}
	case pass.Placed:
		return s.watchTrail(obj, &p.Common().Trail, outcome)
	}
	return 0
}

func (s *Set) watchTrail(obj client.Object, trail *lookout.Trail, outcome chain.Outcome) time.Duration {
	if outcome.State != chain.StateDone {
		if awaited := trail.Awaited(); len(awaited) > 0 && outcome.State != chain.StatePaused {
			every := min(max(chain.ReconcilingFor(pass.ConditionsOf(obj))/100, quickestGlance), slowestGlance)
			if outcome.State == chain.StateStalled {
				every = slowestGlance
			}
			s.lookouts.waiting.Watch(keyOf(obj), lookout.Watch{Marks: awaited, Every: every})
		}
		return 0
	}
	marks, whole := trail.Marks()
	if !whole {
		return 0
	}
	// Looks come a tenth of a resync early, which leaves time for the pass.
	until := s.deps.Clock.Now().Add(min(cmp.Or(outcome.Delay, audit), audit))
	s.lookouts.resting.Watch(keyOf(obj), lookout.Watch{Marks: marks, Every: s.resync - s.resync/10, Until: until})
	return max(audit, s.resync)
}

// azurePass describes a pass to its client. asked says that the object's spec is other than what was last applied.
func (s *Set) azurePass(p *pass.Base, asked bool) azure.Pass {
	described := azure.Pass{Trail: &p.Trail}
	if isReady(p.Object) {
		// What woke the object may be newer than a read that the driver has kept.
		described.Since = time.Now()
		described.Routine = !asked && s.lookouts != nil && !s.lookouts.resting.Changed(keyOf(p.Object))
	}
	return described
}
