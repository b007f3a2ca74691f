package router

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"math/rand/v2"
	"net"
	"net/netip"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/dns/dnsmessage"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/console"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/fabric"
)

var (
	ip = netip.MustParseAddr
	at = netip.MustParseAddrPort
)

// cloud has one public frontend before 10.0.0.4, which alone admits new flows, and one outbound address.
type cloud struct {
	fabric.Cloud
	from netip.Addr
}

func (c cloud) Route(_ context.Context, _ string, to netip.AddrPort) (fabric.Route, error) {
	switch to.Addr() {
	case ip("127.1.1.1"):
		return fabric.Route{Machine: ip("10.0.0.4"), From: ip("127.2.2.2"), To: at("10.0.0.4:6443")}, nil
	case ip("10.0.0.4"):
		return fabric.Route{Machine: to.Addr(), From: c.from, To: to}, nil
	}
	return fabric.Route{}, errors.New("denied")
}

func (cloud) Resolve(name string) (netip.Addr, error) {
	if name == "apiserver.example" {
		return ip("10.0.0.100"), nil
	}
	return netip.Addr{}, errors.New("no such host")
}

type machine struct {
	device   net.Conn
	console  console.Log
	received chan packet
}

func start(t *testing.T, r *Router, address string) *machine {
	device, other := net.Pipe()
	m := &machine{device: device, received: make(chan packet, 10)}
	t.Cleanup(func() { _ = device.Close() })
	go r.Serve(t.Context(), fabric.Machine{ComputerName: "Self", Address: ip(address), Loopback: ip(address), Cloud: cloud{from: ip(address)}}, other, &m.console)
	go func() {
		for {
			p := make(packet, 1500)
			n, err := device.Read(p)
			if err != nil {
				return
			}
			m.received <- p[:n]
		}
	}()
	synctest.Wait()
	return m
}

func (m *machine) send(from, to string, content ...byte) {
	_, _ = m.device.Write(newUDP(flow{udp, at(from), at(to)}, content))
	synctest.Wait()
}

// got returns the flows of the packets that have arrived since the last call.
func (m *machine) got() string {
	var flows []string
	for len(m.received) > 0 {
		f, _ := (<-m.received).flow()
		flows = append(flows, f.from.String()+" > "+f.to.String())
	}
	return strings.Join(flows, ", ")
}

func TestOnlyWhatAzureAdmitsArrivesAndItsAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r Router
		server, client := start(t, &r, "10.0.0.4"), start(t, &r, "10.0.0.5")

		server.send("10.0.0.4:80", "10.0.0.5:5000")
		assert.Empty(t, client.got())
		assert.Equal(t, "network: dropped Udp to 10.0.0.5:5000: denied\n", server.console.String())

		client.send("192.168.1.2:5000", "10.0.0.4:80")
		assert.Empty(t, server.got(), "a pod's address is not the NIC's")

		client.send("10.0.0.5:5000", "10.0.0.4:80")
		server.send("10.0.0.4:80", "10.0.0.5:5000")
		assert.Equal(t, "10.0.0.5:5000 > 10.0.0.4:80", server.got())
		assert.Equal(t, "10.0.0.4:80 > 10.0.0.5:5000", client.got())

		require.NoError(t, server.device.Close())
		successor := start(t, &r, "10.0.0.4")
		client.send("10.0.0.5:5000", "10.0.0.4:80")
		assert.Equal(t, "10.0.0.5:5000 > 10.0.0.4:80", successor.got())
	})
}

func TestMachinesBehindOneOutboundAddressGetTheirOwnAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r Router
		server, first, second := start(t, &r, "10.0.0.4"), start(t, &r, "10.0.0.5"), start(t, &r, "10.0.0.6")
		first.send("10.0.0.5:5000", "240.1.1.1:443")
		second.send("10.0.0.6:5000", "240.1.1.1:443")
		assert.Equal(t, "240.2.2.2:5000 > 10.0.0.4:6443, 240.2.2.2:5001 > 10.0.0.4:6443", server.got())

		server.send("10.0.0.4:6443", "240.2.2.2:5001")
		assert.Empty(t, first.got())
		assert.Equal(t, "240.1.1.1:443 > 10.0.0.6:5000", second.got())
	})
}

func TestTheNameServerKnowsOnlyTheMachineAndItsPrivateZones(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := start(t, &Router{}, "10.0.0.4")
		for name, want := range map[string]string{"self.": "10.0.0.4", "apiserver.example.": "10.0.0.100", "registry.k8s.io.": "RCodeNameError"} {
			message := dnsmessage.Message{Questions: []dnsmessage.Question{{Name: dnsmessage.MustNewName(name), Type: dnsmessage.TypeA, Class: dnsmessage.ClassINET}}}
			query, err := message.Pack()
			require.NoError(t, err)
			m.send("10.0.0.4:5000", "168.63.129.16:53", query...)
			require.NoError(t, message.Unpack((<-m.received).payload()[udpHeaderSize:]))
			got := message.RCode.String()
			for _, record := range message.Answers {
				got = netip.AddrFrom4(record.Body.(*dnsmessage.AResource).A).String()
			}
			assert.Equal(t, want, got, name)
		}
	})
}

func TestTheChecksumIsThatOfRFC1071(t *testing.T) {
	// The bytes of its section 3, whose sum is ddf2, and room for the result.
	data, _ := hex.DecodeString("0001f203f4f5f6f7abcd")
	setChecksum(data, 8, 0)
	assert.Equal(t, ^uint16(0xddf2), binary.BigEndian.Uint16(data[8:]))
}

func TestAnyBytesAreDroppedOrKeepTheirNewFlow(t *testing.T) {
	random, whole := rand.New(rand.NewPCG(1, 2)), 0
	for range 20000 {
		p := make(packet, random.IntN(80))
		for i := range p {
			p[i] = []byte{0, 0, 1, 6, 17, 0x41, 0x45, 0x4f}[random.IntN(8)]
		}
		if f, ok := p.flow(); ok {
			whole++
			p.opens()
			p.rewrite(f.reversed())
			got, _ := p.flow()
			require.Equal(t, f.reversed(), got)
		}
	}
	assert.Greater(t, whole, 20)
}
