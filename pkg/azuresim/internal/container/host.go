// Package container runs simulated machines as Docker containers with the real systemd, cloud-init,
// containerd, kubeadm and kubelet. docs/development/containers.md says how they are confined.
package container

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/container/router"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/fabric"
)

// Config configures a host.
type Config struct {
	// Assets is the folder that `make nodes` fills.
	Assets string
	// Dir is a folder for files that belong to no disk.
	Dir string
	// Images are the engine's images that every machine imports.
	Images []string
	// Shared is a folder that every machine has at /shared, if it is set.
	Shared string
	// Errors, if set, is told why a machine does not run although it has power.
	Errors io.Writer
}

//go:embed boot
var bootFiles embed.FS

type host struct {
	Config
	// image is Debian, in the engine.
	image  string
	router router.Router
	guests sync.Map // of *guest, by Loopback
}

// NewHost returns a host on which machines can be powered on, or says what it lacks.
func NewHost(config Config) (fabric.Host, error) {
	const remedy = "run `make nodes` once in a clone of azure-operator"
	image, err := os.ReadFile(filepath.Join(config.Assets, "image"))
	if err != nil {
		return nil, fmt.Errorf("the machines' images are missing (%w): %s", err, remedy)
	}
	h := &host{Config: config, image: strings.TrimSpace(string(image))}
	if err := docker("version"); err != nil {
		return nil, fmt.Errorf("machines in containers need Docker Engine on this Linux computer: %w", err)
	}
	if err := docker("image", "inspect", h.image); err != nil {
		return nil, fmt.Errorf("%w: %s", err, remedy)
	}
	if h.Shared != "" {
		if h.Shared, err = filepath.Abs(h.Shared); err == nil {
			_, err = os.ReadDir(h.Shared)
		}
		if err != nil {
			return nil, fmt.Errorf("the folder to share with the machines: %w", err)
		}
	}
	boot, _ := fs.Sub(bootFiles, "boot") // The name is valid.
	if err := os.CopyFS(h.bootFolder(), boot); err != nil {
		return nil, err
	}
	if len(h.Images) > 0 {
		if err := docker(append([]string{"save", "--output", filepath.Join(h.bootFolder(), "images.tar"), "--"}, h.Images...)...); err != nil {
			return nil, fmt.Errorf("reading the images for the machines, which must be in the local engine: %w", err)
		}
	}
	return h, nil
}

func (h *host) bootFolder() string { return filepath.Join(h.Dir, "boot") }

// kubernetesFolder returns what the image has besides Debian.
func (h *host) kubernetesFolder(image fabric.Image) (string, error) {
	if image.OS != fabric.Ubuntu || image.Kubernetes == "" {
		return "", errors.New("containers stand in only for Ubuntu images that hold Kubernetes")
	}
	folder := filepath.Join(h.Assets, image.Kubernetes)
	if _, err := os.Stat(folder); err != nil {
		versions, _ := fs.Glob(os.DirFS(h.Assets), "v*") // The pattern is valid.
		return "", fmt.Errorf("containers have Kubernetes %s, not %s", strings.Join(versions, " and "), image.Kubernetes)
	}
	return folder, nil
}

func (h *host) Dial(_ context.Context, server netip.AddrPort) (net.Conn, error) {
	g, ok := h.guests.Load(server.Addr())
	if !ok {
		return nil, errors.New("the machine is off")
	}
	return g.(*guest).dial(server.Port())
}
