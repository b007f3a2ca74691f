package memfs

import (
	"cmp"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Save writes the tree into an empty folder. Files that are open go on there, and the tree is of no more use.
func (f *FS) Save(dir string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.root.saveChildren(dir)
}

func (n *node) saveChildren(dir string) error {
	for _, child := range n.children {
		if err := child.save(filepath.Join(dir, child.name)); err != nil {
			return err
		}
	}
	return nil
}

func (n *node) save(path string) (err error) {
	switch n.mode.Type() {
	case fs.ModeSymlink:
		return os.Symlink(n.content.Value(), path)
	case fs.ModeDir:
		if err = os.Mkdir(path, 0o700); err == nil {
			err = n.saveChildren(path)
		}
	default:
		if err = os.WriteFile(path, n.bytes(), 0o600); err == nil && n.open != nil {
			err = n.open.reopen(path)
		}
	}
	return cmp.Or(err, os.Chmod(path, n.mode.Perm()), os.Chtimes(path, time.Time{}, time.Unix(0, n.modified)))
}

func (b *buffer) reopen(path string) (err error) {
	for _, f := range b.files {
		if f.saved, err = os.OpenFile(path, f.flag&(os.O_WRONLY|os.O_RDWR|os.O_APPEND), 0); err != nil {
			return err
		}
		if _, err := f.saved.Seek(int64(f.offset), io.SeekStart); err != nil {
			return err
		}
	}
	return nil
}
