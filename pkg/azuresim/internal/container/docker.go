package container

import (
	"bytes"
	"context"
	"encoding/csv"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/container/message"
)

const (
	agentPath = message.Folder + "/agent"
	// maxMemoryMiB caps a machine, whatever its size.
	maxMemoryMiB = 3 << 10
)

// commonOptions start the arguments of `docker run`. The container has no network but the one that the router gives it.
func (g *guest) commonOptions() []string {
	return []string{
		"run", "--rm", "--pull=never", "--network=none", "--label=dev.azure-operator.simulator=" + g.host.Dir,
		mount(g.folder(), message.Folder, readOnly), mount(filepath.Join(g.host.Assets, "agent"), agentPath, readOnly),
	}
}

// runArguments do not make the container privileged, which would give it all of this computer's
// devices. It cannot set the clock, load modules or reboot, and it can open only its own disks.
func (g *guest) runArguments(kubernetes string, attached disks) []string {
	memory := fmt.Sprintf("%dm", min(g.MemoryMiB, maxMemoryMiB))
	options := append(g.commonOptions(),
		"--name="+g.name, "--hostname="+g.ComputerName, "--tty", "--stop-signal=RTMIN+4", "--stop-timeout=10",
		"--memory="+memory, "--memory-swap="+memory, "--pids-limit=8192", "--cgroupns=private",
		"--cap-add=SYS_ADMIN", "--cap-add=NET_ADMIN", "--cap-add=SYS_PTRACE", "--cap-add=SYS_NICE",
		"--security-opt=apparmor=unconfined", "--security-opt=seccomp="+filepath.Join(g.host.bootFolder(), "seccomp.json"),
		"--device=/dev/net/tun", "--env=container=docker",
		mount(g.host.bootFolder(), "/boot", readOnly), mount(kubernetes, "/kubernetes", readOnly),
	)
	if g.host.Shared != "" {
		options = append(options, mount(g.host.Shared, "/shared", readWrite))
	}
	command := []string{g.host.image, "bash", "/boot/boot.sh", g.Address.String(), g.UUID}
	for _, d := range attached {
		options, command = append(options, "--device-cgroup-rule=b "+d.number+" rwm"), append(command, d.name+"="+d.number)
	}
	return append(options, command...)
}

const readOnly, readWrite = "readonly=true", "readonly=false"

// mount returns the option for a bind mount, whose value is a line of CSV.
func mount(source, target, access string) string {
	var line strings.Builder
	_ = csv.NewWriter(&line).WriteAll([][]string{{"type=bind", "source=" + source, "target=" + target, access}}) // A builder takes everything.
	return "--mount=" + strings.TrimSuffix(line.String(), "\n")
}

func dockerCommand(ctx context.Context, arguments ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "docker", arguments...)
	// Ctrl-C is for the simulator, which then powers its machines off.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd
}

// docker runs a command to its end, since one that is cut short may leave a container behind.
func docker(arguments ...string) error {
	var stderr bytes.Buffer
	cmd := dockerCommand(context.Background(), arguments...)
	cmd.Stderr = &stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("docker %s: %w: %s", arguments[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return nil
}
