package systemd

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/console"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/shell"
)

// Journalctl returns the program that prints what services have written in this boot, one service after another.
func (m *Manager) Journalctl() shell.Command {
	return shell.WithOptions("b,boot no-pager q,quiet o,output= u,unit= n,lines=", func(_ context.Context, p *shell.Process, o shell.Options) error {
		if o.Value("output") != "cat" || !o.Has("unit") || len(o.Operands) > 0 {
			return errors.New("only --output cat, with --unit, is simulated")
		}
		var lines []string
		for _, name := range o.Values("unit") {
			lines = slices.AppendSeq(lines, strings.Lines(m.logOf(fullName(name)).String()))
		}
		if o.Has("lines") {
			n, err := strconv.ParseUint(o.Value("lines"), 10, 31)
			if err != nil {
				return err
			}
			lines = lines[max(0, len(lines)-int(n)):]
		}
		p.Printf("%s", strings.Join(lines, ""))
		return nil
	})
}

func (m *Manager) logOf(name string) *console.Log {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.logs[name] == nil {
		m.logs[name] = &console.Log{}
	}
	return m.logs[name]
}
