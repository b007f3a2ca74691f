//go:build linux

// Command agent does for the simulator what takes root's rights in a container.
//
//	agent disk FILE...           hands over a loop device for each file
//	agent nic                    hands over eth0, and makes connections until the simulator hangs up
//	agent provisioned | booted   tells how far the boot has come
package main

import (
	"log"
	"net"
	"os"
	"path"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/container/message"
)

func main() {
	log.SetFlags(0)
	// Anywhere else, halting would end a real computer.
	if len(os.Args) < 2 || path.Dir(os.Args[0]) != message.Folder {
		log.Fatal("agent: this program is for the simulator's containers")
	}
	err := run(os.Args[1], os.Args[2:])
	if err != nil {
		log.Print("agent: ", err)
	}
	if os.Args[1] == message.NIC {
		halt()
	}
	if err != nil {
		os.Exit(1)
	}
}

func run(command string, arguments []string) error {
	conn, err := net.DialUnix(message.Network, nil, &net.UnixAddr{Name: path.Join(message.Folder, message.Socket)})
	if err != nil {
		return err
	}
	defer conn.Close()
	switch simulator := (message.Conn{UnixConn: conn}); command {
	case message.Disk:
		return sendDisks(simulator, arguments)
	case message.NIC:
		return serveNIC(simulator)
	default:
		return simulator.Send(command, nil)
	}
}
