package container

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/container/message"
)

// diskSize is that of every disk, whatever Azure was asked for. Its file takes only the space that is written.
const diskSize = 16 << 30

// disk is a file in a disk's folder, and the loop device that it is attached to while the machine has power.
type disk struct {
	// name is "os", or the LUN.
	name, file string
	device     *os.File
	// number is the device's, as MAJOR:MINOR.
	number string
}

type disks []*disk

func (all disks) close() {
	for _, d := range all {
		_ = d.device.Close() // It may be nil.
	}
}

// attachDisks uses a container of its own, so that the machine's needs no right to other loop devices.
func (g *guest) attachDisks(listener *net.UnixListener) (disks, error) {
	const file = "disk.img"
	all := disks{{name: "os", file: filepath.Join(g.OSDisk, file)}}
	for lun, folder := range g.DataDisks {
		all = append(all, &disk{name: strconv.Itoa(lun), file: filepath.Join(folder, file)})
	}
	options := append(g.commonOptions(), "--cap-add=SYS_ADMIN", "--device=/dev/loop-control", "--device-cgroup-rule=b 7:* rwm")
	command := []string{g.host.image, agentPath, message.Disk}
	for _, d := range all {
		if err := d.create(); err != nil {
			return nil, err
		}
		options, command = append(options, mount(d.file, "/disks/"+d.name, readWrite)), append(command, "/disks/"+d.name)
	}
	if err := docker(append(options, command...)...); err != nil {
		return nil, err
	}
	conn, err := listener.AcceptUnix()
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	for _, d := range all {
		if err := d.receive(message.Conn{UnixConn: conn}); err != nil {
			return all, err
		}
	}
	return all, nil
}

func (d *disk) create() error {
	file, err := os.OpenFile(d.file, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(file.Truncate(diskSize), file.Close())
}

func (d *disk) receive(agent message.Conn) (err error) {
	if _, d.device, err = agent.Receive(); err != nil {
		return err
	}
	var stat unix.Stat_t
	err = unix.Fstat(int(d.device.Fd()), &stat)
	number := uint64(stat.Rdev) // Its type differs between systems.
	d.number = fmt.Sprintf("%d:%d", unix.Major(number), unix.Minor(number))
	return err
}
