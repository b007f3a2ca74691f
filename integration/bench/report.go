package main

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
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

	Converged       *float64 `json:"converged,omitempty"`
	ConvergeSeconds *float64 `json:"converge_seconds,omitempty"`
	ThrottledShare  *float64 `json:"throttled_share,omitempty"`
	PeakRSS         *float64 `json:"peak_rss_mb,omitempty"`

	CPUPerCluster         *float64 `json:"cpu_ms_per_cluster,omitempty"`
	PreviousCPUPerCluster *float64 `json:"previous_cpu_ms_per_cluster,omitempty"`
	CPURatio              *float64 `json:"cpu_ratio,omitempty"`
	AllocPerCluster       *float64 `json:"alloc_mb_per_cluster,omitempty"`
	RequestsPerCluster    *float64 `json:"requests_per_cluster,omitempty"`
	APIWritesPerCluster   *float64 `json:"api_writes_per_cluster,omitempty"`
	ReconcilesPerCluster  *float64 `json:"reconciles_per_cluster,omitempty"`

	RestartSeconds *float64 `json:"restart_seconds,omitempty"`
	IdleWrites     *float64 `json:"idle_writes,omitempty"`
	BackupWrites   *float64 `json:"backup_writes,omitempty"`
	IdleReads      *float64 `json:"idle_reads_per_cluster,omitempty"`
	IdleCPU        *float64 `json:"idle_cpu_ms_per_cluster,omitempty"`

	Groups        []groupCost `json:"groups,omitempty"`
	GroupCPURatio *float64    `json:"group_cpu_ratio,omitempty"`

	// These are about the benchmark itself.
	TotalMemory *float64        `json:"total_memory_mb,omitempty"`
	Processes   map[string]cost `json:"processes,omitempty"`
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
		fmt.Fprintf(table, "%s\t%.5g\t%s\t%s\n", key, *value, t.text, verdict)
	}
	row("overhead_ratio", r.OverheadRatio, atMost(1.05))
	row("converged", r.Converged, target{"all", func(v float64) bool { return int(v) == r.Clusters }})
	row("throttled_share", r.ThrottledShare, target{"under 0.01", func(v float64) bool { return v < 0.01 }})
	row("peak_rss_mb", r.PeakRSS, atMost(1000))
	row("idle_writes", r.IdleWrites, atMost(0))
	row("idle_reads_per_cluster", r.IdleReads, atMost(0.1))
	row("idle_cpu_ms_per_cluster", r.IdleCPU, atMost(20))
	row("cpu_ratio", r.CPURatio, atMost(0.5))
	row("alloc_mb_per_cluster", r.AllocPerCluster, atMost(30))
	row("requests_per_cluster", r.RequestsPerCluster, atMost(180))
	row("group_cpu_ratio", r.GroupCPURatio, atMost(11))
	row("total_memory_mb", r.TotalMemory, atMost(16000))
	row("neighbour_ratio", r.NeighbourRatio, target{})
	row("chain_seconds", r.ChainSeconds, target{})
	row("converge_seconds", r.ConvergeSeconds, target{})
	row("restart_seconds", r.RestartSeconds, target{})
	row("cpu_ms_per_cluster", r.CPUPerCluster, target{})
	row("previous_cpu_ms_per_cluster", r.PreviousCPUPerCluster, target{})
	row("api_writes_per_cluster", r.APIWritesPerCluster, target{})
	row("reconciles_per_cluster", r.ReconcilesPerCluster, target{})
	row("backup_writes", r.BackupWrites, target{})
	if len(r.Processes) > 0 {
		fmt.Fprintln(table, "\nPROCESS\tCPU MS PER CLUSTER\tPEAK MB")
	}
	for _, name := range slices.Sorted(maps.Keys(r.Processes)) {
		fmt.Fprintf(table, "%s\t%.0f\t%.0f\n", name, r.Processes[name].CPUPerCluster, r.Processes[name].PeakRSS)
	}
	return table.Flush()
}

func (r *report) save(path string) error {
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(text, '\n'), 0o600)
}
