//go:build linux

package main

import (
	"errors"
	"io"
	"net"
	"os"
	"path"
	"time"

	"golang.org/x/sys/unix"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/container/message"
)

func serveNIC(simulator message.Conn) error {
	instance, err := net.Listen("unix", "@instance")
	if err != nil {
		return err
	}
	go serveInstance(instance)
	nic, err := openTUN("eth0")
	if err != nil {
		return err
	}
	for err = errors.Join(simulator.Send(message.NIC, nic), nic.Close()); err == nil; {
		err = connect(simulator)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func openTUN(name string) (*os.File, error) {
	request, err := unix.NewIfreq(name)
	if err != nil {
		return nil, err
	}
	request.SetUint16(unix.IFF_TUN | unix.IFF_NO_PI)
	fd, err := unix.Open("/dev/net/tun", unix.O_RDWR|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if err := unix.IoctlIfreq(fd, unix.TUNSETIFF, request); err != nil {
		return nil, errors.Join(err, unix.Close(fd))
	}
	return os.NewFile(uintptr(fd), name), nil
}

// connect answers one request. The address is this machine's own, so the answer comes at once.
func connect(simulator message.Conn) error {
	address, _, err := simulator.Receive()
	if err != nil {
		return err
	}
	conn, err := net.DialTimeout("tcp4", address, 2*time.Second)
	if err != nil {
		return simulator.Send(err.Error(), nil)
	}
	defer conn.Close()
	return simulator.Send(address, conn.(*net.TCPConn))
}

// serveInstance tells pods on the host's network what Azure's instance metadata would.
func serveInstance(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		content, _ := os.ReadFile(path.Join(message.Folder, "meta-data")) // The client refuses an empty answer.
		_, _ = conn.Write(content)
		_ = conn.Close()
	}
}

// halt ends the container. Its first process cannot be killed from inside, and may not be systemd yet.
func halt() {
	const haltImmediately = 34 + 13 // SIGRTMIN+13
	for ; ; time.Sleep(200 * time.Millisecond) {
		_ = unix.Kill(1, haltImmediately)
		_ = unix.Kill(-1, unix.SIGKILL)
	}
}
