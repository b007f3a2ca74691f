package disk_test

import (
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/disk"
)

// subject is a machine's files, and the one that it has open.
type subject struct {
	*disk.FS
	file io.ReadWriteCloser
}

func open(t *testing.T, dir string) *subject {
	files, err := disk.Open(dir, nil, disk.Controller{}, func() {})
	require.NoError(t, err)
	return &subject{FS: files}
}

func (s *subject) reopen(name string, flag int) (err error) {
	if s.file != nil {
		_ = s.file.Close() // Nothing is buffered.
	}
	s.file, err = s.OpenFile(name, flag, 0o666)
	return err
}

// operations each return what they have found.
var operations = []func(s *subject, a, b string) string{
	func(s *subject, a, b string) string { return fmt.Sprint(s.Put(a, []byte(b), 0o640)) },
	func(s *subject, a, b string) string { return fmt.Sprint(s.Append(a, []byte(b))) },
	func(s *subject, a, _ string) string { return fmt.Sprint(s.Mkdir(a, 0o777)) },
	func(s *subject, a, _ string) string { return fmt.Sprint(s.MkdirAll(a, 0o750)) },
	func(s *subject, a, _ string) string { return fmt.Sprint(s.Chmod(a, 0o777)) },
	func(s *subject, a, _ string) string { return fmt.Sprint(s.Remove(a)) },
	func(s *subject, a, _ string) string { return fmt.Sprint(s.RemoveAll(a)) },
	func(s *subject, a, b string) string { return fmt.Sprint(s.Rename(a, b)) },
	func(s *subject, a, b string) string { return fmt.Sprint(s.Symlink(a, b)) },
	func(s *subject, a, _ string) string { return fmt.Sprint(s.Readlink(a)) },
	func(s *subject, a, _ string) string { return fmt.Sprint(s.ReadFile(a)) },
	func(s *subject, a, _ string) string { return fmt.Sprint(s.ReadDir(a)) },
	func(s *subject, a, _ string) string { return fmt.Sprint(s.reopen(a, os.O_RDONLY)) },
	func(s *subject, a, _ string) string {
		return fmt.Sprint(s.reopen(a, os.O_WRONLY|os.O_CREATE|os.O_TRUNC))
	},
	func(s *subject, a, _ string) string { return fmt.Sprint(s.reopen(a, os.O_RDWR|os.O_CREATE|os.O_EXCL)) },
	func(s *subject, a, _ string) string {
		if s.file == nil {
			return ""
		}
		n, err := io.WriteString(s.file, a)
		return fmt.Sprint(n, err == nil)
	},
	func(s *subject, _, _ string) string {
		if s.file == nil {
			return ""
		}
		data, err := io.ReadAll(io.LimitReader(s.file, 3))
		return fmt.Sprint(string(data), err == nil)
	},
}

// describe lists all that is below a folder.
func (s *subject) describe(t *testing.T, dir string) (lines []string) {
	entries, err := s.ReadDir(dir)
	require.NoError(t, err)
	for _, entry := range entries {
		name := dir + entry.Name()
		info, err := s.Lstat(name)
		require.NoError(t, err)
		switch info.Mode().Type() {
		case fs.ModeDir:
			lines = append(append(lines, fmt.Sprint(name, info.Mode())), s.describe(t, name+"/")...)
		case fs.ModeSymlink:
			target, err := s.Readlink(name)
			lines = append(lines, fmt.Sprint(name, " -> ", target, err))
		default:
			data, err := s.ReadFile(name)
			lines = append(lines, fmt.Sprint(name, info.Mode(), info.Size(), string(data), err))
		}
	}
	return lines
}

func TestADiskInMemoryBehavesAsOneInAFolder(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o022))
	const steps = 60
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		name := func() string {
			var path strings.Builder
			for range 1 + random.IntN(3) {
				path.WriteString("/" + string(rune('a'+random.IntN(2))))
			}
			return path.String()
		}
		dir := t.TempDir()
		memory, folder := open(t, dir), open(t, t.TempDir())
		require.NoError(t, folder.Hold(func() {}))
		// Half of the disks are saved on the way, perhaps with a file open.
		savedAt := random.IntN(2 * steps)
		for step := range steps {
			if step == savedAt {
				entries, err := os.ReadDir(dir)
				require.NoError(t, err)
				require.Empty(t, entries, "the files were not in memory")
				_, err = memory.HostPath("/")
				require.NoError(t, err)
			}
			i, a, b := random.IntN(len(operations)), name(), name()
			require.Equal(t, operations[i](folder, a, b), operations[i](memory, a, b), "seed %d, step %d: operation %d on %s and %s", seed, step, i, a, b)
		}
		require.Equal(t, folder.describe(t, "/"), memory.describe(t, "/"), "seed %d", seed)
		require.NoError(t, memory.Close())
		require.Equal(t, folder.describe(t, "/"), open(t, dir).describe(t, "/"), "seed %d, after a power cycle", seed)
	}
}
