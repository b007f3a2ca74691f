//go:build !linux

package daemon

import "syscall"

func endsWithParent() *syscall.SysProcAttr { return nil }
