//go:build !linux

package daemon

import "syscall"

// EndsWithParent has no effect on this system.
func EndsWithParent() *syscall.SysProcAttr { return nil }
