// Command bench measures the daemon, as a process of its own, on a real API server against
// simulated Azure. docs/performance.md explains each figure. It needs Linux, for /proc.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// options are the benchmark's flags.
type options struct {
	clusters int
	speed    float64
	resync   time.Duration
	patience time.Duration
	// assets holds the daemon and the API server, and out gets the results, logs and profiles.
	assets, out string
	profile     bool
	parts       string
}

// parts are the measurements, each of which has a sandbox and a daemon of its own.
var parts = []struct {
	name    string
	measure func(context.Context, options, *report) error
}{
	{"alone", measureAlone},
	{"tenth", measureTenth},
	{"fleet", measureFleet},
}

func main() {
	var o options
	flag.IntVar(&o.clusters, "clusters", 100, "how many clusters are applied at once")
	flag.Float64Var(&o.speed, "speed", 10, "how many times faster than Azure the simulator works, at most 10")
	flag.DurationVar(&o.resync, "resync", time.Minute, "the --service.resync of the daemon that is measured while idle")
	flag.DurationVar(&o.patience, "patience", 10*time.Minute, "how long to wait for any progress")
	flag.StringVar(&o.assets, "assets", "bin", "the folder of azure-operator, etcd and kube-apiserver")
	flag.StringVar(&o.out, "out", "bin", "the folder for bench.json, and for logs and profiles in bench/")
	flag.BoolVar(&o.profile, "profile", false, "keep profiles of the daemon's CPU and memory")
	flag.StringVar(&o.parts, "parts", "alone,tenth,fleet", "the measurements to make")
	flag.Parse()
	log.SetLogger(logr.Discard())
	// The simulator shares the cores with the daemon, and trades memory for time.
	debug.SetGCPercent(200)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, o)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options) error {
	err := o.check()
	if err != nil {
		return err
	}
	if o.assets, err = filepath.Abs(o.assets); err != nil {
		return err
	}
	if err := os.MkdirAll(o.file(""), 0o750); err != nil {
		return err
	}
	r := &report{Clusters: o.clusters, Speed: o.speed, ResyncSeconds: o.resync.Seconds(), Cores: runtime.NumCPU()}
	for _, part := range parts {
		if err == nil && slices.Contains(strings.Split(o.parts, ","), part.name) {
			err = part.measure(ctx, o, r)
		}
	}
	// What was measured before a failure still tells something.
	return errors.Join(err, r.print(os.Stdout), r.save(filepath.Join(o.out, "bench.json")))
}

func (o options) check() error {
	for name := range strings.SplitSeq(o.parts, ",") {
		if !slices.Contains([]string{"alone", "tenth", "fleet"}, name) {
			return fmt.Errorf("-parts: %q is none of alone, tenth and fleet", name)
		}
	}
	switch {
	case o.clusters < 1 || o.clusters > mostClusters:
		return fmt.Errorf("-clusters must be from 1 to %d, which fill the daemon's address range", mostClusters)
	case !(o.speed > 0 && o.speed <= 10):
		return errors.New("-speed must be above 0, and at most 10")
	}
	return nil
}

// file returns the path of a log or a profile.
func (o options) file(name string) string { return filepath.Join(o.out, "bench", name) }

func progress(format string, args ...any) {
	fmt.Fprintln(os.Stderr, time.Now().Format(time.TimeOnly), fmt.Sprintf(format, args...))
}
