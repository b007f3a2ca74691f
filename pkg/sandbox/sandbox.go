// Package sandbox runs a management cluster and a simulated Azure on loopback: a real etcd, a real
// kube-apiserver with the operator's CRDs, and an [azuresim.Simulator].
package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"k8s.io/client-go/rest"

	"github.com/azure-operator/azure-operator/docs"
	"github.com/azure-operator/azure-operator/pkg/azuresim"
)

// Config configures a sandbox.
type Config struct {
	// Dir holds the sandbox's files, and is created if need be. What an earlier sandbox left there
	// is removed; nothing else is.
	Dir string
	// Assets is the folder of etcd, kube-apiserver and kube-controller-manager. Empty means
	// $KUBEBUILDER_ASSETS, or else where `make tools` keeps them in the user's cache folder.
	Assets string
	// Speed is how many times faster than Azure the simulator works.
	Speed float64
	// ControllerManager gives the management cluster its garbage collector and namespace controller.
	ControllerManager bool
	// WorkloadControllerManager runs kube-controller-manager on the simulated masters.
	WorkloadControllerManager bool
	// Light gives workload clusters in-process stand-ins for etcd and kube-apiserver.
	Light bool
	// Containers, if set, makes the simulated machines containers with the real programs.
	Containers *azuresim.Containers
	// PageSize is how many items a page of the simulator's lists holds. Zero means its default.
	PageSize int
	// Large sizes etcd and the API server for thousands of clusters.
	Large bool
	// APIServerMemory, if set, is the bytes within which the API server tries to stay.
	APIServerMemory int64
	// Bare leaves the CRDs out, for a chart to install. Services then get cluster IPs on
	// loopback, so that on Linux a test can listen where the API server calls a Service. With
	// ControllerManager, Deployments get their Pods and disruption budgets are computed.
	Bare bool
}

// Sandbox is a running sandbox. Its programs end with the process that started it, however that ends.
type Sandbox struct {
	folder   *folder
	cluster  *cluster
	azure    *azuresim.Simulator
	webhooks *http.Server

	closing  sync.Once
	closeErr error
}

// Start returns an empty sandbox that is ready for use. ctx bounds only the start.
func Start(ctx context.Context, config Config) (_ *Sandbox, err error) {
	if config.Assets, err = findAssets(config); err != nil {
		return nil, err
	}
	folder, err := openFolder(config.Dir)
	if err != nil {
		return nil, err
	}
	s := &Sandbox{folder: folder}
	defer func() {
		if err != nil {
			err = errors.Join(err, s.Close())
		}
	}()

	azureDir, err := folder.mkdir("azure")
	if err != nil {
		return nil, err
	}
	s.azure, err = azuresim.Start(azuresim.Config{
		Dir: azureDir, Assets: config.Assets, Speed: config.Speed, ControllerManager: config.WorkloadControllerManager,
		Light: config.Light, PageSize: config.PageSize, Containers: config.Containers,
	})
	if err != nil {
		return nil, fmt.Errorf("starting simulated Azure: %w", err)
	}
	var mastersRole azuresim.Role
	if err := json.Unmarshal(docs.MastersRole, &mastersRole); err != nil {
		return nil, fmt.Errorf("reading the masters' role: %w", err)
	}
	s.azure.DefineRole(mastersRole)
	s.cluster, err = startCluster(ctx, folder, config)
	if err != nil {
		return nil, fmt.Errorf("starting the management cluster: %w", err)
	}
	return s, nil
}

// REST returns an administrator's configuration for the management cluster. The caller may change it.
func (s *Sandbox) REST() *rest.Config { return rest.CopyConfig(s.cluster.rest) }

// Kubeconfig returns the path of an administrator's kubeconfig for the management cluster.
func (s *Sandbox) Kubeconfig() string { return s.cluster.kubeconfig }

// Azure returns the simulator.
func (s *Sandbox) Azure() *azuresim.Simulator { return s.azure }

// Reserve returns the absolute path at which the caller may make a file called name in the
// sandbox's folder. The next sandbox there removes it. Reserve fails if the name is taken.
func (s *Sandbox) Reserve(name string) (string, error) { return s.folder.reserve(name) }

// Wait returns nil when ctx ends, or an error as soon as a program of the management cluster ends.
func (s *Sandbox) Wait(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return nil
	case <-s.cluster.programs.broken.Done():
		return context.Cause(s.cluster.programs.broken)
	}
}

// Close ends every program of the sandbox and frees its folder. The logs stay.
func (s *Sandbox) Close() error {
	s.closing.Do(func() {
		if s.azure != nil {
			s.closeErr = s.azure.Close()
		}
		if s.cluster != nil {
			s.closeErr = errors.Join(s.closeErr, s.cluster.stop())
		}
		if s.webhooks != nil {
			s.closeErr = errors.Join(s.closeErr, s.webhooks.Close())
		}
		s.closeErr = errors.Join(s.closeErr, s.folder.close())
	})
	return s.closeErr
}
