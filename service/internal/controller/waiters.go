package controller

import (
	"context"
	"sync"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/drift"
)

// waiters runs an azure.Waiter between two reconciles of an object, and enqueues the object once an operation has ended.
type waiters struct {
	enqueue func(drift.Key)
	// ctx ends when Start returns.
	ctx    context.Context
	cancel context.CancelFunc

	mu    sync.Mutex
	stops map[drift.Key]chan struct{}
}

func newWaiters(enqueue func(drift.Key)) *waiters {
	ctx, cancel := context.WithCancel(context.Background())
	return &waiters{enqueue: enqueue, ctx: ctx, cancel: cancel, stops: map[drift.Key]chan struct{}{}}
}

// Start implements manager.Runnable.
func (w *waiters) Start(ctx context.Context) error {
	<-ctx.Done()
	w.cancel()
	return nil
}

func (w *waiters) start(key drift.Key, waiter azure.Waiter) {
	stop := make(chan struct{})
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stops[key] = stop
	go func() {
		if waiter.Wait(w.ctx, stop) {
			w.enqueue(key)
		}
	}()
}

// stop is called before each reconcile. A poll that is under way still ends, so that its request is not wasted.
func (w *waiters) stop(key drift.Key) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if stop, running := w.stops[key]; running {
		close(stop)
		delete(w.stops, key)
	}
}
