package kube

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/tools/cache"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/lightapi"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/lightetcd"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/machine"
)

// Loop runs a pass whenever something that it watches changes. With a real API
// server it also runs one each period. With a light one it reads the server's
// own objects, rests unless a pass calls Again, and ends with the server.
type Loop struct {
	changed machine.Bell
	watches []cache.Controller

	store   *lightetcd.Store
	stopped <-chan struct{}
	// heeded says, by resource, which objects wake the loop. The store guards it.
	heeded map[string]func(lightapi.Object) bool
	again  bool
}

// NewLoop returns a loop that watches nothing yet, and that the bell wakes too. The client must have been used.
func (c *Client) NewLoop(changed machine.Bell) *Loop {
	l := &Loop{changed: changed, heeded: map[string]func(lightapi.Object) bool{}}
	if c.link != nil {
		l.store, l.stopped = c.link.store()
	}
	return l
}

// Again asks, within a pass, for another after a period.
func (l *Loop) Again() { l.again = true }

// Heed makes changes to the selected objects wake a loop that would otherwise rest.
func (l *Loop) Heed(resource string, selector fields.Set) {
	if l.store != nil {
		_ = l.store.Do(func() error { // If it has stopped, so does the loop.
			l.heeded[resource] = lightapi.Matching(selector.AsSelector())
			return nil
		})
	}
}

// Watch adds a kind to the loop. The result returns its objects, sorted by name.
// They are shared: copy one before changing it, and before sending it, which changes its kind for a moment.
func Watch[T lightapi.Object](l *Loop, client cache.Getter, resource string, kind T, selector fields.Set) func() []T {
	var list func() []lightapi.Object
	if l.store != nil {
		list = l.read(resource, selector)
	} else {
		list = l.inform(client, resource, kind, selector)
	}
	return func() (items []T) {
		for _, item := range list() {
			items = append(items, item.(T))
		}
		slices.SortFunc(items, func(a, b T) int { return strings.Compare(a.GetName(), b.GetName()) })
		return items
	}
}

func (l *Loop) read(resource string, selector fields.Set) func() []lightapi.Object {
	l.Heed(resource, selector)
	selected := lightapi.Matching(selector.AsSelector())
	return func() (items []lightapi.Object) {
		_ = l.store.Do(func() error { // If it has stopped, it also refuses what the pass makes of that.
			items = l.store.List(resource, selected)
			return nil
		})
		return items
	}
}

func (l *Loop) inform(client cache.Getter, resource string, kind lightapi.Object, selector fields.Set) func() []lightapi.Object {
	wake := func(any) { l.changed.Ring() }
	store, watch := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(client, resource, metav1.NamespaceAll, selector.AsSelector()),
		ObjectType:    kind,
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: wake, DeleteFunc: wake, UpdateFunc: func(_, item any) { wake(item) }},
	})
	l.watches = append(l.watches, watch)
	return func() (items []lightapi.Object) {
		for _, item := range store.List() {
			items = append(items, item.(lightapi.Object))
		}
		return items
	}
}

// listen rings the bell for what is heeded, and for a nudge.
func (l *Loop) listen() (stop func()) {
	stop = func() {}
	if l.store == nil {
		return stop
	}
	_ = l.store.Do(func() error { // If it has stopped, so does the loop.
		stop = l.store.Listen(func(change lightetcd.Change) {
			if heeded := l.heeded[change.Resource]; change.Resource == "" || heeded != nil && (heeded(change.Old) || heeded(change.New)) {
				l.changed.Ring()
			}
		})
		return nil
	})
	return stop
}

// Run calls pass until ctx ends.
func (l *Loop) Run(ctx context.Context, period time.Duration, pass func(context.Context)) {
	ctx = logr.NewContext(ctx, logr.Discard()) // a lost watch is no news to the simulator's user
	for _, watch := range l.watches {
		go watch.RunWithContext(ctx)
	}
	defer l.listen()()
	unsynced := func(watch cache.Controller) bool { return !watch.HasSynced() }
	for machine.Pause(ctx, machine.Tick) == nil {
		if slices.ContainsFunc(l.watches, unsynced) {
			continue
		}
		select {
		case <-l.stopped:
			return
		case <-l.changed: // This pass sees what rang it.
		default:
		}
		l.again = l.store == nil
		pass(ctx)
		var due <-chan time.Time
		if l.again {
			due = time.After(period)
		}
		select {
		case <-ctx.Done():
		case <-l.stopped:
			return
		case <-l.changed:
		case <-due:
		}
	}
}

// IgnoreStale drops the errors that come of acting on an old copy, which the next pass mends.
func IgnoreStale(err error) error {
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// Wrote is IgnoreStale for a call that also returns the object.
func Wrote[T any](_ T, err error) error { return IgnoreStale(err) }
