package compute

import (
	"context"
	"encoding/base64"
	"fmt"
	"net"
	"net/netip"
	"os"
	"sync"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/arm"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/fabric"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/network"
)

// The power states of an instance view.
const (
	starting     = "starting"
	running      = "running"
	stopping     = "stopping"
	stopped      = "stopped"
	deallocating = "deallocating"
	deallocated  = "deallocated"
)

// powered is a resource that is a machine: a VM, or an instance of a Uniform scale set.
type powered interface {
	arm.Resource
	power() *machine
	// hardware says what the machine would boot with now.
	hardware(c *arm.Cloud) hardware
	// ports begin with the primary one.
	ports(c *arm.Cloud) []network.Port
	extensions(c *arm.Cloud) []extensionView
}

type hardware struct {
	*settings
	vmID, computerName string
	zone               string
	faultDomain        int
	osDisk             string         // a volume's UID
	dataDisks          map[int]string // likewise, by LUN
	identities         *identities
}

// machine is the power switch of a powered resource. It outlives the PUTs of that resource.
type machine struct {
	provider *Provider

	// These are guarded by the cloud's lock.
	size      size
	image     image
	state     string
	guest     fabric.Guest // of the latest boot
	commanded bool
	unplaced  bool // its latest allocation has failed

	// switching orders the calls to the host, which are made without the cloud's lock.
	switching sync.Mutex
	on        fabric.Guest
}

// boot powers the resource's machine on, unless it runs.
func boot(c *arm.Cloud, r powered) error {
	m, h, meta := r.power(), r.hardware(c), r.Meta()
	if m.state == running {
		return nil
	}
	if err := m.allocate(meta.ID, findReservation(c, h.Reservation.groupID(), m.size, h.zone).guarantees(c)); err != nil {
		return err
	}
	p, ports := m.provider, r.ports(c)
	customData, _ := base64.StdEncoding.DecodeString(h.OS.CustomData) // It was checked when admitted.
	spec := fabric.Machine{
		ID: meta.ID, UUID: h.vmID, ComputerName: h.computerName, Location: meta.Location, Zone: h.zone, FaultDomain: h.faultDomain,
		Size: m.size.name, Cores: m.size.cores, MemoryMiB: m.size.memoryGiB << 10, Image: m.image.Image, CustomData: customData,
		OSDisk: p.folder(h.osDisk), DataDisks: map[int]string{}, NVMe: m.size.nvmeOnly, TemporaryDisk: m.size.hasResourceDisk(h.Storage.OSDisk),
		Address: ports[0].Address, Cloud: surroundings{p, meta.ID, ports[0]},
	}
	spec.Loopback, spec.IPv6 = p.wiring.Plug(ports)
	folders := []string{spec.OSDisk}
	for lun, uid := range h.dataDisks {
		spec.DataDisks[lun], folders = p.folder(uid), append(folders, p.folder(uid))
	}
	for _, folder := range folders {
		if err := os.MkdirAll(folder, 0o750); err != nil {
			return err
		}
	}
	p.machines[m] = true
	var guest fabric.Guest
	c.Unlocked(func() {
		m.switching.Lock()
		defer m.switching.Unlock()
		m.on = p.host.PowerOn(spec)
		guest = m.on
	})
	m.guest, m.state = guest, running
	return nil
}

// stop powers the machine off, and leaves it in the given state.
func (m *machine) stop(c *arm.Cloud, state string) {
	if m.state = stopping; state == deallocated {
		m.state = deallocating
	}
	c.Unlocked(m.halt)
	m.state = state
	delete(m.provider.machines, m)
}

func (m *machine) halt() {
	m.switching.Lock()
	defer m.switching.Unlock()
	if m.on != nil {
		m.on.PowerOff()
		m.on = nil
	}
}

// hold keeps the machine from its disks while do runs. It is called without the cloud's lock.
func (m *machine) hold(do func()) {
	m.switching.Lock()
	defer m.switching.Unlock()
	if m.on == nil {
		do()
		return
	}
	m.on.Hold(do)
}

// surroundings implements fabric.Cloud.
type surroundings struct {
	provider  *Provider
	machineID string
	port      network.Port
}

func (s surroundings) Dial(ctx context.Context, address string) (net.Conn, error) {
	return s.provider.wiring.Dial(ctx, s.port.ID, address)
}

func (s surroundings) Route(ctx context.Context, protocol string, to netip.AddrPort) (fabric.Route, error) {
	return s.provider.wiring.Route(ctx, s.port.ID, protocol, to)
}

func (s surroundings) Resolve(name string) (netip.Addr, error) {
	return s.provider.wiring.Resolve(s.port.ID, name)
}

func (s surroundings) Loopback(private netip.Addr) netip.Addr {
	return s.provider.wiring.Loopback(s.port.Subnet, private)
}

func (s surroundings) Internet() error { return s.provider.wiring.Internet(s.port.ID) }

func (s surroundings) Authorize(identity, action, resourceID string) error {
	c := s.provider.cloud
	c.Lock()
	defer c.Unlock()
	r := arm.Find[powered](c, s.machineID)
	if r == nil {
		return arm.NotFound(s.machineID)
	}
	principalID, err := r.hardware(c).identities.principal(c, identity)
	if err != nil {
		return err
	}
	return authorize(c, principalID, action, resourceID)
}

func (s surroundings) AuthorizeClient(clientID, secret, action, resourceID string) error {
	principalID, err := s.provider.signIn(clientID, secret)
	if err != nil {
		return err
	}
	c := s.provider.cloud
	c.Lock()
	defer c.Unlock()
	return authorize(c, principalID, action, resourceID)
}

func authorize(c *arm.Cloud, principalID, action, resourceID string) error {
	switch {
	case !c.Allowed(principalID, action, resourceID):
		return fmt.Errorf("AuthorizationFailed: the identity may not perform %s on %s", action, resourceID)
	case c.State(resourceID) == "":
		return arm.NotFound(resourceID)
	}
	return nil
}
