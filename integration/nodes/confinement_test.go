//go:build nodes

package nodes_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/integration/internal/world"
)

// containers returns those of this test's simulator.
func containers(t *testing.T) (names []string) {
	t.Helper()
	out, err := run("docker", "ps", "--all", "--filter", "label=dev.azure-operator.simulator", "--format", `{{.Names}} {{.Label "dev.azure-operator.simulator"}}`)
	require.NoError(t, err)
	for line := range strings.Lines(out) {
		if name, folder, _ := strings.Cut(line, " "); strings.HasPrefix(folder, world.Dir()) {
			names = append(names, name)
		}
	}
	return names
}

// hostSysctls returns those that a kubelet writes.
func hostSysctls(t *testing.T) (values []string) {
	t.Helper()
	for _, name := range []string{"kernel/panic", "kernel/panic_on_oops", "vm/overcommit_memory", "vm/panic_on_oom"} {
		value, err := os.ReadFile("/proc/sys/" + name)
		require.NoError(t, err)
		values = append(values, string(value))
	}
	return values
}

// assertConfined reads how the machines are set up. It does not try to get out of them.
func (c *cluster) assertConfined() {
	t, names := c.T, containers(c.T)
	require.Len(t, names, 4)
	for _, name := range names {
		docker := func(args ...string) string {
			out, err := run("docker", args...)
			require.NoError(t, err)
			return strings.TrimSpace(out)
		}
		assert.Equal(t, "none false 3221225472", docker("inspect", "--format", "{{with .HostConfig}}{{.NetworkMode}} {{.Privileged}} {{.Memory}}{{end}}", name))
		assert.Equal(t, docker("exec", name, "sh", "-c", "realpath -eq /dev/disk/azure/root /dev/disk/azure/scsi1/* | sort"),
			docker("exec", name, "sh", "-c", "{ find /dev -type b; lsblk --nodeps --noheadings --paths --output NAME; } | sort -u"))
		assert.Equal(t, "10", docker("exec", name, "cat", "/proc/sys/kernel/panic"))
		assert.NotContains(t, docker("exec", name, "findmnt", "--types", "cgroup,cgroup2"), "freezer", "a frozen process cannot be killed")
		assert.Contains(t, docker("exec", name, "cloud-init", "status", "--long"), "DataSourceNoCloud")
	}
	for _, machine := range c.Machines(nil) {
		console := c.Sim.Console(c.vm(machine.Name))
		assert.Contains(t, console, "bootstrap: starting")
		assert.NotContains(t, console, "169.254.169.254", "the console lists each flow that was dropped")
	}
}
