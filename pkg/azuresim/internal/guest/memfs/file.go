package memfs

import (
	"io"
	"io/fs"
	"os"
	"slices"
	"syscall"
	"time"
	"unique"
)

// buffer is the content of a file that is open, and who has it open.
type buffer struct {
	data  []byte
	files []*file
}

// file is an open file.
type file struct {
	fs     *FS
	node   *node
	flag   int
	offset int
	closed bool
	// saved takes over once the tree has been saved.
	saved *os.File
}

// OpenFile opens a file with the flags of [os.OpenFile].
func (f *FS) OpenFile(name string, flag int, perm fs.FileMode) (io.ReadWriteCloser, error) {
	opened := &file{fs: f, flag: flag}
	err := f.at(name, func(e entry) error {
		switch {
		case e.node == nil && flag&os.O_CREATE == 0:
			return syscall.ENOENT
		case e.node == nil:
			e.node = newNode(perm&^umask, "")
			e.folder.link(e.name, e.node)
		case flag&os.O_CREATE != 0 && flag&os.O_EXCL != 0:
			return syscall.EEXIST
		case e.node.mode.IsDir() && flag&(os.O_WRONLY|os.O_RDWR|os.O_CREATE) != 0:
			return syscall.EISDIR
		}
		opened.attach(e.node)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return opened, nil
}

func (f *file) attach(n *node) {
	if f.node = n; n.open == nil {
		n.open = &buffer{data: n.bytes()}
	}
	n.open.files = append(n.open.files, f)
	if f.flag&os.O_TRUNC != 0 {
		n.open.data, n.modified = nil, time.Now().UnixNano()
	}
}

func (f *file) Read(p []byte) (int, error) {
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	switch {
	case f.saved != nil:
		return f.saved.Read(p)
	case f.closed:
		return 0, fs.ErrClosed
	case f.flag&os.O_WRONLY != 0:
		return 0, syscall.EBADF
	case f.node.mode.IsDir():
		return 0, syscall.EISDIR
	case f.offset >= len(f.node.open.data):
		return 0, io.EOF
	}
	n := copy(p, f.node.open.data[f.offset:])
	f.offset += n
	return n, nil
}

func (f *file) Write(p []byte) (int, error) {
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	switch {
	case f.saved != nil:
		return f.saved.Write(p)
	case f.closed:
		return 0, fs.ErrClosed
	case f.flag&(os.O_WRONLY|os.O_RDWR) == 0:
		return 0, syscall.EBADF
	}
	b := f.node.open
	if f.flag&os.O_APPEND != 0 {
		f.offset = len(b.data)
	}
	b.data = append(b.data, make([]byte, max(0, f.offset+len(p)-len(b.data)))...)
	f.offset += copy(b.data[f.offset:], p)
	f.node.modified = time.Now().UnixNano()
	return len(p), nil
}

func (f *file) Close() error {
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	switch {
	case f.saved != nil:
		return f.saved.Close()
	case f.closed:
		return fs.ErrClosed
	}
	f.closed = true
	b := f.node.open
	if b.files = slices.DeleteFunc(b.files, func(other *file) bool { return other == f }); len(b.files) == 0 {
		f.node.content, f.node.open = unique.Make(string(b.data)), nil
	}
	return nil
}
