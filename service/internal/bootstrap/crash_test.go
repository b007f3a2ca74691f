package bootstrap

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"
)

const memberLog = EtcdDataDir + "/member/wal"

var errCrash = errors.New("the machine has crashed")

// restoring is a master that crashes before a certain command. Its files say what has been done to the member's data.
type restoring struct {
	files    map[string]string
	commands int
	crashAt  int
}

func (r *restoring) under(dir string) []string {
	return slices.DeleteFunc(slices.Collect(maps.Keys(r.files)), func(name string) bool { return !strings.HasPrefix(name+"/", dir+"/") })
}

func (r *restoring) exec(ctx context.Context, args []string) error {
	if r.commands++; r.crashAt > 0 && r.commands >= r.crashAt {
		return errCrash
	}
	out, line := interp.HandlerCtx(ctx).Stdout, strings.Join(args, " ")
	switch {
	case args[0] == "touch":
		r.files[args[1]] = ""
	case args[0] == "rm":
		for _, dir := range args[1:] {
			maps.DeleteFunc(r.files, func(name, _ string) bool { return slices.Contains(r.under(dir), name) })
		}
	case args[0] == "mv":
		if len(r.under(args[1])) == 0 || len(r.under(args[2])) > 0 {
			return fmt.Errorf("%s would not rename", line)
		}
		for _, name := range r.under(args[1]) {
			r.files[args[2]+strings.TrimPrefix(name, args[1])] = r.files[name]
			delete(r.files, name)
		}
	case strings.Contains(line, "phase etcd local"):
		r.files["/etc/kubernetes/manifests/etcd.yaml"] = ""
	case strings.Contains(line, "snapshot restore"):
		r.files[EtcdDataDir+"/restore/data/member/wal"] = r.files[memberLog] + ", bumped"
	case args[0] == "tr":
		fmt.Fprint(out, `{"revision":"7"}`)
	case args[0] == "date" || strings.HasPrefix(line, "crictl ps"):
		fmt.Fprint(out, 1)
	}
	return nil
}

func (r *restoring) stat(_ context.Context, name string, _ bool) (fs.FileInfo, error) {
	if len(r.under(name)) == 0 {
		return nil, fs.ErrNotExist
	}
	return fstest.MapFS{}.Stat(".")
}

func (r *restoring) boot(t *testing.T, script *syntax.File) error {
	var oneAtATime sync.Mutex // A pipeline's commands run at once.
	shell, err := interp.New(
		interp.ExecHandlers(func(interp.ExecHandlerFunc) interp.ExecHandlerFunc {
			return func(ctx context.Context, args []string) error {
				oneAtATime.Lock()
				defer oneAtATime.Unlock()
				return r.exec(ctx, args)
			}
		}),
		interp.StatHandler(r.stat),
		interp.OpenHandler(func(ctx context.Context, _ string, _ int, _ os.FileMode) (io.ReadWriteCloser, error) {
			return interp.DefaultOpenHandler()(ctx, os.DevNull, os.O_RDWR, 0)
		}))
	require.NoError(t, err)
	return shell.Run(t.Context(), script)
}

func TestARestoreStartsOverAfterACrashBeforeAnyCommand(t *testing.T) {
	master := testMaster()
	master.Restore = "restore"
	script, err := syntax.NewParser().Parse(strings.NewReader(render(t, master).file(t, scriptPath).Content), scriptPath)
	require.NoError(t, err)
	whole := restoring{files: map[string]string{memberLog: "data"}}
	require.NoError(t, whole.boot(t, script))
	require.Equal(t, "data, bumped", whole.files[memberLog])

	for n := range whole.commands {
		crashed := restoring{files: map[string]string{memberLog: "data"}, crashAt: n + 1}
		require.Error(t, crashed.boot(t, script))
		if _, starts := crashed.files["/etc/kubernetes/manifests/etcd.yaml"]; starts {
			assert.Contains(t, crashed.files, memberLog, "before command %d, a reboot would start an empty etcd", n+1)
		}
		again := restoring{files: crashed.files}
		require.NoError(t, again.boot(t, script))
		assert.Equal(t, "data, bumped", again.files[memberLog], "after a crash before command %d", n+1)
	}
}
