package systemd

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/console"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/shell"
)

var (
	word     = regexp.MustCompile(`(?:"(?:[^"\\]|\\.)*"|'[^']*'|[^\s"'])+`)
	quoted   = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'[^']*'`)
	variable = regexp.MustCompile(`\$\$|%%|\$\{\w+\}`)
	bare     = regexp.MustCompile(`^\$\w+$`)
	escapes  = strings.NewReplacer(`\"`, `"`, `\\`, `\`, `\n`, "\n")
)

// words splits a setting as systemd does: by quotes, but with no shell behind it.
func words(text string) []string {
	all := word.FindAllString(text, -1)
	for i := range all {
		all[i] = quoted.ReplaceAllStringFunc(all[i], func(q string) string { return escapes.Replace(q[1 : len(q)-1]) })
	}
	return all
}

// execute runs the command lines of one setting, such as ExecStart.
func (u unit) execute(ctx context.Context, p shell.Process, key string) error {
	p.Env = slices.Concat(p.Env, words(strings.Join(u["Environment"], " ")))
	for _, value := range u["EnvironmentFile"] {
		file, optional := strings.CutPrefix(value, "-")
		text, err := p.FS.ReadFile(file)
		if err != nil && !optional {
			return err
		}
		for line := range strings.Lines(string(text)) {
			p.Env = append(p.Env, strings.Join(words(line), " "))
		}
	}
	if dir := u.last("WorkingDirectory"); dir != "" {
		p.Dir = dir
	}
	for _, value := range u[key] {
		line, optional := strings.CutPrefix(value, "-")
		if err := p.Exec(ctx, arguments(&p, line)...); err != nil && !optional {
			return err
		}
	}
	return nil
}

func arguments(p *shell.Process, line string) (args []string) {
	for _, arg := range words(line) {
		if bare.MatchString(arg) {
			args = append(args, words(p.Getenv(arg[1:]))...)
			continue
		}
		args = append(args, variable.ReplaceAllStringFunc(arg, func(token string) string {
			if len(token) == 2 {
				return token[:1]
			}
			return p.Getenv(token[2 : len(token)-1])
		}))
	}
	return args
}

// journal copies a service's output to the console, line by line and without repeats.
type journal struct {
	console *console.Log
	unit    string

	mu   sync.Mutex
	open string // a line that has yet to end
}

func (j *journal) Write(text []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	lines := strings.Split(j.open+string(text), "\n")
	lines, j.open = lines[:len(lines)-1], lines[len(lines)-1]
	for _, line := range lines {
		if line != "" {
			j.console.Notef(j.unit, "%s", line)
		}
	}
	return len(text), nil
}
