// Package fabric is the seam between simulated Azure, which decides what
// machines exist and how they are connected, and the software running on them.
package fabric

import (
	"context"
	"net"
	"net/netip"
	"time"
)

// Host runs the software of machines.
type Host interface {
	// PowerOn starts a machine and returns at once: the boot goes on in the
	// background, and its failure is not Azure's.
	PowerOn(Machine) Guest
	// Dial connects to a port of the machine that has this Loopback.
	Dial(ctx context.Context, server netip.AddrPort) (net.Conn, error)
}

// LoopbackDialer is the Dial of a Host whose machines' servers listen on this computer.
type LoopbackDialer struct{}

// Dial implements Host.
func (LoopbackDialer) Dial(ctx context.Context, server netip.AddrPort) (net.Conn, error) {
	return (&net.Dialer{Timeout: 5 * time.Second}).DialContext(ctx, "tcp4", server.String())
}

// Guest is a machine that is powered on.
type Guest interface {
	// Run executes a shell script as root, as the VM agent does for a run command.
	Run(ctx context.Context, script string) (stdout, stderr string)
	// AgentUp reports whether the VM agent runs. It does not block.
	AgentUp() bool
	// Console returns the serial log so far.
	Console() string
	// PowerOff ends everything that runs on the machine, and returns once
	// nothing touches its disks any more.
	PowerOff()
	// Crash is PowerOff without an orderly end for any program.
	Crash()
	// Hold keeps everything on the machine from its disks while do runs.
	Hold(do func())
}

// Machine is what Azure gives a virtual machine when it is powered on.
type Machine struct {
	// ID is the resource ID of the VM or of the Uniform scale set instance.
	ID string
	// UUID is Azure's vmId, which the firmware shows. A re-created VM has another.
	UUID         string
	ComputerName string
	Location     string
	Zone         string // empty for a regional machine
	FaultDomain  int
	Size         string
	Cores        int
	MemoryMiB    int
	Image        Image
	CustomData   []byte // decoded

	// OSDisk and DataDisks (by LUN) are folders that live and die with their
	// disks. A new disk is an empty folder; a snapshot is a copy of one.
	OSDisk    string
	DataDisks map[int]string
	// NVMe says that those disks are on an NVMe controller, and not on SCSI.
	NVMe bool
	// TemporaryDisk says that the size has a local disk.
	TemporaryDisk bool

	// Address is the private address of the machine's NIC. Nothing ever dials it.
	Address netip.Addr
	// IPv6 is its IPv6 address, if it has one.
	IPv6 netip.Addr
	// Loopback stands in for Address on this computer: the machine's servers
	// listen there, on their real ports.
	Loopback netip.Addr

	Cloud Cloud
	// Booted, if set, is called once the custom data has been carried out.
	Booted func()
}

// Image is what a machine's OS disk was made from.
type Image struct {
	OS OS
	// Kubernetes is the version of the kubeadm and kubelet that the image
	// holds, such as v1.34.3, or empty if it holds none.
	Kubernetes string
	Arm64      bool
}

// OS is an operating system, which decides how custom data is read.
type OS string

// The operating systems that images hold.
const (
	Ubuntu  OS = "Ubuntu"  // reads cloud-init
	Flatcar OS = "Flatcar" // reads Ignition
)

// Cloud is Azure as one machine sees it, at the time of each call.
type Cloud interface {
	// Dial connects to host:port as Azure would: through its DNS, peerings,
	// load balancers, security rules and outbound paths. The connection is cut
	// when its backend goes away. It only ever dials loopback addresses.
	Dial(ctx context.Context, address string) (net.Conn, error)
	// Route decides, as Dial does, where the packets of a new flow go. The protocol is Tcp, Udp or Icmp.
	Route(ctx context.Context, protocol string, to netip.AddrPort) (Route, error)
	// Resolve looks a name up in the private DNS zones of the machine's virtual network.
	Resolve(name string) (netip.Addr, error)
	// Loopback gives the stand-in of a private address of this machine's
	// virtual network. It is the same for as long as the simulator runs,
	// whether or not a machine has that address.
	Loopback(private netip.Addr) netip.Addr
	// Internet returns why the machine cannot reach the internet, or nil.
	Internet() error
	// Authorize returns why the managed identity (a client ID or a resource
	// ID; empty for the machine's only one) is not on this machine or may not
	// perform the action on the resource, or why that resource does not exist.
	Authorize(identity, action, resourceID string) error
	// AuthorizeClient is Authorize for a service principal and its client secret.
	AuthorizeClient(clientID, secret, action, resourceID string) error
}

// Route is where the packets of a flow arrive, and with which addresses.
type Route struct {
	// Machine is the Loopback of the machine that receives them.
	Machine netip.Addr
	From    netip.Addr
	To      netip.AddrPort
}
