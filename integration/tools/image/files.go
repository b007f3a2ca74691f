package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"encoding/pem"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// files are the content of a layer, by path.
type files map[string]file

type file struct {
	kind    byte
	mode    int64
	content []byte
}

func (f files) add(name string, mode int64, content []byte) {
	name = strings.TrimPrefix(name, "/")
	f[name] = file{tar.TypeReg, mode, content}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		f[dir] = file{kind: tar.TypeDir, mode: 0o755}
	}
}

func (f files) addProgram(source, name string) error {
	content, err := os.ReadFile(source)
	f.add(name, 0o755, content)
	return err
}

// addRoots does not read this computer's roots, which may include an employer's or a proxy's.
func (f files) addRoots() {
	var roots []byte
	for root := range bundle.Roots() {
		// PEM cannot say that a root is trusted only for older certificates.
		if root.Constraint == nil {
			roots = append(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	f.add("/etc/ssl/certs/ca-certificates.crt", 0o644, roots)
}

func (f files) addZones(archive string) error {
	zones, err := zip.OpenReader(archive)
	if err != nil {
		return err
	}
	defer zones.Close()
	for _, zone := range zones.File {
		content, err := fs.ReadFile(zones, zone.Name)
		if err != nil {
			return err
		}
		f.add(path.Join("/usr/share/zoneinfo", zone.Name), 0o644, content)
	}
	return nil
}

// tar gives the same bytes for the same files: it keeps no time and no owner.
func (f files) tar() ([]byte, error) {
	var layer bytes.Buffer
	w := tar.NewWriter(&layer)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		entry := f[name]
		if err := w.WriteHeader(&tar.Header{Name: name, Typeflag: entry.kind, Mode: entry.mode, Size: int64(len(entry.content))}); err != nil {
			return nil, err
		}
		if _, err := w.Write(entry.content); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return layer.Bytes(), err
}
