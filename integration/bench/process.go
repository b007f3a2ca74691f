package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/prometheus/procfs"
)

// process is what the kernel has counted for one.
type process struct {
	name                                      string
	cpuMilliseconds, megabytes, peakMegabytes float64
}

func readProcess(pid int) (process, error) {
	p, err := procfs.NewProc(pid)
	if err != nil {
		return process{}, err
	}
	stat, statErr := p.Stat()
	status, statusErr := p.NewStatus()
	// Shared memory is etcd's database, which counts among the files.
	return process{stat.Comm, stat.CPUTime() * 1e3, float64(status.RssAnon+status.RssFile) / 1e6, float64(status.VmHWM) / 1e6}, errors.Join(statErr, statusErr)
}

// processes are the benchmark and the programs that it has started.
type processes []process

func readProcesses() (processes, error) {
	self, selfErr := readProcess(os.Getpid())
	self.name = "harness"
	found := processes{self}
	all, err := procfs.AllProcs()
	for _, p := range all {
		// Any other process may end at any moment.
		if stat, err := p.Stat(); err == nil && stat.PPID == os.Getpid() && stat.Comm != "sh" {
			if child, err := readProcess(p.PID); err == nil {
				found = append(found, child)
			}
		}
	}
	return found, errors.Join(selfErr, err)
}

func (all processes) megabytes() (total float64) {
	for _, p := range all {
		total += p.megabytes
	}
	return total
}

func (all processes) String() string {
	var parts []string
	for _, p := range all {
		parts = append(parts, fmt.Sprintf("%s %.0f MB %.0f s", p.name, p.megabytes, p.cpuMilliseconds/1e3))
	}
	return strings.Join(parts, ", ")
}

// cost is what one process needed while the clusters were created.
type cost struct {
	CPUPerCluster float64 `json:"cpu_ms_per_cluster"`
	PeakRSS       float64 `json:"peak_rss_mb"`
}

// costs returns each process's cost by its name.
func (all processes) costs(before processes, clusters int) map[string]cost {
	costs := map[string]cost{}
	for _, p := range all {
		for _, earlier := range before {
			if earlier.name == p.name {
				costs[p.name] = cost{(p.cpuMilliseconds - earlier.cpuMilliseconds) / float64(clusters), p.peakMegabytes}
			}
		}
	}
	return costs
}
