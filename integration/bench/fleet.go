package main

import (
	"context"
	"errors"
	"time"
)

const idleResyncs = 3

// convergence is what it took to make a fleet.
type convergence struct {
	available     int
	took          time.Duration
	cpuPerCluster *float64
}

func (r *rig) converge(ctx context.Context, n int) (c convergence, err error) {
	progress("%s: applying %d clusters", r.name, n)
	defer r.keepProfiles(ctx, "converge")()
	before, err := r.daemon.usage()
	if err != nil {
		return c, err
	}
	began := time.Now()
	if err := r.apply(ctx, "c", n, r.filling()); err != nil {
		return c, err
	}
	c.available, err = r.awaitAvailable(ctx, "c", n)
	c.took = time.Since(began)
	after, usageErr := r.daemon.usage()
	if usageErr == nil {
		c.cpuPerCluster = new((after.cpuMilliseconds - before.cpuMilliseconds) / float64(n))
	}
	return c, errors.Join(err, usageErr)
}

// measureTenth gives growth_ratio its base.
func measureTenth(ctx context.Context, o options, out *report) error {
	return withRig(ctx, o, "tenth", func(r *rig) error {
		c, err := r.converge(ctx, max(1, o.clusters/10))
		out.TenthCPUPerCluster = c.cpuPerCluster
		return err
	})
}

// measureFleet makes the clusters, restarts the daemon, and watches it rest.
func measureFleet(ctx context.Context, o options, out *report) error {
	return withRig(ctx, o, "fleet", func(r *rig) error {
		c, err := r.converge(ctx, o.clusters)
		t := r.traffic()
		requests := float64(max(1, t.reads+t.writes))
		out.Converged, out.ConvergeSeconds, out.CPUPerCluster = new(float64(c.available)), new(c.took.Seconds()), c.cpuPerCluster
		out.RequestsPerCluster, out.ThrottledShare = new(requests/float64(o.clusters)), new(float64(t.throttled)/requests)
		if base := out.TenthCPUPerCluster; base != nil && c.cpuPerCluster != nil {
			out.GrowthRatio = new(*c.cpuPerCluster / *base)
		}
		if err == nil {
			err = r.awaitRest(ctx, o.clusters)
		}
		first, usageErr := r.daemon.usage()
		if out.PeakRSS = &first.peakMegabytes; err != nil || usageErr != nil {
			return errors.Join(err, usageErr)
		}
		return r.idle(ctx, out)
	})
}

func (r *rig) idle(ctx context.Context, out *report) error {
	progress("%s: restarting the daemon", r.name)
	r.daemon.Stop()
	r.shortResync = true
	settled, began := r.traffic(), time.Now()
	if err := r.restart(ctx); err != nil {
		return err
	}
	if err := r.awaitRest(ctx, r.clusters); err != nil {
		return err
	}
	out.RestartSeconds = new(time.Since(began).Seconds())

	progress("%s: watching %d resyncs", r.name, idleResyncs)
	defer r.keepProfiles(ctx, "idle")()
	rested := r.traffic()
	before, beforeErr := r.daemon.usage()
	select {
	case <-ctx.Done():
	case <-time.After(idleResyncs * r.resync):
	}
	after, afterErr := r.daemon.usage()
	writes, writesErr := r.daemon.kubernetesWrites(ctx)
	if err := errors.Join(beforeErr, afterErr, writesErr); err != nil {
		return err
	}
	last, shares := r.traffic(), float64(r.clusters*idleResyncs)
	out.IdleWrites = new(writes + float64(last.writes-settled.writes))
	out.IdleReads = new(float64(last.reads-rested.reads) / shares)
	out.IdleCPU = new((after.cpuMilliseconds - before.cpuMilliseconds) / shares)
	out.PeakRSS = new(max(*out.PeakRSS, after.peakMegabytes))
	return nil
}
