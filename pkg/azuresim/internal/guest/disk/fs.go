// Package disk is a machine's file system: its OS disk, and the data disks
// that are mounted on it. No path leads out of their folders.
package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/memfs"
)

const maxLinks = 40

// FS is the tree of files that a machine sees. Its paths are the machine's.
type FS struct {
	system     *folder
	drives     []*drive
	controller Controller
	// written is called after each operation that may change a file.
	written func()

	// linkNames holds the last part of the name of every link that there has been.
	linkNames sync.Map

	// busy is shared by operations, and taken whole by Hold.
	busy sync.RWMutex

	mu          sync.RWMutex
	mounts      map[string]*drive   // by mount point
	deviceLinks map[string][]string // by the kernel's name
	readOnly    string
}

// Open opens the folders of a machine's disks. No data disk is mounted yet.
func Open(osDisk string, dataDisks map[int]string, controller Controller, written func()) (*FS, error) {
	f := &FS{written: written, controller: controller, mounts: map[string]*drive{}, deviceLinks: map[string][]string{}}
	system, empty, err := f.openFolder(osDisk)
	if err != nil {
		return nil, fmt.Errorf("opening the OS disk: %w", err)
	}
	if f.system = system; empty {
		system.memory.Store(memfs.New())
	}
	for i, lun := range slices.Sorted(maps.Keys(dataDisks)) {
		folder, _, err := f.openFolder(dataDisks[lun])
		if err != nil {
			return nil, fmt.Errorf("opening the disk at LUN %d: %w", lun, err)
		}
		f.drives = append(f.drives, &drive{folder: folder, lun: lun, node: controller.node(i)})
	}
	return f, nil
}

// Close leaves every file in its disk's folder, and lets go of the folders. Every later operation fails.
func (f *FS) Close() error {
	return f.Hold(func() {
		f.system.closed.Store(true)
		for _, d := range f.drives {
			d.closed.Store(true)
		}
	})
}

// locate finds the disk of a clean, absolute path that holds no links.
func (f *FS) locate(name string) place {
	f.mu.RLock()
	defer f.mu.RUnlock()
	for dir := name; dir != "/"; dir = path.Dir(dir) {
		if d, ok := f.mounts[dir]; ok {
			return place{folder: d.folder, name: path.Join(contentDir, name[len(dir):])}
		}
	}
	return place{folder: f.system, name: path.Join(".", name)}
}

// Links are stored with their slashes escaped, so that they lead nowhere for
// the real programs, which are not confined by os.Root.
func storedLink(target string) string { return "link:" + url.PathEscape(target) }

func (p place) readlink() (string, error) {
	stored, err := p.storedTarget()
	if err != nil {
		return "", err
	}
	return url.PathUnescape(strings.TrimPrefix(stored, "link:"))
}

// mayBeLink spares nearly all files a system call.
func (f *FS) mayBeLink(name string) bool {
	_, known := f.linkNames.Load(path.Base(name))
	return known
}

func (f *FS) noteLink(name string) { f.linkNames.Store(path.Base(name), true) }

func (f *FS) link(name string) (target string, ok bool) {
	if !f.mayBeLink(name) {
		return "", false
	}
	target, err := f.locate(name).readlink()
	return target, err == nil
}

// resolve follows links as the machine's kernel would, the last one only if asked.
func (f *FS) resolve(name string, followLast bool) (string, error) {
	resolved, rest := "/", strings.Split(name, "/")
	for links := 0; len(rest) > 0; {
		next := path.Join(resolved, rest[0])
		rest = rest[1:]
		target, isLink := f.link(next)
		if !isLink || (len(rest) == 0 && !followLast) {
			resolved = next
			continue
		}
		if links++; links > maxLinks {
			return "", syscall.ELOOP
		}
		if path.IsAbs(target) {
			resolved = "/"
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return resolved, nil
}

// at runs op on the place of a file. Its errors name the machine's path, never this computer's.
func (f *FS) at(verb, name string, followLast bool, op func(place) error) error {
	f.busy.RLock()
	defer f.busy.RUnlock()
	return f.alsoAt(verb, name, followLast, op)
}

// Hold lets no operation begin while do runs, and every file is then in its disk's folder.
func (f *FS) Hold(do func()) error {
	f.busy.Lock()
	defer f.busy.Unlock()
	defer do()
	return f.system.save()
}

// alsoAt is at, within another.
func (f *FS) alsoAt(verb, name string, followLast bool, op func(place) error) error {
	resolved, err := f.resolve(name, followLast)
	if err == nil {
		err = f.checkWritable(verb, resolved)
	}
	if err == nil {
		err = f.locate(resolved).use(verb, op)
	}
	if !reads(verb) {
		f.written()
	}
	if err == nil {
		return nil
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return &fs.PathError{Op: verb, Path: name, Err: err}
}

func reads(verb string) bool { return verb == "open" || verb == "stat" || verb == "readlink" }

// SetReadOnly names the one folder in which nothing may change, or none.
func (f *FS) SetReadOnly(dir string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.readOnly = dir
}

func (f *FS) checkWritable(verb, name string) error {
	f.mu.RLock()
	sealed := f.readOnly != "" && strings.HasPrefix(name+"/", f.readOnly+"/")
	f.mu.RUnlock()
	if !sealed || reads(verb) {
		return nil
	}
	if verb == "mkdir" {
		if _, err := f.locate(name).lstat(); err == nil {
			return nil // There is nothing to make.
		}
	}
	return syscall.EROFS
}

// RealPath returns the path without links, as realpath does.
func (f *FS) RealPath(name string) (string, error) {
	if dev, ok := f.Device(name); ok {
		return dev.Node(), nil
	}
	return f.resolve(name, true)
}

// HostPath returns where on this computer a file of the machine is kept.
func (f *FS) HostPath(name string) (string, error) {
	resolved, err := f.resolve(name, true)
	if err != nil {
		return "", &fs.PathError{Op: "open", Path: name, Err: err}
	}
	p := f.locate(resolved)
	if p.folder.memory.Load() != nil {
		if err := f.Hold(func() {}); err != nil {
			return "", &fs.PathError{Op: "open", Path: name, Err: errors.Unwrap(err)}
		}
	}
	return filepath.Abs(p.host())
}
