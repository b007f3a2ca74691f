package shell

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"
)

type script struct {
	name, text      string
	options, params []string
	posix           bool // Ubuntu's sh is dash, which lacks bash's additions
}

// runShell is sh and bash.
func runShell(ctx context.Context, p *Process) error {
	o, err := p.Parse("+c e u x l o=")
	if err != nil {
		return err
	}
	s := script{name: p.Args[0], posix: path.Base(p.Args[0]) != "bash"}
	for _, letter := range []string{"e", "u", "x"} {
		if o.Has(letter) {
			s.options = append(s.options, "-"+letter)
		}
	}
	for _, name := range o.Values("o") {
		s.options = append(s.options, "-o", name)
	}
	operands := o.Operands
	if len(operands) == 0 {
		operands = []string{"-"}
	}
	if o.Has("c") {
		s.text = operands[0]
		if len(operands) > 1 {
			s.name, s.params = operands[1], operands[2:]
		}
		return p.interpret(ctx, s)
	}
	text, err := p.Read(operands[0])
	if err != nil {
		return p.Failf(127, "%v", err)
	}
	s.name, s.text, s.params = operands[0], string(text), operands[1:]
	return p.interpret(ctx, s)
}

func (p *Process) interpret(ctx context.Context, s script) error {
	language := syntax.LangBash
	if s.posix {
		language = syntax.LangPOSIX
	}
	file, err := syntax.NewParser(syntax.Variant(language)).Parse(strings.NewReader(s.text), s.name)
	if err != nil {
		return p.Failf(2, "%v", err)
	}
	stdin := p.Stdin
	if text, ok := stdin.(*strings.Reader); ok && text.Len() == 0 {
		stdin = nil // spares the interpreter a pipe
	}
	identity := []string{"UID=0", "EUID=0", "GID=0", "HOME=/root", "HOSTNAME=" + p.Hostname()}
	runner, err := interp.New(
		interp.Dir("/"),
		interp.Env(expand.ListEnviron(append(identity, p.Env...)...)),
		interp.Params(slices.Concat(s.options, []string{"--"}, s.params)...),
		interp.StdIO(stdin, p.Stdout, p.Stderr),
		interp.BackgroundContext(p.Power()),
		interp.CallHandler(s.call),
		interp.ExecHandlers(func(interp.ExecHandlerFunc) interp.ExecHandlerFunc { return p.exec }),
		interp.OpenHandler(p.open),
		interp.StatHandler(p.stat),
		interp.AccessHandler(p.access),
		interp.ProcSubstHandler(p.substitute),
		interp.ReadDirHandler2(func(_ context.Context, dir string) ([]fs.DirEntry, error) { return p.FS.ReadDir(dir) }),
	)
	if err != nil {
		return err
	}
	runner.Dir = p.Dir // the option would look for it on this computer
	err = runner.Run(ctx, file)
	p.Go(func(context.Context) { runner.WaitBackground() })
	return err
}

// call replaces the builtins that would look at this computer's files, and those that dash lacks.
func (s script) call(ctx context.Context, args []string) ([]string, error) {
	hc := interp.HandlerCtx(ctx)
	switch name := args[0]; {
	case s.posix && name == "set" && slices.Contains(args, "pipefail"):
		_, _ = io.WriteString(hc.Stderr, s.name+": set: Illegal option -o pipefail\n")
		return []string{"exit", "2"}, nil
	case s.posix && name == "source":
		return []string{"/bin/source"}, nil
	case name == "type", name == "command" && len(args) > 1 && strings.EqualFold(args[1], "-v"):
		return []string{"/usr/bin/which", args[len(args)-1]}, nil
	case slices.Equal(args, []string{"return"}):
		return []string{name, strconv.Itoa(hc.LastExitStatus)}, nil // The interpreter would return 0.
	case name == "pwd":
		return args[:1], nil
	case (name == "source" || name == ".") && len(args) > 1 && !path.IsAbs(args[1]):
		return slices.Concat(args[:1], []string{path.Join(hc.Dir, args[1])}, args[2:]), nil
	}
	return args, nil
}

// child returns the process as the interpreter has changed it by now.
func (p *Process) child(ctx context.Context) *Process {
	hc, child := interp.HandlerCtx(ctx), *p
	child.Dir, child.Stdin, child.Stdout, child.Stderr = hc.Dir, hc.Stdin, hc.Stdout, hc.Stderr
	if file, isFile := hc.Stdin.(*os.File); hc.Stdin == nil || (isFile && file == nil) {
		child.Stdin = strings.NewReader("")
	}
	child.Env = nil
	for name, variable := range hc.Env.Each {
		if variable.Exported && variable.IsSet() {
			child.Env = append(child.Env, name+"="+variable.String())
		}
	}
	return &child
}

func (p *Process) exec(ctx context.Context, args []string) error {
	return p.child(ctx).Exec(ctx, args...)
}

func (p *Process) open(ctx context.Context, name string, flag int, perm fs.FileMode) (io.ReadWriteCloser, error) {
	return p.child(ctx).Open(name, flag, perm)
}

// Open opens a file, or a stream such as /dev/null.
func (p *Process) Open(name string, flag int, perm fs.FileMode) (io.ReadWriteCloser, error) {
	nothing := strings.NewReader("")
	switch name = p.Path(name); name {
	case "/dev/null":
		return stream{nothing, io.Discard}, nil
	case "/dev/stdin":
		return stream{p.Stdin, io.Discard}, nil
	case "/dev/stdout":
		return stream{nothing, p.Stdout}, nil
	case "/dev/stderr":
		return stream{nothing, p.Stderr}, nil
	case "/dev/console", "/dev/ttyS0", "/dev/kmsg":
		return stream{nothing, &p.Console}, nil
	}
	return p.FS.OpenFile(name, flag, perm)
}

func (p *Process) stat(_ context.Context, name string, follow bool) (fs.FileInfo, error) {
	if follow {
		return p.FS.Stat(name)
	}
	return p.FS.Lstat(name)
}

// access answers for root, who may read and write anything.
func (p *Process) access(_ context.Context, name string, mode interp.AccessMode) error {
	if _, command := p.Find(name); command != nil {
		return nil
	}
	info, err := p.FS.Stat(name)
	if err == nil && mode&interp.AccessExec != 0 && !info.IsDir() {
		return syscall.EACCES
	}
	return err
}

var descriptors atomic.Int64

// substitute serves <(...) and >(...) in redirections, without the named pipe that would be made on this computer.
func (p *Process) substitute(_ context.Context, op syntax.ProcOperator) (*interp.ProcSubstFile, error) {
	outer, inner, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	context.AfterFunc(p.Power(), func() { _, _ = outer.Close(), inner.Close() }) // nobody may ever read it
	if op == syntax.CmdOut {
		outer, inner = inner, outer
	}
	opened := make(chan struct{})
	markOpened := sync.OnceFunc(func() { close(opened) })
	return &interp.ProcSubstFile{
		Path: "/dev/fd/" + strconv.FormatInt(descriptors.Add(1), 10),
		// The interpreter forgets the path when the subshell ends, so that must not start before the path is opened.
		OpenSubshell: func(ctx context.Context) (io.ReadWriteCloser, error) {
			select {
			case <-opened:
			case <-ctx.Done():
			}
			return inner, nil
		},
		OpenConsumer: func(context.Context, int) (io.ReadWriteCloser, error) {
			markOpened()
			return outer, nil
		},
	}, nil
}
