// Package systemd starts and keeps a machine's services, from simple unit files.
package systemd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/console"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/machine"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/shell"
)

// DoNothing is the command of a service that only has to be active.
const DoNothing = "/bin/sleep infinity"

// Manager is the service manager of one machine.
type Manager struct {
	root shell.Process

	mu       sync.Mutex
	services map[string]*service
	// logs hold each service's output in this boot.
	logs map[string]*console.Log
}

type service struct {
	unit    unit
	task    *machine.Task
	started chan struct{} // closed once err is set
	err     error
	// restarting says that it has exited, and waits to be started again.
	restarting atomic.Bool
	// remains says that it is active although its task has ended.
	remains atomic.Bool
}

// errRemains ends the task of a service that stays active and has nothing more to do. Each machine has several, and a goroutine's stack is costly.
var errRemains = errors.New("remains active")

// New returns a manager whose services descend from root.
func New(root shell.Process) *Manager {
	return &Manager{root: root, services: map[string]*service{}, logs: map[string]*console.Log{}}
}

// Boot starts the enabled services, and does not wait for them.
func (m *Manager) Boot() {
	entries, _ := m.root.FS.ReadDir(path.Join(adminDir, "multi-user.target.wants")) // none may be enabled
	names := m.upheld()
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	gate := make(chan struct{})
	for _, name := range names {
		if _, err := m.launch(name, gate); err != nil {
			m.root.Console.Notef("systemd", "%v", err)
		}
	}
	close(gate) // Only now can each know all that it comes after.
}

// upheld returns the services that start again whenever they are stopped.
func (m *Manager) upheld() []string {
	target, _ := load(m.root.FS, "multi-user.target") // Without it there are none.
	return target.list("Upholds")
}

// Start starts a service and waits until it has started, which for a oneshot means finished.
func (m *Manager) Start(ctx context.Context, name string) error {
	s, err := m.launch(fullName(name), nil)
	if err != nil {
		return err
	}
	return s.wait(ctx)
}

// Stop stops a service, if it runs.
func (m *Manager) Stop(name string) {
	if s := m.running(fullName(name)); s != nil {
		s.task.Stop()
		s.remains.Store(false)
	}
}

func (m *Manager) running(name string) *service {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.services[name].unlessDone()
}

func (s *service) unlessDone() *service {
	if s == nil {
		return nil
	}
	select {
	case <-s.task.Done():
		if !s.remains.Load() {
			return nil
		}
	default:
	}
	return s
}

func (s *service) wait(ctx context.Context) error {
	select {
	case <-s.started:
		return s.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (m *Manager) launch(name string, gate <-chan struct{}) (*service, error) {
	u, err := load(m.root.FS, name)
	if err != nil {
		return nil, err
	}
	if path.Ext(name) != ".service" {
		return nil, fmt.Errorf("%s: only services are simulated", name)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if s := m.services[name].unlessDone(); s != nil {
		return s, nil
	}
	s := &service{unit: u, started: make(chan struct{})}
	var once sync.Once
	started := func(err error) { once.Do(func() { s.err = err; close(s.started) }) }
	s.task = m.root.Go(func(ctx context.Context) {
		if gate != nil {
			<-gate
		}
		err := m.supervise(ctx, name, s, started)
		if started(err); err != nil && ctx.Err() == nil {
			m.root.Console.Notef("systemd", "%s failed: %v", name, err)
		}
	})
	m.services[name] = s
	return s, nil
}

// awaitDependencies pulls in what the unit wants, and waits for what is ordered before it.
func (m *Manager) awaitDependencies(ctx context.Context, name string, u unit) error {
	for _, other := range u.list("Wants", "Requires") {
		if _, err := m.launch(other, nil); err != nil && path.Ext(other) == ".service" && slices.Contains(u.list("Requires"), other) {
			return err
		}
	}
	m.mu.Lock()
	earlier := map[string]*service{}
	for other, s := range m.services {
		if slices.Contains(u.list("After"), other) || slices.Contains(s.unit.list("Before"), name) {
			earlier[other] = s
		}
	}
	m.mu.Unlock()
	for other, s := range earlier {
		if err := s.wait(ctx); err != nil && slices.Contains(u.list("Requires"), other) {
			return fmt.Errorf("dependency %s failed", other)
		}
	}
	if dir := u.missingMount(m.root.FS); dir != "" {
		return fmt.Errorf("dependency failed: %s is not mounted", dir)
	}
	return nil
}

func (m *Manager) supervise(ctx context.Context, name string, s *service, started func(error)) error {
	u := s.unit
	if err := m.awaitDependencies(ctx, name, u); err != nil {
		return err
	}
	if condition := u.unmetCondition(m.root.FS); condition != "" {
		m.root.Console.Notef("systemd", "%s was skipped because of an unmet condition check (%s)", name, condition)
		return nil
	}
	p := m.root
	p.Stdout = io.MultiWriter(&journal{console: &m.root.Console, unit: name}, m.logOf(name))
	p.Stderr = p.Stdout
	for {
		err := u.run(ctx, p, started)
		if errors.Is(err, errRemains) {
			s.remains.Store(true)
			return nil
		}
		started(err)
		p.Printf("\n") // ends a last line
		if restart := u.last("Restart"); restart != "always" && (restart != "on-failure" || err == nil) {
			return err
		}
		s.restarting.Store(true)
		if err := m.root.Sleep(ctx, u.restartDelay()); err != nil {
			return err
		}
		s.restarting.Store(false)
	}
}

func (u unit) run(ctx context.Context, p shell.Process, started func(error)) error {
	if len(u["ExecStart"]) == 0 {
		return errors.New("service has no ExecStart= setting")
	}
	if err := u.execute(ctx, p, "ExecStartPre"); err != nil {
		return err
	}
	if u.last("Type") != "oneshot" {
		if started(nil); slices.Equal(u["ExecStart"], []string{DoNothing}) {
			return errRemains
		}
		return u.execute(ctx, p, "ExecStart")
	}
	if err := u.execute(ctx, p, "ExecStart"); err != nil {
		return err
	}
	if err := u.execute(ctx, p, "ExecStartPost"); err != nil {
		return err
	}
	if started(nil); slices.Contains([]string{"yes", "true", "on", "1"}, u.last("RemainAfterExit")) {
		p.Printf("\n") // ends a last line
		return errRemains
	}
	return nil
}

func (u unit) restartDelay() time.Duration {
	text := strings.NewReplacer("min", "m", "sec", "s").Replace(u.last("RestartSec"))
	delay, err := time.ParseDuration(text)
	if err != nil {
		delay, _ = time.ParseDuration(text + "s")
	}
	return cmp.Or(delay, 100*time.Millisecond)
}
