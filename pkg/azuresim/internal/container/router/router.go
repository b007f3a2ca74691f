// Package router carries packets between machines as Azure's network does: it asks the simulated
// Azure about each new flow, and delivers to machines only. No packet reaches this computer.
package router

import (
	"context"
	"errors"
	"io"
	"maps"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/console"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/fabric"
)

const (
	// idleTimeout is that of Azure's security groups and load balancers.
	idleTimeout = 4 * time.Minute
	// maxPending bounds the new flows of a machine that wait for a health probe.
	maxPending = 256
)

// Router joins the machines of a simulator. The zero value has none.
type Router struct {
	mu   sync.Mutex
	nics map[netip.Addr]*nic // by their machines' Loopback
}

type nic struct {
	fabric.Machine
	device  io.ReadWriter
	console *console.Log
	// flows are those that the machine may send. They are guarded by the router's lock.
	flows map[flow]*delivery
}

// delivery is to whom the packets of a flow go, and as which flow.
type delivery struct {
	to       *nic
	as       flow
	lastUsed time.Time
}

// Serve connects a machine until its device fails to read. Each read and write is one packet.
// The console is told of flows that are dropped.
func (r *Router) Serve(ctx context.Context, m fabric.Machine, device io.ReadWriter, console *console.Log) {
	n := &nic{Machine: m, device: device, console: console, flows: map[flow]*delivery{}}
	r.add(n)
	defer r.remove(n)
	pending, buffer, swept := make(chan struct{}, maxPending), make(packet, 1<<16), time.Now()
	for {
		size, err := device.Read(buffer)
		if err != nil {
			return
		}
		if time.Since(swept) > idleTimeout {
			swept = time.Now()
			r.forgetIdle(n)
		}
		p := buffer[:size]
		f, ok := p.flow()
		// Azure drops what does not come from the NIC's own address, such as a pod's packets.
		if !ok || f.from.Addr() != m.Address || !p.opens() && r.forward(n, f, p) {
			continue
		}
		select {
		case pending <- struct{}{}:
			go func(p packet) { r.open(ctx, n, f, p); <-pending }(slices.Clone(p))
		default:
		}
	}
}

func (r *Router) add(n *nic) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.nics == nil {
		r.nics = map[netip.Addr]*nic{}
	}
	r.nics[n.Loopback] = n
}

func (r *Router) remove(n *nic) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.nics[n.Loopback] == n {
		delete(r.nics, n.Loopback)
	}
}

func (r *Router) forgetIdle(n *nic) {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(n.flows, func(_ flow, d *delivery) bool { return time.Since(d.lastUsed) > idleTimeout })
}

// forward delivers a packet, if its flow is known and its receiver still runs.
func (r *Router) forward(from *nic, f flow, p packet) bool {
	r.mu.Lock()
	d := from.flows[f]
	known := d != nil && r.nics[d.to.Loopback] == d.to
	if known {
		d.lastUsed = time.Now()
	}
	r.mu.Unlock()
	if known {
		if d.as != f {
			p.rewrite(d.as)
		}
		_, _ = d.to.device.Write(p) // A network may lose a packet.
	}
	return known
}

// open handles the first packet of a flow.
func (r *Router) open(ctx context.Context, from *nic, f flow, p packet) {
	if f.protocol == udp && f.to == nameServer {
		if reply, ok := answer(from.Machine, p.payload()[udpHeaderSize:]); ok {
			_, _ = from.device.Write(newUDP(f.reversed(), reply))
		}
		return
	}
	to := netip.AddrPortFrom(moved(f.to.Addr(), machinesPublic, simulatorsPublic), f.to.Port())
	route, err := from.Cloud.Route(ctx, names[f.protocol], to)
	if err == nil {
		err = r.remember(from, f, route)
	}
	if err != nil {
		from.console.Notef("network", "dropped %s to %s: %v", names[f.protocol], to, err)
		return
	}
	r.forward(from, f, p)
}

// remember admits a flow and its answers.
func (r *Router) remember(from *nic, f flow, route fabric.Route) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	to := r.nics[route.Machine]
	if to == nil {
		return errors.New("no running machine has that address")
	}
	as := flow{f.protocol, netip.AddrPortFrom(moved(route.From, simulatorsPublic, machinesPublic), f.from.Port()), route.To}
	// Machines that share a public address must not share a port on it.
	for as.from.Addr() != from.Address {
		if taken := to.flows[as.reversed()]; taken == nil || taken.to == from && taken.as == f.reversed() {
			break
		}
		as.from = netip.AddrPortFrom(as.from.Addr(), max(as.from.Port()+1, 1024))
	}
	from.flows[f] = &delivery{to, as, time.Now()}
	to.flows[as.reversed()] = &delivery{from, f.reversed(), time.Now()}
	return nil
}

// The simulator's public addresses are in 127.0.0.0/8, which Linux and kube-proxy keep off the
// network. So a machine's boot script maps them to the reserved 240.0.0.0/8.
const simulatorsPublic, machinesPublic = 127, 240

// moved returns the address with another first octet, if it has the given one.
func moved(address netip.Addr, from, to byte) netip.Addr {
	octets := address.As4()
	if octets[0] == from {
		octets[0] = to
	}
	return netip.AddrFrom4(octets)
}
