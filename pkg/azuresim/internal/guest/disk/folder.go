package disk

import (
	"cmp"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"sync/atomic"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/memfs"
)

// folder holds a disk. It is open only during an operation, since there may be more disks than file descriptors.
type folder struct {
	path   string
	closed atomic.Bool
	// memory holds the files of a new OS disk, until something outside the machine needs the folder.
	memory atomic.Pointer[memfs.FS]
}

// files are those of one disk, in memory or in its folder.
type files interface {
	OpenFile(name string, flag int, perm fs.FileMode) (io.ReadWriteCloser, error)
	ReadFile(name string) ([]byte, error)
	ReadDir(name string) ([]fs.DirEntry, error)
	Lstat(name string) (fs.FileInfo, error)
	// Replace writes a file with exactly that mode. Readers never see half of it.
	Replace(name string, data []byte, perm fs.FileMode) error
	Mkdir(name string, perm fs.FileMode) error
	MkdirAll(name string, perm fs.FileMode) error
	Chmod(name string, perm fs.FileMode) error
	Remove(name string) error
	Rename(from, to string) error
	Symlink(target, name string) error
}

// openFolder learns which links a disk holds, and whether it holds anything.
func (f *FS) openFolder(path string) (_ *folder, empty bool, err error) {
	empty = true
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		if empty = name == "."; err == nil && entry.Type() == fs.ModeSymlink {
			f.noteLink(name)
		}
		return err
	})
	return &folder{path: path}, empty, err
}

func (f *folder) use(op func(*os.Root) error) error {
	if f.closed.Load() {
		return fs.ErrClosed
	}
	root, err := os.OpenRoot(f.path)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	return op(root)
}

// save moves the files from memory to the folder. No operation may be under way.
func (f *folder) save() error {
	if memory := f.memory.Load(); memory != nil {
		defer f.memory.Store(nil)
		return memory.Save(f.path)
	}
	return nil
}

// place is where a file of the machine is kept.
type place struct {
	folder *folder
	name   string
	// root is the disk's files, during an operation.
	root files
}

// host is for looking at the file itself, in one system call. All that reads or writes it goes through root.
func (p place) host() string { return filepath.Join(p.folder.path, p.name) }

func (p place) lstat() (fs.FileInfo, error) {
	if memory := p.folder.memory.Load(); memory != nil {
		return memory.Lstat(p.name)
	}
	return os.Lstat(p.host())
}

func (p place) storedTarget() (string, error) {
	if memory := p.folder.memory.Load(); memory != nil {
		return memory.Readlink(p.name)
	}
	return os.Readlink(p.host())
}

func (p place) use(verb string, op func(place) error) error {
	if memory := p.folder.memory.Load(); memory != nil {
		p.root = memory
		return op(p)
	}
	if reads(verb) { // Most files that are looked for do not exist.
		if _, err := p.lstat(); err != nil {
			return err
		}
	}
	return p.folder.use(func(root *os.Root) error {
		p.root = folderFiles{root}
		return op(p)
	})
}

// folderFiles implements files.
type folderFiles struct{ *os.Root }

func (f folderFiles) OpenFile(name string, flag int, perm fs.FileMode) (io.ReadWriteCloser, error) {
	file, err := f.Root.OpenFile(name, flag, perm)
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (f folderFiles) ReadDir(name string) ([]fs.DirEntry, error) { return fs.ReadDir(f.FS(), name) }

func (f folderFiles) Replace(name string, data []byte, perm fs.FileMode) error {
	draft := path.Join(path.Dir(name), "."+path.Base(name)+".draft")
	file, err := f.Root.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = cmp.Or(err, file.Chmod(perm), file.Close()); err == nil {
		err = f.Rename(draft, name)
	}
	if err != nil {
		_ = f.Remove(draft) // The first failure is the one to report.
	}
	return err
}
