package container

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/container/message"
)

// listen makes the socket that agents call.
func listen(folder string) (*net.UnixListener, error) {
	dir, err := os.Open(folder)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	// A socket's path has at most 107 bytes, which the folder's may exceed.
	listener, err := net.ListenUnix(message.Network, &net.UnixAddr{Name: fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), message.Socket)})
	if err == nil {
		listener.SetUnlinkOnClose(false)
	}
	return listener, err
}

// serveAgent returns when the listener is closed.
func (g *guest) serveAgent(power context.Context, listener *net.UnixListener) {
	for {
		conn, err := listener.AcceptUnix()
		if err != nil {
			return
		}
		agent := message.Conn{UnixConn: conn}
		switch text, nic, _ := agent.Receive(); {
		case text == message.NIC && nic != nil:
			go g.connect(power, agent, nic)
			continue
		case text == message.Provisioned:
			g.provisioned.Store(true)
		case text == message.Booted && g.Booted != nil:
			g.Booted()
		}
		_ = agent.Close()
	}
}

// connect keeps the machine on the network while it has power.
func (g *guest) connect(power context.Context, agent message.Conn, nic *os.File) {
	g.dialing.Lock()
	g.agent = agent
	g.dialing.Unlock()
	g.host.guests.Store(g.Loopback, g)
	defer g.host.guests.CompareAndDelete(g.Loopback, g)
	context.AfterFunc(power, func() { _, _ = nic.Close(), agent.Close() })
	g.host.router.Serve(power, g.Machine, nic, &g.console)
}

// dial has the agent connect to a port of its own machine.
func (g *guest) dial(port uint16) (net.Conn, error) {
	g.dialing.Lock()
	defer g.dialing.Unlock()
	if err := g.agent.Send(netip.AddrPortFrom(g.Address, port).String(), nil); err != nil {
		return nil, err
	}
	refusal, socket, err := g.agent.Receive()
	if err != nil {
		return nil, err
	}
	if socket == nil {
		return nil, errors.New(refusal)
	}
	defer socket.Close()
	return net.FileConn(socket)
}
