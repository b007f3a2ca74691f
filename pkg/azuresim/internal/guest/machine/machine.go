// Package machine is what all software on one powered-on machine shares: its
// files, console, clock and network.
package machine

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/google/uuid"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/console"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/fabric"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/disk"
)

// Machine is a machine between power-on and power-off.
type Machine struct {
	fabric.Machine
	FS      *disk.FS
	Console console.Log
	// BootID is new at each power-on.
	BootID    string
	Addresses *AddressBook
	// Light says that no real program runs, and that nothing polls while all is well.
	Light bool
	// Changed rings when a file is written, and when a container changes its state.
	Changed Bell

	speed    float64
	starting atomic.Int32
	programs programs
	// bound holds, for the ports of which they are known, the addresses at which the machine listens.
	bound sync.Map

	power context.Context
	cut   context.CancelFunc
	mu    sync.Mutex
	tasks sync.WaitGroup
}

// New opens the machine's disks. Speed divides the time that it waits.
func New(spec fabric.Machine, speed float64, addresses *AddressBook) (*Machine, error) {
	changed := NewBell()
	controller := disk.Controller{NVMe: spec.NVMe, TemporaryDisk: spec.TemporaryDisk, LUNLinks: spec.Image.OS == fabric.Flatcar}
	files, err := disk.Open(spec.OSDisk, spec.DataDisks, controller, changed.Ring)
	if err != nil {
		return nil, err
	}
	m := &Machine{Machine: spec, FS: files, BootID: uuid.NewString(), Addresses: addresses, Changed: changed, speed: speed}
	m.programs.running, m.programs.buffers = map[*os.Process]bool{}, map[*func()]bool{}
	addresses.private.LoadOrStore(spec.Loopback, spec.Address)
	m.power, m.cut = context.WithCancel(context.Background())
	return m, nil
}

// Power returns a context that ends when the machine is powered off.
func (m *Machine) Power() context.Context { return m.power }

// Task is work that goes on in the background.
type Task struct {
	cancel context.CancelFunc
	done   chan struct{}
}

// Go runs work in the background until it is stopped or the machine is powered off.
func (m *Machine) Go(work func(context.Context)) *Task {
	ctx, cancel := context.WithCancel(m.power)
	task := &Task{cancel: cancel, done: make(chan struct{})}
	m.mu.Lock()
	defer m.mu.Unlock()
	if ctx.Err() != nil {
		close(task.done)
		return task
	}
	m.tasks.Go(func() {
		defer close(task.done)
		defer cancel()
		work(ctx)
	})
	return task
}

// Done is closed once the work has returned.
func (t *Task) Done() <-chan struct{} { return t.done }

// Stop ends the work and waits for it.
func (t *Task) Stop() {
	t.cancel()
	<-t.done
}

// PowerOff stops every task and closes the disks.
func (m *Machine) PowerOff() {
	m.mu.Lock()
	m.cut()
	m.mu.Unlock()
	m.tasks.Wait()
	m.noteLoss(m.FS.Close())
}

func (m *Machine) noteLoss(err error) {
	if err != nil {
		m.Console.Notef("kernel", "files of the OS disk are lost: %v", errors.Unwrap(err))
	}
}

// Hostname returns what /etc/hostname holds.
func (m *Machine) Hostname() string {
	if words := m.words("/etc/hostname"); len(words) > 0 {
		return words[0][0]
	}
	return "localhost"
}

// Pull fetches a container image, unless the machine has it already. Every registry has every image, unless its name cannot exist.
func (m *Machine) Pull(image string) error {
	record := "/var/lib/containerd/images/" + url.PathEscape(image)
	if m.FS.Exists(record) {
		return nil
	}
	if registry, _, _ := strings.Cut(image, "/"); strings.HasSuffix(registry, ".invalid") {
		return fmt.Errorf("failed to pull image %s: no such host", image)
	}
	if err := m.Cloud.Internet(); err != nil {
		return fmt.Errorf("failed to pull image %s: %w", image, err)
	}
	return m.FS.Put(record, nil, 0o600)
}
