package machine

import (
	"os"
	"os/exec"
	"sync"
)

// programs are the real processes that a machine runs on this computer.
type programs struct {
	mu      sync.Mutex
	running map[*os.Process]bool
	// buffers write what stand-ins for programs keep in memory.
	buffers map[*func()]bool
}

// RunProgram runs a real program as a process of the machine.
func (m *Machine) RunProgram(cmd *exec.Cmd) error {
	p := &m.programs
	p.mu.Lock()
	err := cmd.Start()
	if err == nil {
		p.running[cmd.Process] = true
	}
	p.mu.Unlock()
	if err != nil {
		return err
	}
	err = cmd.Wait()
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.running, cmd.Process)
	return err
}

// Buffer has flush called before the disks are copied, and a last time by the result.
func (m *Machine) Buffer(flush func()) (release func()) {
	p := &m.programs
	p.mu.Lock()
	defer p.mu.Unlock()
	p.buffers[&flush] = true
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.buffers, &flush)
		flush()
	}
}

// Hold keeps the machine's programs from its disks while do runs.
func (m *Machine) Hold(do func()) {
	m.programs.mu.Lock()
	defer m.programs.mu.Unlock()
	for process := range m.programs.running {
		defer suspend(process)()
	}
	for flush := range m.programs.buffers {
		(*flush)()
	}
	m.noteLoss(m.FS.Hold(do))
}

// Crash powers the machine off, and gives no program the time to end in order.
func (m *Machine) Crash() {
	m.programs.mu.Lock()
	for process := range m.programs.running {
		_ = process.Kill() // It may just have ended.
	}
	m.programs.mu.Unlock()
	m.PowerOff()
}
