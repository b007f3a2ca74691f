package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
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
	// shortResync gives the next daemon the options' resync, in place of its default.
	shortResync bool
}

// withRig runs a measurement in a new sandbox.
func withRig(ctx context.Context, o options, name string, measure func(*rig) error) (err error) {
	// Each simulated machine is a folder of small files, and a disk would be what is measured.
	dir, err := os.MkdirTemp(cmp.Or(os.Getenv("TMPDIR"), "/dev/shm"), "bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	box, err := sandbox.Start(ctx, sandbox.Config{Dir: dir, Assets: o.assets, Speed: o.speed, Light: true, PageSize: 1000})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, box.Close()) }()

	r := &rig{options: o, name: name, dir: dir, box: box, sim: box.Azure()}
	if r.kube, err = client.New(box.REST(), client.Options{Scheme: apis.NewScheme()}); err != nil {
		return err
	}
	if r.cache, err = cache.New(box.REST(), cache.Options{Scheme: apis.NewScheme()}); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() { _ = r.cache.Start(ctx) }() // A cache that does not start fails each read.
	if err := r.restart(ctx); err != nil {
		return err
	}
	defer func() { r.daemon.Stop() }()
	return measure(r)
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

func (r *rig) awaitAvailable(ctx context.Context, prefix string, wanted int) (int, error) {
	return r.awaitClusters(ctx, clusterv1.AvailableCondition, prefix, wanted)
}

// awaitClusters waits for a condition of the clusters whose names have the prefix.
func (r *rig) awaitClusters(ctx context.Context, condition, prefix string, wanted int) (int, error) {
	return r.awaitCount(ctx, condition, wanted, func() (n int, err error) {
		var clusters clusterv1.ClusterList
		err = r.cache.List(ctx, &clusters, client.UnsafeDisableDeepCopy)
		for _, c := range clusters.Items {
			// A Cluster is Available as soon as the pools that it has are, and they are applied after it.
			whole := c.Status.Workers != nil && ptr.Deref(c.Status.Workers.ReadyReplicas, 0) == pools*nodesPerPool
			if whole && strings.HasPrefix(c.Name, prefix) && meta.IsStatusConditionTrue(c.Status.Conditions, condition) {
				n++
			}
		}
		return n, err
	})
}

// awaitRest waits until the daemon has nothing more to do for so many clusters.
func (r *rig) awaitRest(ctx context.Context, clusters int) error {
	if _, err := r.awaitClusters(ctx, "Ready", "", clusters); err != nil {
		return err
	}
	_, err := r.awaitCount(ctx, "idle objects", clusters*(pools+2), func() (int, error) {
		time.Sleep(time.Second) // A scrape is work for the daemon.
		m, err := r.daemon.metrics(ctx)
		return int(m.sum("azure_operator_resting_objects", nil)), err
	})
	return err
}

// awaitCount gives up once the count has stood still for too long, and returns the last.
func (r *rig) awaitCount(ctx context.Context, what string, wanted int, count func() (int, error)) (int, error) {
	best, moved, told := 0, time.Now(), time.Now()
	// Before the first cluster of a large fleet is done, all are most of the way there.
	patience := r.patience + time.Duration(wanted)*4*time.Second
	for {
		n, err := count()
		switch {
		case err != nil || n >= wanted:
			return n, err
		case n > best:
			best, moved, patience = n, time.Now(), r.patience
		case time.Since(moved) > patience:
			return n, fmt.Errorf("%d of %d %s, and no more for %s: see %s", n, wanted, what, patience, r.daemon.log)
		}
		if time.Since(told) > 30*time.Second {
			told = time.Now()
			progress("%s: %d of %d %s", r.name, n, wanted, what)
		}
		select {
		case <-ctx.Done():
			return n, ctx.Err()
		case <-r.daemon.Ended():
			return n, fmt.Errorf("the daemon has ended: see %s", r.daemon.log)
		case <-time.After(50*time.Millisecond + time.Duration(wanted)*time.Millisecond/2):
		}
	}
}

// traffic counts the daemon's requests to Azure.
type traffic struct{ reads, writes, throttled int }

func (r *rig) traffic() (t traffic) {
	// Network also answers 429 for a resource that is busy, with another code.
	limits := []string{"SubscriptionRequestsThrottled", "TooManyRequests", "RetryableErrorDueToTooManyCalls"}
	for _, c := range r.sim.Counts() {
		if c.Method == http.MethodGet {
			t.reads += c.Count
		} else {
			t.writes += c.Count
		}
		if slices.Contains(limits, c.Code) {
			t.throttled += c.Count
		}
	}
	return t
}
