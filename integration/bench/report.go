package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"text/tabwriter"
)

// report is bench.json. A figure that was not measured is left out.
type report struct {
	Clusters      int     `json:"clusters"`
	Speed         float64 `json:"speed"`
	ResyncSeconds float64 `json:"resync_seconds"`
	Cores         int     `json:"cores"`

	ChainSeconds   *float64 `json:"chain_seconds,omitempty"`
	OverheadRatio  *float64 `json:"overhead_ratio,omitempty"`
	NeighbourRatio *float64 `json:"neighbour_ratio,omitempty"`

	Converged          *float64 `json:"converged,omitempty"`
	ConvergeSeconds    *float64 `json:"converge_seconds,omitempty"`
	RequestsPerCluster *float64 `json:"requests_per_cluster,omitempty"`
	ThrottledShare     *float64 `json:"throttled_share,omitempty"`
	CPUPerCluster      *float64 `json:"cpu_ms_per_cluster,omitempty"`
	TenthCPUPerCluster *float64 `json:"tenth_cpu_ms_per_cluster,omitempty"`
	GrowthRatio        *float64 `json:"growth_ratio,omitempty"`
	PeakRSS            *float64 `json:"peak_rss_mb,omitempty"`

	RestartSeconds *float64 `json:"restart_seconds,omitempty"`
	IdleWrites     *float64 `json:"idle_writes,omitempty"`
	IdleReads      *float64 `json:"idle_reads_per_cluster,omitempty"`
	IdleCPU        *float64 `json:"idle_cpu_ms_per_cluster,omitempty"`
}

// target is what a figure should be. The zero target asks for nothing.
type target struct {
	text string
	met  func(float64) bool
}

func atMost(limit float64) target {
	return target{fmt.Sprint("at most ", limit), func(v float64) bool { return v <= limit }}
}

func (r *report) print(out io.Writer) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "%d clusters, speed %g, resync %g s, %d cores\n\n", r.Clusters, r.Speed, r.ResyncSeconds, r.Cores)
	fmt.Fprintln(table, "FIGURE\tMEASURED\tTARGET\t")
	row := func(key string, value *float64, t target) {
		if value == nil {
			return
		}
		var verdict string
		if t.met != nil {
			verdict = map[bool]string{true: "met", false: "MISSED"}[t.met(*value)]
		}
		fmt.Fprintf(table, "%s\t%.4g\t%s\t%s\n", key, *value, t.text, verdict)
	}
	row("overhead_ratio", r.OverheadRatio, atMost(1.15))
	row("converged", r.Converged, target{"all", func(v float64) bool { return int(v) == r.Clusters }})
	row("throttled_share", r.ThrottledShare, target{"under 0.01", func(v float64) bool { return v < 0.01 }})
	row("peak_rss_mb", r.PeakRSS, atMost(400))
	row("idle_writes", r.IdleWrites, atMost(0))
	row("idle_reads_per_cluster", r.IdleReads, atMost(1))
	row("idle_cpu_ms_per_cluster", r.IdleCPU, atMost(20))
	row("growth_ratio", r.GrowthRatio, atMost(1.3))
	row("neighbour_ratio", r.NeighbourRatio, target{})
	row("chain_seconds", r.ChainSeconds, target{})
	row("converge_seconds", r.ConvergeSeconds, target{})
	row("restart_seconds", r.RestartSeconds, target{})
	row("requests_per_cluster", r.RequestsPerCluster, target{})
	row("cpu_ms_per_cluster", r.CPUPerCluster, target{})
	row("tenth_cpu_ms_per_cluster", r.TenthCPUPerCluster, target{})
	return table.Flush()
}

func (r *report) save(path string) error {
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(text, '\n'), 0o600)
}
