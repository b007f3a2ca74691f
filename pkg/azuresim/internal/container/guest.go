package container

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/console"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/container/message"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/fabric"
)

// guest is one boot of a machine. All that lasts longer is on its disks.
type guest struct {
	fabric.Machine
	host *host
	// name is the container's.
	name    string
	console console.Log

	cutPower    context.CancelFunc
	off         chan struct{}
	provisioned atomic.Bool

	// dialing guards agent, which answers one request at a time.
	dialing sync.Mutex
	agent   message.Conn
}

func (h *host) PowerOn(m fabric.Machine) fabric.Guest {
	power, cutPower := context.WithCancel(context.Background())
	g := &guest{
		Machine: m, host: h, name: "azuresim-" + m.ComputerName + "-" + strings.ToLower(rand.Text()[:6]),
		cutPower: cutPower, off: make(chan struct{}),
	}
	go func() {
		defer close(g.off)
		defer cutPower()
		if err := g.run(power); err != nil && power.Err() == nil {
			fmt.Fprintf(io.MultiWriter(&g.console, cmp.Or(h.Errors, io.Discard)), "the machine %s is down: %v\n", m.ComputerName, err)
		}
		g.provisioned.Store(false)
	}()
	return g
}

// run returns when the container is gone.
func (g *guest) run(power context.Context) error {
	kubernetes, err := g.host.kubernetesFolder(g.Image)
	if err != nil {
		return err
	}
	if err := g.writeSeed(); err != nil {
		return err
	}
	defer os.RemoveAll(g.folder())
	listener, err := listen(g.folder())
	if err != nil {
		return err
	}
	defer listener.Close()
	disks, err := g.attachDisks(listener)
	defer disks.close()
	if err != nil || power.Err() != nil {
		return err
	}

	go g.serveAgent(power, listener)
	container := dockerCommand(context.Background(), g.runArguments(kubernetes, disks)...)
	container.Stdout, container.Stderr = &g.console, &g.console
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		if err := container.Run(); err != nil {
			g.console.Notef("docker run", "%v", err)
		}
	}()
	for {
		select {
		case <-exited:
			lines := strings.Split(strings.TrimSpace(g.Console()), "\n")
			return fmt.Errorf("its container has ended after these lines:\n%s", strings.Join(lines[max(0, len(lines)-5):], "\n"))
		case <-power.Done():
			// This repeats, since the container may not exist yet.
			_ = docker("kill", g.name)
			time.Sleep(200 * time.Millisecond)
		}
	}
}

// folder is shared with the container.
func (g *guest) folder() string { return filepath.Join(g.host.Dir, g.name) }

// Run keeps a script's exit status to itself, as Azure's agent does.
func (g *guest) Run(ctx context.Context, script string) (stdout, stderr string) {
	const run = `mkdir -p "$0" && cd "$0" && cat >script.sh && chmod 700 script.sh && ./script.sh </dev/null`
	var out, errs console.Log
	cmd := dockerCommand(ctx, "exec", "--interactive", g.name, "sh", "-c", run, "/var/lib/waagent/run-command/download/"+rand.Text()[:8])
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(script), &out, &errs
	_ = cmd.Run()
	return out.String(), errs.String()
}

func (g *guest) AgentUp() bool { return g.provisioned.Load() }

func (g *guest) Console() string { return strings.ReplaceAll(g.console.String(), "\r", "") }

func (g *guest) PowerOff() {
	if g.AgentUp() {
		_ = docker("stop", g.name) // Crash ends what this does not.
	}
	g.Crash()
}

func (g *guest) Crash() {
	g.cutPower()
	<-g.off
}

func (g *guest) Hold(do func()) {
	// A container that cannot be paused does not run.
	if docker("pause", g.name) == nil {
		defer func() { _ = docker("unpause", g.name) }()
	}
	do()
}
