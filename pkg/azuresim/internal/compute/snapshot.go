package compute

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/arm"
)

// Snapshot is a copy of a disk.
type Snapshot struct {
	arm.Envelope
	SKU        diskSKU `json:"sku"`
	Properties struct {
		volume
		Incremental bool `json:"incremental"`
	} `json:"properties"`

	provider *Provider
}

// Snapshots returns the type.
func Snapshots(p *Provider) *arm.Type {
	t := Disks(p)
	t.Name, t.New = "Microsoft.Compute/snapshots", func() arm.Resource { return &Snapshot{provider: p} }
	return t
}

// Admit implements arm.Admitter.
func (s *Snapshot) Admit(c *arm.Cloud) error {
	p := &s.Properties
	if err := s.SKU.admit("Standard_LRS", "Standard_ZRS", "Premium_LRS"); err != nil {
		return err
	}
	if p.Incremental && s.SKU.Tier == "Premium" {
		return invalidParameter("sku.name", "An incremental snapshot is kept on standard storage.")
	}
	if old := arm.Find[*Snapshot](c, s.ID); old != nil {
		return cmp.Or(unchanged("incremental", old.Properties.Incremental, p.Incremental), p.admit(c, &s.Envelope, &old.Properties.volume))
	}
	return p.admit(c, &s.Envelope, nil, "Copy")
}

// Provision implements arm.Provisioner.
func (s *Snapshot) Provision(*arm.Cloud) error { return s.provider.fill(&s.Properties.volume) }

// Destroy implements arm.Destroyer.
func (s *Snapshot) Destroy(*arm.Cloud) { s.provider.erase(s.UID) }

// View implements arm.Viewer.
func (s *Snapshot) View(*arm.Cloud, url.Values) { s.Properties.State.Value = "Unattached" }

// fill gives a new volume its folder: empty, or a copy of its source's.
func (p *Provider) fill(v *volume) error {
	if v.filled {
		return nil
	}
	folder, source := p.folder(v.UniqueID), v.CreationData
	err := os.MkdirAll(folder, 0o750)
	if err == nil && source.SourceUID != "" {
		hold := func(do func()) { do() }
		if disk := arm.Find[*Disk](p.cloud, source.SourceID); disk != nil && disk.owner(p.cloud) != nil {
			hold = disk.owner(p.cloud).machine.hold
		}
		p.cloud.Unlocked(func() { hold(func() { err = copyTree(p.folder(source.SourceUID), folder) }) })
		if r := arm.Find[arm.Resource](p.cloud, source.SourceID); r == nil || r.Meta().UID != source.SourceUID {
			err = arm.NotFound(source.SourceID)
		}
	}
	v.filled = err == nil
	return err
}

// copyTree keeps modes, and allows for a source that is deleted meanwhile. os.CopyFS does neither.
func copyTree(from, to string) error {
	return filepath.Walk(from, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			err = copyEntry(path, to+path[len(from):], info.Mode())
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}

func copyEntry(from, to string, mode fs.FileMode) error {
	switch {
	case mode.IsDir():
		return os.MkdirAll(to, mode.Perm())
	case mode&fs.ModeSymlink != 0:
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return os.Symlink(target, to)
	case !mode.IsRegular():
		return nil
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	destination, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode.Perm())
	if err != nil {
		return err
	}
	return errors.Join(copySparse(destination, source), destination.Close())
}

// copySparse keeps the holes, which are most of a block device's file.
func copySparse(to, from *os.File) error {
	for end := int64(0); ; {
		start, err := from.Seek(end, unix.SEEK_DATA)
		if errors.Is(err, unix.ENXIO) {
			size, err := from.Seek(0, io.SeekEnd)
			return errors.Join(err, to.Truncate(size))
		}
		if err == nil {
			end, err = from.Seek(start, unix.SEEK_HOLE)
		}
		if err == nil {
			_, err = io.Copy(io.NewOffsetWriter(to, start), io.NewSectionReader(from, start, end-start))
		}
		if err != nil {
			return err
		}
	}
}
