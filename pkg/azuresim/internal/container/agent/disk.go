//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/container/message"
)

func sendDisks(simulator message.Conn, names []string) error {
	for _, name := range names {
		device, err := attach(name)
		// Another container may take the free device first.
		for errors.Is(err, unix.EBUSY) {
			device, err = attach(name)
		}
		if err != nil {
			return fmt.Errorf("attaching %s to a loop device: %w", name, err)
		}
		if err := errors.Join(simulator.Send(message.Disk, device), device.Close()); err != nil {
			return err
		}
	}
	return nil
}

// attach returns a loop device that the kernel frees when its last user has gone, however that goes.
func attach(name string) (*os.File, error) {
	backing, err := os.OpenFile(name, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer backing.Close()
	device, err := openFreeDevice()
	if err != nil {
		return nil, err
	}
	config := unix.LoopConfig{Fd: uint32(backing.Fd()), Info: unix.LoopInfo64{Flags: unix.LO_FLAGS_AUTOCLEAR}}
	if err := unix.IoctlLoopConfigure(int(device.Fd()), &config); err != nil {
		return nil, errors.Join(err, device.Close())
	}
	return device, nil
}

func openFreeDevice() (*os.File, error) {
	control, err := os.Open("/dev/loop-control")
	if err != nil {
		return nil, err
	}
	defer control.Close()
	number, err := unix.IoctlRetInt(int(control.Fd()), unix.LOOP_CTL_GET_FREE)
	if err != nil {
		return nil, err
	}
	// The minor number is not the device's number where loop devices reserve some for partitions.
	var major, minor uint32
	numbers, err := os.ReadFile(fmt.Sprintf("/sys/block/loop%d/dev", number))
	if err == nil {
		_, err = fmt.Sscanf(string(numbers), "%d:%d", &major, &minor)
	}
	name := fmt.Sprintf("/dev/loop%d", number)
	if err == nil {
		err = unix.Mknod(name, unix.S_IFBLK|0o600, int(unix.Mkdev(major, minor)))
	}
	if err != nil && !errors.Is(err, os.ErrExist) {
		return nil, err
	}
	return os.OpenFile(name, os.O_RDWR, 0)
}
