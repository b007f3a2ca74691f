package main

import (
	"context"
	"os"
	"strconv"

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
		Binary: r.binary, Sandbox: r.box, Dir: r.dir, Log: r.file(r.name + ".log"),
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

func (d *measuredDaemon) metrics(ctx context.Context) (metrics, error) {
	text, err := d.Get(ctx, "/metrics")
	if err != nil {
		return nil, err
	}
	return parseMetrics(text)
}
