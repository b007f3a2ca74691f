// Package azuresim simulates the parts of Azure that Kubernetes clusters need:
// an HTTPS server that the unmodified Azure SDK talks to, whose virtual
// machines boot. It aims never to be kinder than Azure, and refuses what it
// does not model. It listens on and dials loopback addresses only, and
// the containers that it has started.
package azuresim

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/arm"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/compute"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/container"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/entra"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/fabric"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/identity"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/network"
)

// Config configures a simulator.
type Config struct {
	// Dir is a folder in which the simulator keeps its disks until Close. The default is the system's temporary folder.
	Dir string
	// Assets is the folder of the etcd and kube-apiserver programs that masters run.
	Assets string
	// Speed divides durations and Retry-After, and multiplies refill rates. The default is 1.
	Speed float64
	// Listen is a loopback address and port. The default is 127.0.0.1:0.
	Listen string
	// PageSize is the most items on a page of a list. The default is 2.
	PageSize int
	// ControllerManager makes masters run kube-controller-manager from Assets too.
	ControllerManager bool
	// Light gives workload clusters in-process stand-ins for etcd and kube-apiserver, so that a thousand fit.
	// It needs no Assets, and overrides ControllerManager.
	Light bool
	// Containers, if set, makes each machine a container with the real programs, from the folder "nodes" in Assets.
	Containers *Containers
}

// Containers configures machines that are containers.
type Containers struct {
	// Images are images of the local Docker Engine that every machine has, for pods to run.
	Images []string
	// Shared is a folder of this computer that every machine has at /shared, if it is set.
	Shared string
	// Errors, if set, is told why a machine does not run although it has power.
	Errors io.Writer
}

// Simulator is a running simulated Azure. It is safe for concurrent use.
type Simulator struct {
	cloud    *arm.Cloud
	tenant   *entra.Tenant
	roles    identity.Roles
	wiring   *network.Wiring
	machines *compute.Provider
	journal  journal

	operator, someoneElse entra.Principal
	subscription          string

	caCert []byte
	client *http.Client
	close  func() error
}

// Start starts a simulator with one tenant and one subscription.
func Start(config Config) (*Simulator, error) { return start(config, newHost) }

func newHost(config Config) (fabric.Host, error) {
	if c := config.Containers; c != nil {
		return container.NewHost(container.Config{
			Assets: filepath.Join(config.Assets, "nodes"), Dir: config.Dir, Images: c.Images, Shared: c.Shared, Errors: c.Errors,
		})
	}
	return guest.NewHost(guest.Config{
		Assets: config.Assets, Dir: config.Dir, Speed: config.Speed, ControllerManager: config.ControllerManager, Light: config.Light,
	}), nil
}

func start(config Config, newHost func(Config) (fabric.Host, error)) (*Simulator, error) {
	if !(config.Speed >= 0) || config.PageSize < 0 {
		return nil, errors.New("the simulator's speed and page size cannot be negative")
	}
	config.Speed, config.PageSize = cmp.Or(config.Speed, 1), cmp.Or(config.PageSize, 2)
	address, err := netip.ParseAddrPort(cmp.Or(config.Listen, "127.0.0.1:0"))
	if err != nil || !address.Addr().IsLoopback() {
		return nil, fmt.Errorf("the simulator listens on a loopback address and port, such as 127.0.0.1:8443, not on %q", config.Listen)
	}
	certificate, caCert, err := selfSigned(address.Addr())
	if err != nil {
		return nil, fmt.Errorf("making the simulator's certificate: %w", err)
	}
	if config.Dir, err = workDir(config.Dir); err != nil {
		return nil, fmt.Errorf("making the simulator's folder: %w", err)
	}
	host, err := newHost(config)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(config.Dir))
	}
	listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(address))
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting the simulator: %w", err), os.RemoveAll(config.Dir))
	}

	s := assemble(config, "https://"+listener.Addr().String(), host)
	s.caCert, s.client = caCert, trusting(caCert)
	server := &http.Server{
		Handler:           s.handler(),
		TLSConfig:         &tls.Config{Certificates: []tls.Certificate{certificate}},
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          log.New(io.Discard, "", 0),
	}
	go func() { _ = server.ServeTLS(listener, "", "") }() // It ends with Close.
	go s.cloud.KeepTidy()
	s.close = sync.OnceValue(func() error {
		s.client.CloseIdleConnections()
		err := server.Close()
		s.cloud.Close()
		if config.Light {
			// Without their folders, thousands of machines do not save what they hold in memory.
			_ = os.RemoveAll(config.Dir) // It is tried again once they are off.
		}
		s.machines.Close()
		s.wiring.Close()
		return errors.Join(err, os.RemoveAll(config.Dir))
	})
	return s, nil
}

