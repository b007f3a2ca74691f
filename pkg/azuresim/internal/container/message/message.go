// Package message is how the simulator and the agent in a container talk: in short texts on a Unix
// socket, each of which may hand over a file descriptor.
package message

import (
	"errors"
	"io"
	"net"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	// Folder is where a container has the folder that it shares with the simulator.
	Folder = "/run/azuresim"
	// Socket is the name of the simulator's socket in that folder.
	Socket = "socket"
	// Network keeps messages apart.
	Network = "unixpacket"
)

// A connection to the simulator starts with one of these.
const (
	// Disk comes with a loop device, and is repeated for each disk.
	Disk = "disk"
	// NIC comes with the machine's TUN device. The simulator then sends addresses, and gets a connection
	// to each or an error. The machine halts when the simulator hangs up.
	NIC = "nic"
	// Provisioned says that Azure's agent would now run commands.
	Provisioned = "provisioned"
	// Booted says that cloud-init has finished.
	Booted = "booted"
)

// Conn is a connection between the simulator and an agent.
type Conn struct{ *net.UnixConn }

// Send sends a text, with a copy of file's descriptor unless file is nil.
func (c Conn) Send(text string, file syscall.Conn) error {
	if file == nil {
		_, err := c.Write([]byte(text))
		return err
	}
	raw, err := file.SyscallConn()
	if err != nil {
		return err
	}
	var sent error
	err = raw.Control(func(fd uintptr) { _, _, sent = c.WriteMsgUnix([]byte(text), unix.UnixRights(int(fd)), nil) })
	return errors.Join(err, sent)
}

// Receive returns the next text, and its file or nil.
func (c Conn) Receive() (string, *os.File, error) {
	text, control := make([]byte, 512), make([]byte, unix.CmsgSpace(4))
	n, controlN, _, _, err := c.ReadMsgUnix(text, control)
	switch {
	case err != nil:
		return "", nil, err
	case n == 0:
		return "", nil, io.EOF
	case controlN == 0:
		return string(text[:n]), nil, nil
	}
	header, data, _, err := unix.ParseOneSocketControlMessage(control[:controlN])
	if err != nil {
		return "", nil, err
	}
	fds, err := unix.ParseUnixRights(&unix.SocketControlMessage{Header: header, Data: data})
	if err != nil {
		return "", nil, err
	}
	return string(text[:n]), os.NewFile(uintptr(fds[0]), string(text[:n])), nil
}
