package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"time"
)

// creation is what it took to make the clusters. The figures for a cluster are of no use unless all are available.
type creation struct {
	available int
	took      time.Duration
	traffic   traffic
	before    usage
	after     usage
	processes map[string]cost
}

// create applies all clusters at once, and waits until they are Available. After a failure it returns what it had measured.
func (r *rig) create(ctx context.Context) (c creation, err error) {
	progress("%s: applying %d clusters", r.name, r.clusters)
	if c.before, err = r.daemon.usage(ctx); err != nil {
		return c, err
	}
	earlier, err := r.breakdown(ctx, c.before.metrics)
	if err != nil {
		return c, err
	}
	defer r.keepProfiles(ctx, "create")()
	before, beforeErr := readProcesses()
	began := time.Now()
	if err = r.apply(ctx, "c", r.clusters, r.filling()); err == nil {
		r.printProgress("applied")
		c.available, err = r.awaitAvailable(ctx, "c", r.clusters)
	}
	c.took, c.traffic = time.Since(began), trafficOf(r.sim)

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	after, afterErr := readProcesses()
	c.processes = after.costs(before, r.clusters)
	var usageErr error
	c.after, usageErr = r.daemon.usage(ctx)
	return c, errors.Join(err, beforeErr, afterErr, usageErr, r.saveBreakdown(ctx, "create", earlier, c.after.metrics))
}

// measureCreate makes the clusters, and nothing more.
func measureCreate(ctx context.Context, o options, out *report) error {
	return withRig(ctx, o, "create", func(ctx context.Context, r *rig) error { return r.reportCreation(ctx, out) })
}

func (r *rig) reportCreation(ctx context.Context, out *report) error {
	c, err := r.create(ctx)
	requests := float64(c.traffic.reads + c.traffic.writes)
	out.Converged, out.ConvergeSeconds = new(float64(c.available)), new(c.took.Seconds())
	out.ThrottledShare, out.Processes = new(float64(c.traffic.throttled)/max(1, requests)), c.processes
	out.TotalMemory = new(r.memory.largest.Load().total())
	if c.after.peakMegabytes > 0 {
		out.PeakRSS = &c.after.peakMegabytes
	}
	if c.available < r.clusters || c.after.metrics == nil {
		return err
	}
	out.CPUPerCluster = r.perCluster(c.after.cpuMilliseconds - c.before.cpuMilliseconds)
	out.AllocPerCluster = r.perCluster(c.after.allocatedMegabytes - c.before.allocatedMegabytes)
	out.RequestsPerCluster = r.perCluster(requests)
	out.APIWritesPerCluster = r.perCluster(c.after.apiWrites - c.before.apiWrites)
	out.ReconcilesPerCluster = r.perCluster(c.after.reconciles - c.before.reconciles)
	if previous := out.PreviousCPUPerCluster; previous != nil {
		out.CPURatio = new(*out.CPUPerCluster / *previous)
	}
	return errors.Join(err, c.after.metrics.require(reconcilesMetric))
}

func (o options) perCluster(total float64) *float64 { return new(total / float64(o.clusters)) }

// measurePrevious has the previous release's daemon make the same clusters.
func measurePrevious(ctx context.Context, o options, out *report) error {
	o.binary, o.definitions = filepath.Join(o.previous, "azure-operator"), filepath.Join(o.previous, "helm/azure-operator/definitions")
	return withRig(ctx, o, "previous", func(ctx context.Context, r *rig) error {
		c, err := r.create(ctx)
		if err == nil {
			out.PreviousCPUPerCluster = r.perCluster(c.after.cpuMilliseconds - c.before.cpuMilliseconds)
		}
		return err
	})
}

// installDefinitions gives a bare sandbox the CRDs of another release.
func (r *rig) installDefinitions(ctx context.Context) error {
	for _, args := range [][]string{
		{"apply", "--server-side", "-f", r.definitions},
		{"wait", "--for=condition=Established", "--timeout=3m", "crds", "--all"},
	} {
		kubectl := exec.CommandContext(ctx, filepath.Join(r.assets, "kubectl"), args...)
		kubectl.Env = []string{"KUBECONFIG=" + r.box.Kubeconfig(), "HOME=" + r.dir}
		if output, err := kubectl.CombinedOutput(); err != nil {
			return fmt.Errorf("kubectl %s: %w: %s", args[0], err, output)
		}
	}
	return nil
}
