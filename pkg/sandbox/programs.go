package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
)

const (
	etcd              = "etcd"
	apiServer         = "kube-apiserver"
	controllerManager = "kube-controller-manager"
)

var errPortTaken = errors.New("its port was taken")

// programs is a process group that cannot outlive this process. Its leader is a shell that kills
// the group when its input closes, which the kernel sees to even after SIGKILL. Being a group of
// its own also keeps a terminal's Ctrl-C from ending the API server before its clients.
type programs struct {
	assets, dir string
	leader      int
	lifeline    io.Closer
	running     sync.WaitGroup

	// broken ends, with the cause, when the first program does.
	broken context.Context
	fail   context.CancelCauseFunc
}

func newPrograms(assets, dir string) (*programs, error) {
	leader := exec.Command("/bin/sh", "-c", "read -r line; kill -s KILL 0")
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := leader.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := leader.Start(); err != nil {
		return nil, err
	}
	p := &programs{assets: assets, dir: dir, leader: leader.Process.Pid, lifeline: lifeline}
	p.broken, p.fail = context.WithCancelCause(context.Background())
	p.running.Go(func() { _ = leader.Wait() }) // It only ever ends by a signal.
	return p, nil
}

func (p *programs) start(name string, env []string, args ...string) error {
	log, err := os.Create(filepath.Join(p.dir, name+".log"))
	if err != nil {
		return err
	}
	defer log.Close()

	cmd := exec.Command(filepath.Join(p.assets, name), args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = p.dir, log, log
	// etcd takes settings from the environment, and the user's are for another etcd. Processors are scarcer than memory.
	cmd.Env = append([]string{"GOGC=300"}, env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: p.leader}
	if err := cmd.Start(); err != nil {
		return err
	}
	p.running.Go(func() {
		_ = cmd.Wait() // No end is a good one, and ProcessState tells which it was.
		p.fail(fmt.Errorf("%s ended (%s): %w", name, cmd.ProcessState, lastWords(log.Name())))
	})
	return nil
}

// stop is abrupt, because no program holds anything that is used again.
func (p *programs) stop() {
	p.fail(errors.New("the sandbox is closed"))
	// Signalled from here too, in case somebody killed the leader. The group is gone if all have ended.
	_ = syscall.Kill(-p.leader, syscall.SIGKILL)
	_ = p.lifeline.Close()
	p.running.Wait()
}

func lastWords(log string) error {
	content, err := os.ReadFile(log)
	if err != nil {
		return err
	}
	text := strings.TrimSpace(string(content))
	if strings.Contains(text, syscall.EADDRINUSE.Error()) {
		return errPortTaken
	}
	return fmt.Errorf("%s ends with %q", log, text[strings.LastIndexByte(text, '\n')+1:])
}
