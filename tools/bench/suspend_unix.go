//go:build unix

package main

import (
	"os"
	"syscall"
)

// ownGroup gives a peer its own process group, which the system hangs up if
// this process dies while the peer is suspended.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func suspend(p *os.Process) error { return p.Signal(syscall.SIGSTOP) }

func resume(p *os.Process) error { return p.Signal(syscall.SIGCONT) }
