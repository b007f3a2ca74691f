// Package guest runs the software of simulated machines.
package guest

import (
	"context"
	"crypto/rand"
	"fmt"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/console"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/fabric"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/kube"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/machine"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/shell"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/staticpod"
)

// Config configures a host.
type Config struct {
	// Assets is the folder that holds etcd, etcdutl and kube-apiserver.
	Assets string
	// Dir is a folder for files that belong to no disk.
	Dir string
	// Speed divides the time that booting and sleeping take. Zero means 1.
	Speed float64
	// ControllerManager makes masters run kube-controller-manager from Assets.
	ControllerManager bool
	// Light replaces all real programs by stand-ins.
	Light bool
}

type host struct {
	fabric.LoopbackDialer
	speed     float64
	light     bool
	pods      staticpod.Config
	addresses *machine.AddressBook
}

// NewHost returns a host on which machines can be powered on.
func NewHost(config Config) fabric.Host {
	if config.Speed <= 0 {
		config.Speed = 1
	}
	return host{speed: config.Speed, light: config.Light, addresses: &machine.AddressBook{}, pods: staticpod.Config{
		Assets: config.Assets, Dir: config.Dir, ControllerManager: config.ControllerManager && !config.Light, Registry: &kube.Registry{},
		Members: &staticpod.Members{},
	}}
}

func (h host) PowerOn(spec fabric.Machine) fabric.Guest {
	if !spec.Loopback.IsLoopback() {
		return dead(fmt.Sprintf("no boot: %v is not a loopback address\n", spec.Loopback))
	}
	m, err := machine.New(spec, h.speed, h.addresses)
	if err != nil {
		return dead(fmt.Sprintf("no boot: %v\n", err))
	}
	m.Light = h.light
	g := newGuest(m, h.pods)
	m.Go(func(ctx context.Context) {
		if g.boot(ctx); spec.Booted != nil {
			spec.Booted()
		}
	})
	return g
}

func (g *guest) Run(ctx context.Context, script string) (stdout, stderr string) {
	if g.root.Power().Err() != nil {
		return "", "agent: the machine is off\n"
	}
	var out, errs console.Log
	task := g.root.Go(func(ctx context.Context) {
		p := g.root
		p.Stdout, p.Stderr = &out, &errs
		if err := g.runCommand(ctx, p, script); err != nil {
			errs.Notef("agent", "%v", err)
		}
	})
	defer context.AfterFunc(ctx, task.Stop)()
	<-task.Done()
	return out.String(), errs.String()
}

// runCommand keeps a script's exit status to itself, as the agent does.
func (g *guest) runCommand(ctx context.Context, p shell.Process, script string) error {
	select {
	case <-g.agentUp:
	case <-ctx.Done():
		return ctx.Err()
	}
	p.Dir = "/var/lib/waagent/run-command/download/" + rand.Text()[:8]
	if err := p.FS.Put(p.Dir+"/script.sh", []byte(script), 0o700); err != nil {
		return err
	}
	_ = p.Exec(ctx, "./script.sh")
	return ctx.Err()
}

func (g *guest) Console() string { return g.root.Console.String() }
func (g *guest) Crash()          { g.root.Crash() }
func (g *guest) Hold(do func())  { g.root.Hold(do) }
func (g *guest) PowerOff()       { g.root.PowerOff() }

// dead is a machine that could not start, and why.
type dead string

func (d dead) Run(context.Context, string) (string, string) { return "", string(d) }
func (d dead) Console() string                              { return string(d) }
func (dead) Crash()                                         {}
func (dead) Hold(do func())                                 { do() }
func (dead) PowerOff()                                      {}
