package main

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/azure-operator/azure-operator/pkg/azuresim"
)

// usage is what a daemon has used since it started.
type usage struct {
	cpuMilliseconds, peakMegabytes, allocatedMegabytes float64
	// apiWrites went to the management cluster and to workload clusters.
	apiWrites, reconciles float64
	// metrics are all that the daemon exported.
	metrics metrics
}

const (
	allocatedMetric  = "go_memstats_alloc_bytes_total"
	apiCallsMetric   = "rest_client_requests_total"
	reconcilesMetric = "controller_runtime_reconcile_total"
)

// usage reads the kernel's counts first, so that they do not include the scrape.
func (d *measuredDaemon) usage(ctx context.Context) (usage, error) {
	p, processErr := readProcess(d.PID())
	m, err := d.metrics(ctx)
	if err == nil {
		err = m.require(allocatedMetric, apiCallsMetric)
	}
	writes := m.by(apiCallsMetric, "method")
	delete(writes, http.MethodGet)
	return usage{
		cpuMilliseconds: p.cpuMilliseconds, peakMegabytes: p.peakMegabytes, allocatedMegabytes: m.sum(allocatedMetric) / 1e6,
		apiWrites: writes.total(), reconciles: m.sum(reconcilesMetric), metrics: m,
	}, errors.Join(processErr, err)
}

// traffic counts the daemon's requests to Azure.
type traffic struct{ reads, writes, throttled int }

func trafficOf(sim *azuresim.Simulator) (t traffic) {
	// Network also answers 429 for a resource that is busy, with another code.
	limits := []string{"SubscriptionRequestsThrottled", "TooManyRequests", "RetryableErrorDueToTooManyCalls"}
	for _, c := range sim.Counts() {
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
