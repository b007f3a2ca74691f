package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"syscall"
)

// OpenFile is os.OpenFile on the machine.
func (f *FS) OpenFile(name string, flag int, perm fs.FileMode) (file io.ReadWriteCloser, err error) {
	if _, ok := f.Device(name); ok {
		return nil, &fs.PathError{Op: "open", Path: name, Err: errors.ErrUnsupported}
	}
	verb := "open"
	if flag&(os.O_WRONLY|os.O_RDWR|os.O_CREATE) != 0 {
		verb = "write"
	}
	err = f.at(verb, name, true, func(p place) error {
		file, err = p.root.OpenFile(p.name, flag, perm.Perm())
		return err
	})
	return file, err
}

// ReadFile is os.ReadFile on the machine.
func (f *FS) ReadFile(name string) (data []byte, err error) {
	err = f.at("open", name, true, func(p place) error {
		data, err = p.root.ReadFile(p.name)
		return err
	})
	return data, err
}

// Put writes a file with exactly that mode, and the folders above it. Readers never see half of it.
func (f *FS) Put(name string, data []byte, perm fs.FileMode) error {
	write := func(p place) error { return p.root.Replace(p.name, data, rootsMode(perm, false)) }
	if err := f.at("write", name, true, write); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := f.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	return f.at("write", name, true, write)
}

// Append adds to the end of a file, which it creates if need be.
func (f *FS) Append(name string, data []byte) error {
	file, err := f.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// Stat is os.Stat on the machine.
func (f *FS) Stat(name string) (fs.FileInfo, error) { return f.stat(name, true) }

// Lstat is os.Lstat on the machine.
func (f *FS) Lstat(name string) (fs.FileInfo, error) { return f.stat(name, false) }

func (f *FS) stat(name string, follow bool) (info fs.FileInfo, err error) {
	if dev, ok := f.Device(name); ok {
		name, follow = "/", true
		defer func() { info = deviceInfo{info, path.Base(dev.Node())} }()
	}
	err = f.at("stat", name, follow, func(p place) error {
		info, err = p.root.Lstat(p.name)
		return err
	})
	return info, err
}

type deviceInfo struct {
	fs.FileInfo
	name string
}

func (d deviceInfo) Name() string    { return d.name }
func (deviceInfo) Mode() fs.FileMode { return fs.ModeDevice | 0o660 }
func (deviceInfo) IsDir() bool       { return false }

// Exists reports whether there is a file, folder or device of that name.
func (f *FS) Exists(name string) bool {
	_, err := f.Stat(name)
	return err == nil
}

// IsDir reports whether there is a folder of that name.
func (f *FS) IsDir(name string) bool {
	info, err := f.Stat(name)
	return err == nil && info.IsDir()
}

// ReadDir is os.ReadDir on the machine.
func (f *FS) ReadDir(name string) (entries []fs.DirEntry, err error) {
	err = f.at("open", name, true, func(p place) error {
		entries, err = p.root.ReadDir(p.name)
		return err
	})
	return entries, err
}

// Mkdir is os.Mkdir on the machine.
func (f *FS) Mkdir(name string, perm fs.FileMode) error {
	return f.at("mkdir", name, false, func(p place) error { return p.root.Mkdir(p.name, rootsMode(perm, true)) })
}

// MkdirAll is os.MkdirAll on the machine.
func (f *FS) MkdirAll(name string, perm fs.FileMode) error {
	return f.at("mkdir", name, true, func(p place) error { return p.root.MkdirAll(p.name, rootsMode(perm, true)) })
}

// Chmod is os.Chmod on the machine.
func (f *FS) Chmod(name string, perm fs.FileMode) error {
	perm = rootsMode(perm, f.IsDir(name))
	return f.at("chmod", name, true, func(p place) error { return p.root.Chmod(p.name, perm) })
}

// rootsMode keeps the owner's access: the machine's root may do anything, the simulator's user may not.
func rootsMode(perm fs.FileMode, dir bool) fs.FileMode {
	if dir {
		return perm.Perm() | 0o700
	}
	return perm.Perm() | 0o600
}

// Remove is os.Remove on the machine.
func (f *FS) Remove(name string) error {
	return f.at("remove", name, false, func(p place) error {
		if p.isTop() {
			return syscall.EBUSY
		}
		return p.root.Remove(p.name)
	})
}

// RemoveAll is os.RemoveAll on the machine. Like rm, it empties a mounted disk and then fails on its mount point.
func (f *FS) RemoveAll(name string) error {
	info, err := f.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil && info.IsDir() {
		err = f.Empty(name)
	}
	if err != nil {
		return err
	}
	return f.Remove(name)
}

// Empty removes what a folder holds.
func (f *FS) Empty(dir string) error {
	entries, err := f.ReadDir(dir)
	for _, entry := range entries {
		err = errors.Join(err, f.RemoveAll(path.Join(dir, entry.Name())))
	}
	return err
}

func (p place) isTop() bool {
	_, err := p.root.Lstat(labelFile)
	return p.name == "." || (p.name == contentDir && err == nil)
}

// Rename is os.Rename on the machine. It fails with EXDEV from one disk to another.
func (f *FS) Rename(from, to string) error {
	return f.at("rename", from, false, func(source place) error {
		return f.alsoAt("rename", to, false, func(target place) error {
			switch {
			case source.isTop():
				return syscall.EBUSY
			case source.folder != target.folder:
				return syscall.EXDEV
			}
			if f.mayBeLink(source.name) {
				f.noteLink(target.name)
			}
			return source.root.Rename(source.name, target.name)
		})
	})
}

// Symlink is os.Symlink on the machine.
func (f *FS) Symlink(target, name string) error {
	return f.at("symlink", name, false, func(p place) error {
		f.noteLink(p.name)
		return p.root.Symlink(storedLink(target), p.name)
	})
}

// Readlink is os.Readlink on the machine.
func (f *FS) Readlink(name string) (target string, err error) {
	err = f.at("readlink", name, false, func(p place) error {
		target, err = p.readlink()
		return err
	})
	return target, err
}