// workDir makes a new folder, so that no disk of an earlier run is met again.
func workDir(parent string) (string, error) {
	parent, err := filepath.Abs(cmp.Or(parent, os.TempDir()))
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(parent, 0o750); err != nil {
		return "", err
	}
	return os.MkdirTemp(parent, "azure-")
}

func assemble(config Config, url string, host fabric.Host) *Simulator {
	s := &Simulator{tenant: entra.NewTenant(url), roles: identity.BuiltInRoles(), journal: journal{counts: map[Outcome]int{}}}
	s.cloud = arm.New(arm.Config{
		URL: url, TenantID: s.tenant.ID, Speed: config.Speed, PageSize: config.PageSize, Granted: s.roles.Granted,
		Finished: func(id string, began time.Time) { s.journal.ended(Span{ID: id, Began: began}) },
	})
	s.wiring = network.NewWiring(s.cloud, host)
	s.machines = compute.NewProvider(s.cloud, s.wiring, filepath.Join(config.Dir, "disks"), timedHost{host, &s.journal}, s.tenant.SignIn)
	s.register()
	s.operator, s.someoneElse = s.tenant.Add("operator"), s.tenant.Add("someone else")
	s.subscription = s.AddSubscription()
	return s
}

// Close stops the server and every machine, and removes their disks.
func (s *Simulator) Close() error { return s.close() }

// URL is the endpoint and audience of Resource Manager, and the authority host.
func (s *Simulator) URL() string { return s.cloud.URL }

// CACert returns the certificate, in PEM, by which to trust URL.
func (s *Simulator) CACert() []byte { return s.caCert }

// HTTPClient returns a client that trusts URL and uses no proxy.
func (s *Simulator) HTTPClient() *http.Client { return s.client }

// Resources returns the IDs of a subscription's resource groups and top-level resources.
func (s *Simulator) Resources(subscriptionID string) []string {
	s.cloud.Lock()
	defer s.cloud.Unlock()
	return s.cloud.Inventory(subscriptionID)
}

// SetCoreQuota sets how many cores a subscription may use in each region.
func (s *Simulator) SetCoreQuota(subscriptionID string, cores int) {
	s.machines.SetCoreQuota(subscriptionID, cores)
}

// FailAllocations makes the next n creations of a VM or a scale set instance in
// a subscription fail with AllocationFailed, when their operations end. As on
// Azure, the failed machine stays behind.
func (s *Simulator) FailAllocations(subscriptionID string, n int) {
	s.machines.FailAllocations(subscriptionID, n)
}

// Crash kills everything on a VM or a scale set instance, by its resource ID.
// Azure goes on showing it as running, and a restart boots it again.
func (s *Simulator) Crash(machineID string) { s.machines.Crash(machineID) }

// DropTraffic makes new connections from outside Azure to a public address or name, as
// host:port, hang without an answer, as a firewall on the way would. The result undoes it.
func (s *Simulator) DropTraffic(address string) (restore func()) { return s.wiring.Drop(address) }

// Console returns the serial log of a VM or a scale set instance, by its resource ID.
func (s *Simulator) Console(machineID string) string { return s.machines.Console(machineID) }

// Dial connects over TCP as a client outside Azure would: from the internet to
// a public address, or from a peered network to a private name or address.
// It refuses every address that the simulator did not hand out.
func (s *Simulator) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	if network != "tcp" && network != "tcp4" {
		return nil, net.UnknownNetworkError(network)
	}
	return s.wiring.Dial(ctx, "", address)
}
