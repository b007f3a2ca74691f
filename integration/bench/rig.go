package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/apis"
	"github.com/azure-operator/azure-operator/pkg/azuresim"
	"github.com/azure-operator/azure-operator/pkg/sandbox"
)

// rig is a sandbox with a daemon.
type rig struct {
	options
	name   string
	dir    string
	box    *sandbox.Sandbox
	sim    *azuresim.Simulator
	kube   client.Client
	cache  cache.Cache
	daemon *measuredDaemon
	memory *memoryMonitor
	// shortResync gives the next daemon the options' resync, in place of its default.
	shortResync bool
}

// withRig runs a measurement in a new sandbox. It ends the measurement's context if memory runs short or a program of the sandbox ends.
func withRig(ctx context.Context, o options, name string, measure func(context.Context, *rig) error) (err error) {
	// The simulated machines' disks are folders of small files, and a real disk would be what is measured.
	dir, err := os.MkdirTemp(cmp.Or(os.Getenv("TMPDIR"), "/dev/shm"), "bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	r := &rig{options: o, name: name, dir: dir}
	if r.memory, err = newMemoryMonitor(dir); err != nil {
		return err
	}
	r.box, err = sandbox.Start(ctx, sandbox.Config{
		Dir: dir, Assets: o.assets, Speed: o.speed, Light: true, PageSize: 1000, Bare: o.definitions != "",
		Large: true, APIServerMemory: o.shareOfMemory(apiServerShare),
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.box.Close()) }()
	r.sim = r.box.Azure()

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() { stop(r.memory.watch(ctx, o.memoryLimit)) }()
	go func() { stop(r.box.Wait(ctx)) }()
	if err = r.start(ctx); err == nil {
		defer func() { r.daemon.Stop() }()
		err = measure(ctx, r)
	}
	if err != nil {
		return errors.Join(context.Cause(ctx), err)
	}
	return nil
}

func (r *rig) start(ctx context.Context) (err error) {
	if r.definitions != "" {
		if err := r.installDefinitions(ctx); err != nil {
			return err
		}
	}
	if r.kube, err = client.New(r.box.REST(), client.Options{Scheme: apis.NewScheme()}); err != nil {
		return err
	}
	r.cache, err = cache.New(r.box.REST(), cache.Options{Scheme: apis.NewScheme(), DefaultTransform: cache.TransformStripManagedFields()})
	if err != nil {
		return err
	}
	go func() { _ = r.cache.Start(ctx) }() // A cache that does not start fails each read.
	return r.restart(ctx)
}

// restart replaces the daemon, if there is one.
func (r *rig) restart(ctx context.Context) error {
	if r.daemon != nil {
		r.daemon.Stop()
	}
	d, err := startDaemon(ctx, r)
	r.daemon = cmp.Or(d, r.daemon)
	return err
}

func (r *rig) getFromAPIServer(ctx context.Context, path string) ([]byte, error) {
	client, err := discovery.NewDiscoveryClientForConfig(r.box.REST())
	if err != nil {
		return nil, err
	}
	return client.RESTClient().Get().RequestURI(path).Timeout(time.Minute).SetHeader("Accept", "*/*").DoRaw(ctx)
}
