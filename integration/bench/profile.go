package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"sync"
)

// keepProfiles profiles the daemon, the API server and the benchmark itself, until the result is called.
func (r *rig) keepProfiles(ctx context.Context, phase string) (stop func()) {
	if !r.profile {
		return func() {}
	}
	prefix, ended := r.file(r.name+"-"+phase), make(chan struct{})
	var running sync.WaitGroup
	for _, profile := range []func() error{
		func() error { return profileServer(ctx, r.daemon.Get, prefix, ended) },
		func() error { return profileServer(ctx, r.getFromAPIServer, prefix+"-apiserver", ended) },
		func() error { return profileSelf(prefix+"-harness", ended) },
	} {
		running.Go(func() {
			if err := profile(); err != nil {
				progress("a profile is missing: %v", err)
			}
		})
	}
	return func() {
		close(ended)
		running.Wait()
	}
}

// profileServer writes the CPU profile in pieces, since a request must say beforehand how long it is.
func profileServer(ctx context.Context, get func(ctx context.Context, path string) ([]byte, error), prefix string, ended <-chan struct{}) error {
	keep := func(suffix, path string) error {
		profile, err := get(ctx, "/debug/pprof/"+path)
		if err != nil {
			return err
		}
		return os.WriteFile(prefix+suffix, profile, 0o600)
	}
	earlier, err := filepath.Glob(prefix + "-[0-9]*.cpu")
	for _, piece := range earlier {
		err = errors.Join(err, os.Remove(piece))
	}
	for piece := 0; err == nil; piece++ {
		select {
		case <-ended:
			return errors.Join(keep(".heap", "heap?gc=1"), keep(".allocs", "allocs"))
		default:
			err = keep(fmt.Sprintf("-%03d.cpu", piece), "profile?seconds=15")
		}
	}
	return err
}

func profileSelf(prefix string, ended <-chan struct{}) error {
	cpu, err := os.Create(prefix + ".cpu")
	if err != nil {
		return err
	}
	defer cpu.Close()
	heap, err := os.Create(prefix + ".heap")
	if err != nil {
		return err
	}
	defer heap.Close()
	if err := pprof.StartCPUProfile(cpu); err != nil {
		return err
	}
	<-ended
	pprof.StopCPUProfile()
	runtime.GC()
	return pprof.WriteHeapProfile(heap)
}
