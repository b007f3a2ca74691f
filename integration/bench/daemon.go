package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	prommodel "github.com/prometheus/common/model"
	"github.com/prometheus/procfs"

	"github.com/azure-operator/azure-operator/integration/internal/daemon"
)

// measuredDaemon is a daemon whose use of CPU and memory, and whose metrics, can be read.
type measuredDaemon struct {
	*daemon.Daemon
	log string
}

// startDaemon returns once the daemon's caches are full.
func startDaemon(ctx context.Context, r *rig) (*measuredDaemon, error) {
	config := daemon.Config{
		Binary: filepath.Join(r.assets, "azure-operator"), Sandbox: r.box, Dir: r.dir, Log: r.file(r.name + ".log"),
		Flags: []string{"--service.installation=bench", "--server.profiling=" + strconv.FormatBool(r.profile)},
	}
	if r.shortResync {
		config.Flags = append(config.Flags, "--service.resync="+r.resync.String())
	}
	// The first daemon of a measurement replaces the log of an earlier run.
	if r.daemon == nil {
		if err := os.WriteFile(config.Log, nil, 0o600); err != nil {
			return nil, err
		}
	}
	d, err := daemon.Start(ctx, config)
	if err != nil {
		return nil, err
	}
	return &measuredDaemon{d, config.Log}, nil
}

// usage is what the kernel has counted since the daemon started.
type usage struct{ cpuMilliseconds, peakMegabytes float64 }

func (d *measuredDaemon) usage() (usage, error) {
	process, err := procfs.NewProc(d.PID())
	if err != nil {
		return usage{}, err
	}
	stat, statErr := process.Stat()
	status, statusErr := process.NewStatus()
	return usage{stat.CPUTime() * 1e3, float64(status.VmHWM) / 1e6}, errors.Join(statErr, statusErr)
}

type metrics map[string]*dto.MetricFamily

func (d *measuredDaemon) metrics(ctx context.Context) (metrics, error) {
	text, err := d.Get(ctx, "/metrics")
	if err != nil {
		return nil, err
	}
	parser := expfmt.NewTextParser(prommodel.UTF8Validation)
	return parser.TextToMetricFamilies(bytes.NewReader(text))
}

// sum adds up the series of a counter or gauge, but for those with a label that skip accepts.
func (m metrics) sum(name string, skip func(*dto.LabelPair) bool) (total float64) {
	for _, series := range m[name].GetMetric() {
		if skip == nil || !slices.ContainsFunc(series.GetLabel(), skip) {
			total += series.GetCounter().GetValue() + series.GetGauge().GetValue()
		}
	}
	return total
}

// kubernetesWrites counts the daemon's writes to the management cluster and to workload clusters.
func (d *measuredDaemon) kubernetesWrites(ctx context.Context) (float64, error) {
	const name = "rest_client_requests_total"
	m, err := d.metrics(ctx)
	if err == nil && m[name] == nil {
		err = errors.New("the daemon does not count its requests in " + name)
	}
	return m.sum(name, func(l *dto.LabelPair) bool { return l.GetName() == "method" && l.GetValue() == http.MethodGet }), err
}

// keepProfiles writes the daemon's CPU profile in pieces, and its heap, until the result is called.
func (r *rig) keepProfiles(ctx context.Context, phase string) (stop func()) {
	if !r.profile {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		for piece := 0; ctx.Err() == nil; piece++ {
			for kind, path := range map[string]string{"cpu": "profile?seconds=20", "heap": "heap"} {
				profile, err := r.daemon.Get(ctx, "/debug/pprof/"+path)
				if err == nil {
					err = os.WriteFile(r.file(fmt.Sprintf("%s-%s-%03d.%s", r.name, phase, piece, kind)), profile, 0o600)
				}
				if err != nil && ctx.Err() == nil {
					progress("no more profiles: %v", err)
					return
				}
			}
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}
