//go:build !unix

package main

import (
	"errors"
	"os"
	"syscall"
)

func ownGroup() *syscall.SysProcAttr { return nil }

func suspend(*os.Process) error { return errors.New("suspending an idle peer needs a Unix system") }

func resume(*os.Process) error { return nil }
