package daemon

import "syscall"

// EndsWithParent keeps a test that is killed from leaving its processes behind.
func EndsWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
