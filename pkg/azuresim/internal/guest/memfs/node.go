package memfs

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"
	"unique"
)

// node is a file, a folder or a link. There are a hundred for each machine, so it is small.
type node struct {
	name     string
	mode     fs.FileMode
	modified int64
	// content is a file's bytes or a link's target. Equal ones are stored once, for all machines.
	content unique.Handle[string]
	// open holds the content instead while the file is open.
	open *buffer
	// children are sorted by name.
	children []*node
}

func newNode(mode fs.FileMode, content string) *node {
	return &node{mode: mode, modified: time.Now().UnixNano(), content: unique.Make(content)}
}

func (n *node) bytes() []byte {
	if n.open != nil {
		return slices.Clone(n.open.data)
	}
	return []byte(n.content.Value())
}

func (n *node) search(name string) (int, bool) {
	return slices.BinarySearchFunc(n.children, name, func(child *node, name string) int { return strings.Compare(child.name, name) })
}

// child returns nil if there is none.
func (n *node) child(name string) *node {
	if i, found := n.search(name); found {
		return n.children[i]
	}
	return nil
}

// link gives a node a name in this folder, in place of any that has it.
func (n *node) link(name string, child *node) {
	n.unlink(name)
	i, _ := n.search(name)
	child.name = strings.Clone(name) // It would keep the whole path alive.
	n.children = slices.Insert(n.children, i, child)
}

func (n *node) unlink(name string) {
	if i, found := n.search(name); found {
		n.children = slices.Delete(n.children, i, i+1)
	}
	n.modified = time.Now().UnixNano()
}

func (n *node) info() fs.FileInfo {
	const folderSize = 4096
	size := len(n.content.Value())
	if n.open != nil {
		size = len(n.open.data)
	} else if n.mode.IsDir() {
		size = folderSize
	}
	return info{n.name, n.mode, int64(size), n.modified}
}

// info implements fs.FileInfo.
type info struct {
	name           string
	mode           fs.FileMode
	size, modified int64
}

func (i info) Name() string       { return i.name }
func (i info) Size() int64        { return i.size }
func (i info) Mode() fs.FileMode  { return i.mode }
func (i info) ModTime() time.Time { return time.Unix(0, i.modified) }
func (i info) IsDir() bool        { return i.mode.IsDir() }

// Sys names the owner, for the shell's tests -O and -G.
func (info) Sys() any { return &syscall.Stat_t{Uid: uint32(os.Getuid()), Gid: uint32(os.Getgid())} }
