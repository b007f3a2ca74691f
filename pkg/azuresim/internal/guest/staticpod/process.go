package staticpod

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/console"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/machine"
)

const (
	stopGrace   = 2 * time.Second
	probePeriod = time.Second
	// probeFailures in a row make a program unready.
	probeFailures = 3
)

// program is a real program, with arguments that are safe on this computer.
type program struct {
	name  string
	args  []string
	files map[string][]byte // for its working folder
	stop  os.Signal
	probe string // a URL on loopback, if it has one
}

// execute runs the program until it exits or ctx ends.
func (c *container) execute(ctx context.Context, p program) error {
	binary, err := filepath.Abs(filepath.Join(c.config.Assets, p.name))
	if err != nil {
		return err
	}
	dir, err := c.workingDir(p)
	defer os.RemoveAll(dir)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	var probing sync.WaitGroup
	defer probing.Wait()
	defer cancel()
	if p.probe != "" {
		probing.Go(func() { c.watchHealth(ctx, p.probe) })
	}

	var output console.Log
	cmd := exec.CommandContext(ctx, binary, p.args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &output, &output
	cmd.Env = []string{"GOMAXPROCS=2", "GOGC=300"} // and none of the user's proxies or credentials
	cmd.SysProcAttr = childAttributes()
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(p.stop) }, stopGrace

	// Linux ends the child with the thread that started it, so keep that thread from other goroutines.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := c.RunProgram(cmd); err != nil {
		lines := strings.Split(strings.TrimSpace(output.String()), "\n")
		return fmt.Errorf("%s: %w\n%s", p.name, err, strings.Join(lines[max(0, len(lines)-5):], "\n"))
	}
	return fmt.Errorf("%s has exited", p.name)
}

func (c *container) workingDir(p program) (string, error) {
	if c.config.Dir != "" {
		if err := os.MkdirAll(c.config.Dir, 0o700); err != nil {
			return "", err
		}
	}
	dir, err := os.MkdirTemp(c.config.Dir, p.name+"-")
	for name, content := range p.files {
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), content, 0o600)
		}
	}
	return dir, err
}

// watchHealth keeps c.ready, and holds the machine's sleepers back until the program first serves.
func (c *container) watchHealth(ctx context.Context, url string) {
	started := c.Starting()
	c.ready.Store(machine.Retry(ctx, time.Minute, func(ctx context.Context) error { return probe(ctx, url) }) == nil)
	started()
	for failures := 0; machine.Pause(ctx, probePeriod) == nil; {
		if probe(ctx, url) == nil {
			failures = 0
			c.ready.Store(true)
		} else if failures++; failures >= probeFailures {
			c.ready.Store(false)
		}
	}
}

// prober checks no certificates, as the kubelet's probes do not.
var prober = &http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{
	TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true,
}}

func probe(ctx context.Context, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := prober.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", url, response.Status)
	}
	return nil
}
