// Package memfs is a tree of files in memory that can be saved to a folder. Its operations fail as those of [os.Root] do.
// Names are clean and relative, and no link is followed.
package memfs

import (
	"errors"
	"io/fs"
	"path"
	"strings"
	"sync"
	"syscall"
)

const (
	umask       = 0o022
	longestName = 255
)

// FS is safe for concurrent use.
type FS struct {
	mu   sync.Mutex
	root *node
}

// New returns an empty tree.
func New() *FS { return &FS{root: newNode(fs.ModeDir|0o755, "")} }

// entry is a name in a folder. Its node is nil if nothing has the name.
type entry struct {
	folder *node
	name   string
	node   *node
}

func (f *FS) locate(name string) (entry, error) {
	e := entry{node: f.root}
	if name == "." {
		return e, nil
	}
	for part := range strings.SplitSeq(name, "/") {
		switch {
		case e.node == nil:
			return entry{}, syscall.ENOENT
		case !e.node.mode.IsDir():
			return entry{}, syscall.ENOTDIR
		case len(part) > longestName:
			return entry{}, syscall.ENAMETOOLONG
		}
		e = entry{e.node, part, e.node.child(part)}
	}
	return e, nil
}

// at runs op, with the lock held, on an entry whose folder exists.
func (f *FS) at(name string, op func(entry) error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	e, err := f.locate(name)
	if err != nil {
		return err
	}
	return op(e)
}

// existing is at for an entry that has a node.
func (f *FS) existing(name string, op func(entry) error) error {
	return f.at(name, func(e entry) error {
		if e.node == nil {
			return syscall.ENOENT
		}
		return op(e)
	})
}

func (f *FS) create(name string, mode fs.FileMode, content string) error {
	return f.at(name, func(e entry) error {
		if e.node != nil {
			return syscall.EEXIST
		}
		e.folder.link(e.name, newNode(mode, content))
		return nil
	})
}

// Lstat describes a file, a folder or a link.
func (f *FS) Lstat(name string) (info fs.FileInfo, err error) {
	err = f.existing(name, func(e entry) error {
		info = e.node.info()
		return nil
	})
	return info, err
}

// ReadFile returns a file's content.
func (f *FS) ReadFile(name string) (data []byte, err error) {
	err = f.existing(name, func(e entry) error {
		if e.node.mode.IsDir() {
			return syscall.EISDIR
		}
		data = e.node.bytes()
		return nil
	})
	return data, err
}

// ReadDir returns what a folder holds, sorted by name.
func (f *FS) ReadDir(name string) (entries []fs.DirEntry, err error) {
	err = f.existing(name, func(e entry) error {
		if !e.node.mode.IsDir() {
			return syscall.ENOTDIR
		}
		for _, child := range e.node.children {
			entries = append(entries, fs.FileInfoToDirEntry(child.info()))
		}
		return nil
	})
	return entries, err
}

// Readlink returns a link's target.
func (f *FS) Readlink(name string) (target string, err error) {
	err = f.existing(name, func(e entry) error {
		if e.node.mode.Type() != fs.ModeSymlink {
			return syscall.EINVAL
		}
		target = e.node.content.Value()
		return nil
	})
	return target, err
}

// Replace gives the name to a new file with exactly that mode.
func (f *FS) Replace(name string, data []byte, perm fs.FileMode) error {
	return f.at(name, func(e entry) error {
		if e.node != nil && e.node.mode.IsDir() {
			return syscall.EEXIST
		}
		e.folder.link(e.name, newNode(perm, string(data)))
		return nil
	})
}

// Symlink makes a link.
func (f *FS) Symlink(target, name string) error { return f.create(name, fs.ModeSymlink|0o777, target) }

// Mkdir makes a folder.
func (f *FS) Mkdir(name string, perm fs.FileMode) error {
	return f.create(name, fs.ModeDir|perm&^umask, "")
}

// MkdirAll makes a folder and those above it, unless they exist.
func (f *FS) MkdirAll(name string, perm fs.FileMode) error {
	if _, err := f.Lstat(path.Dir(name)); errors.Is(err, syscall.ENOENT) {
		if err := f.MkdirAll(path.Dir(name), perm); err != nil {
			return err
		}
	}
	err := f.Mkdir(name, perm)
	if info, statErr := f.Lstat(name); statErr == nil && info.IsDir() {
		return nil
	}
	return err
}

// Chmod sets the permissions of a file or a folder.
func (f *FS) Chmod(name string, perm fs.FileMode) error {
	return f.existing(name, func(e entry) error {
		e.node.mode = e.node.mode.Type() | perm
		return nil
	})
}

// Remove removes a file, a link or an empty folder.
func (f *FS) Remove(name string) error {
	return f.existing(name, func(e entry) error {
		switch {
		case e.node == f.root:
			return syscall.EINVAL
		case len(e.node.children) > 0:
			return syscall.ENOTEMPTY
		}
		e.folder.unlink(e.name)
		return nil
	})
}

// Rename replaces a file or a link, but never a folder.
func (f *FS) Rename(from, to string) error {
	return f.at(from, func(source entry) error {
		target, err := f.locate(to)
		switch {
		case err != nil:
			return err
		case source.node == nil:
			return syscall.ENOENT
		case target.node != nil && target.node.mode.IsDir():
			return syscall.EEXIST
		case source.node == f.root || strings.HasPrefix(to, from+"/"):
			return syscall.EINVAL
		case target.node != nil && source.node.mode.IsDir():
			return syscall.ENOTDIR
		}
		source.folder.unlink(source.name)
		target.folder.link(target.name, source.node)
		return nil
	})
}
