package gpu

import (
	"bytes"
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/kernels/ptx"
)

// modules loads each family of kernels when one of them is first launched, because the
// driver has to compile it. Its methods need the context to be current.
type modules struct {
	functions sync.Map // by the kernels' names
	loading   sync.Mutex
	loaded    map[string]handle
}

func (m *modules) function(kernel string) (function handle, err error) {
	if known, ok := m.functions.Load(kernel); ok {
		return known.(handle), nil
	}
	family, err := ptx.FamilyOf(kernel)
	if err != nil {
		return 0, err
	}
	m.loading.Lock()
	defer m.loading.Unlock()
	if m.loaded[family.Name] == 0 {
		module, err := load(family)
		if err != nil {
			return 0, err
		}
		if m.loaded == nil {
			m.loaded = map[string]handle{}
		}
		m.loaded[family.Name] = module
	}
	if err := cu.getFunction(&function, m.loaded[family.Name], kernel).of("finding the kernel"); err != nil {
		return 0, err
	}
	m.functions.Store(kernel, function)
	return function, nil
}

func load(family ptx.Module) (module handle, err error) {
	text, log := append([]byte(family.Text), 0), make([]byte, 4096)
	var pinner runtime.Pinner // the driver gets the log's address as an integer
	pinner.Pin(&log[0])
	defer pinner.Unpin()
	names, values := []int32{errorLog, errorLogSize}, []uintptr{uintptr(unsafe.Pointer(&log[0])), uintptr(len(log) - 1)}
	err = cu.moduleLoad(&module, &text[0], uint32(len(names)), &names[0], &values[0]).of("loading the kernels of " + family.Name + ".cu")
	if said := bytes.Trim(log, "\x00\n "); err != nil && len(said) > 0 {
		err = fmt.Errorf("%w: %s", err, said)
	}
	return module, err
}

// endMark follows a kernel's arguments, so that the emulator can count them. A real
// driver reads only as many as the kernel takes.
const endMark = 0x7ff5_e2d0_fa26_5e2d

func (m *modules) launch(l device.Launch, stream handle) error {
	function, err := m.function(l.Kernel)
	if err != nil {
		return err
	}
	words := append(slices.Clip(l.Args), endMark)
	pointers := make([]unsafe.Pointer, len(words))
	for i := range words {
		pointers[i] = unsafe.Pointer(&words[i])
	}
	return cu.launchKernel(function, uint32(l.Grid[0]), uint32(l.Grid[1]), uint32(l.Grid[2]),
		uint32(l.Block[0]), uint32(l.Block[1]), uint32(l.Block[2]), 0, stream, &pointers[0], 0).of("the driver refuses")
}

func (m *modules) unload() (err error) {
	for _, module := range m.loaded {
		err = cmp.Or(err, cu.moduleUnload(module).of("unloading the kernels"))
	}
	return err
}
