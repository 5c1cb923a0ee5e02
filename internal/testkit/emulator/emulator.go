//go:build cuda && emulator

// Package emulator lets tests question the emulated driver in cuda/emulator.
// The build tag emulator marks the tests that do, which a GPU could not run.
package emulator

/*
#cgo CFLAGS: -I${SRCDIR}/../../../cuda/emulator
#include "counts.h"

// The real driver, which tests are linked against, lacks these.
#pragma weak emulator_read_counts
#pragma weak emulator_read_fault
#pragma weak emulator_seed
*/
import "C"

import _ "gorgonia.org/cu" // links the driver

// Counts are calls to the driver.
type Counts struct {
	Launches, BLASCalls              int
	Uploads, Downloads, DeviceCopies int // the first two block the host until they are done
	Waits, Allocations               int
}

func read() (c C.emulator_counts) {
	C.emulator_read_counts(&c)
	return c
}

// Count returns the calls that are made while f runs.
func Count(f func()) Counts {
	a := read()
	f()
	b := read()
	return Counts{
		Launches: int(b.launches - a.launches), BLASCalls: int(b.blas_calls - a.blas_calls),
		Uploads: int(b.uploads - a.uploads), Downloads: int(b.downloads - a.downloads),
		DeviceCopies: int(b.device_copies - a.device_copies),
		Waits:        int(b.waits - a.waits), Allocations: int(b.allocations - a.allocations),
	}
}

// Live returns the bytes that are allocated and the modules that are loaded.
func Live() (bytes, modules int) {
	c := read()
	return int(c.live_bytes), int(c.live_modules)
}

// LastFault returns the reason for the driver's latest error.
func LastFault() string {
	var message [1024]C.char
	C.emulator_read_fault(&message[0], C.size_t(len(message)))
	return C.GoString(&message[0])
}

// Seed restarts the draws that order threads and blocks and fill fresh memory.
func Seed(seed uint64) { C.emulator_seed(C.ulonglong(seed)) }
