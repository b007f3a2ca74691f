package daemon

import "syscall"

// endsWithParent keeps a test that is killed from leaving daemons behind.
func endsWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
