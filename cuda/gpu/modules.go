package gpu

import (
	"bytes"
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	"github.com/gorgonia-spatial/spatial/internal/device"
)

func findFunction(module handle, kernel string) (function handle, err error) {
	err = cu.getFunction(&function, module, kernel).of("finding the kernel")
	return function, err
}

func unloadModule(module handle) error { return cu.moduleUnload(module).of("unloading the kernels") }

func loadModule(ptx string) (module handle, err error) {
	text, log := append([]byte(ptx), 0), make([]byte, 4096)
	var pinner runtime.Pinner // the driver gets the log's address as an integer
	pinner.Pin(&log[0])
	defer pinner.Unpin()
	names, values := []int32{errorLog, errorLogSize}, []uintptr{uintptr(unsafe.Pointer(&log[0])), uintptr(len(log) - 1)}
	err = cu.moduleLoad(&module, &text[0], uint32(len(names)), &names[0], &values[0]).of("compiling")
	if said := bytes.Trim(log, "\x00\n "); err != nil && len(said) > 0 {
		err = fmt.Errorf("%w: %s", err, said)
	}
	return module, err
}

// endMark follows a kernel's arguments, so that the emulator can count them. A real
// driver reads only as many as the kernel takes.
const endMark = 0x7ff5_e2d0_fa26_5e2d

// launch needs the context to be current.
func (q Queue) launch(l device.Launch) error {
	function, err := q.device.kernels.Function(l.Kernel)
	if err != nil {
		return err
	}
	words := append(slices.Clip(l.Args), endMark)
	pointers := make([]unsafe.Pointer, len(words))
	for i := range words {
		pointers[i] = unsafe.Pointer(&words[i])
	}
	return cu.launchKernel(function, uint32(l.Grid[0]), uint32(l.Grid[1]), uint32(l.Grid[2]),
		uint32(l.Block[0]), uint32(l.Block[1]), uint32(l.Block[2]), 0, q.stream, &pointers[0], 0).of("the driver refuses")
}
