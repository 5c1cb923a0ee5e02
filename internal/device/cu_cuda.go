//go:build cuda

package device

import (
	"unsafe"

	"gorgonia.org/cu"
)

// CU is a Launcher on gorgonia.org/cu, for package cuda and Gorgonia's own machine.
// Its module holds every kernel.
type CU struct {
	Module cu.Module
	Stream cu.Stream
}

// Launch needs the module's context to be current.
func (c CU) Launch(l Launch) error {
	function, err := c.Module.Function(l.Kernel)
	if err != nil {
		return err
	}
	pointers := make([]unsafe.Pointer, len(l.Args))
	for i := range l.Args {
		pointers[i] = unsafe.Pointer(&l.Args[i])
	}
	return function.Launch(l.Grid[0], l.Grid[1], l.Grid[2], l.Block[0], l.Block[1], l.Block[2], 0, c.Stream, pointers)
}
