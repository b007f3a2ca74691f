package router

import (
	"encoding/binary"
	"net/netip"
)

type protocol byte

const (
	icmp protocol = 1
	tcp  protocol = 6
	udp  protocol = 17
)

// names are those of a security rule. Azure carries no other protocol that a machine here could use.
var names = map[protocol]string{icmp: "Icmp", tcp: "Tcp", udp: "Udp"}

// flow is one direction of a connection. ICMP has no ports.
type flow struct {
	protocol protocol
	from, to netip.AddrPort
}

func (f flow) reversed() flow { return flow{f.protocol, f.to, f.from} }

// packet is an IPv4 packet.
type packet []byte

// Offsets in the headers of IPv4, and of TCP and UDP.
const (
	fragmentAt, protocolAt, checksumAt, sourceAt, destinationAt = 6, 9, 10, 12, 16
	tcpFlagsAt, tcpChecksumAt, udpChecksumAt                    = 13, 16, 6

	ipHeaderSize, tcpHeaderSize, udpHeaderSize = 20, 20, 8
)

func (p packet) headerSize() int { return int(p[0]&0x0f) * 4 }
func (p packet) payload() []byte { return p[p.headerSize():] }

// flow returns false for what is not a whole TCP, UDP or ICMP packet over IPv4.
func (p packet) flow() (flow, bool) {
	const moreFragmentsAndOffset = 0x3fff
	if len(p) < ipHeaderSize || p[0]>>4 != 4 || binary.BigEndian.Uint16(p[fragmentAt:])&moreFragmentsAndOffset != 0 {
		return flow{}, false
	}
	kind, size := protocol(p[protocolAt]), len(p)-p.headerSize()
	if names[kind] == "" || p.headerSize() < ipHeaderSize || size < udpHeaderSize || kind == tcp && size < tcpHeaderSize {
		return flow{}, false
	}
	end := func(addressAt, portAt int) netip.AddrPort {
		var port uint16
		if kind != icmp {
			port = binary.BigEndian.Uint16(p.payload()[portAt:])
		}
		return netip.AddrPortFrom(netip.AddrFrom4([4]byte(p[addressAt:])), port)
	}
	return flow{kind, end(sourceAt, 0), end(destinationAt, 2)}, true
}

// opens reports whether the packet is the first of a TCP connection.
func (p packet) opens() bool {
	const syn, ack = 0x02, 0x10
	return protocol(p[protocolAt]) == tcp && p.payload()[tcpFlagsAt]&(syn|ack) == syn
}

// rewrite makes the packet one of the flow.
func (p packet) rewrite(f flow) {
	copy(p[sourceAt:], f.from.Addr().AsSlice())
	copy(p[destinationAt:], f.to.Addr().AsSlice())
	setChecksum(p[:p.headerSize()], checksumAt, 0)
	if f.protocol == icmp {
		return
	}
	payload, at := p.payload(), tcpChecksumAt
	if f.protocol == udp {
		at = udpChecksumAt
	}
	binary.BigEndian.PutUint16(payload, f.from.Port())
	binary.BigEndian.PutUint16(payload[2:], f.to.Port())
	setChecksum(payload, at, sum(p[sourceAt:destinationAt+4])+uint32(f.protocol)+uint32(len(payload)))
}

func newUDP(f flow, content []byte) packet {
	const version4, ttlAt = 0x40, 8
	p := append(make(packet, ipHeaderSize+udpHeaderSize), content...)
	p[0], p[ttlAt], p[protocolAt] = version4|ipHeaderSize/4, 64, byte(udp)
	binary.BigEndian.PutUint16(p[2:], uint16(len(p)))
	binary.BigEndian.PutUint16(p.payload()[4:], uint16(len(p.payload())))
	p.rewrite(f)
	return p
}

// setChecksum writes the checksum of RFC 1071 into data.
func setChecksum(data []byte, at int, pseudoHeader uint32) {
	clear(data[at : at+2])
	total := pseudoHeader + sum(data)
	for total > 0xffff {
		total = total&0xffff + total>>16
	}
	binary.BigEndian.PutUint16(data[at:], ^uint16(total))
}

func sum(data []byte) (total uint32) {
	for i, b := range data {
		total += uint32(b) << (8 * (1 - i%2))
	}
	return total
}
