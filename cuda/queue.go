//go:build cuda

package cuda

import (
	"errors"
	"fmt"
	"sync/atomic"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/device/modules"
)

// A Queue says where kernels run. To use another stream of the same context,
// copy it and set Stream.
type Queue struct {
	Stream cu.Stream
	loaded *loaded
}

// loaded is what the copies of a Queue share.
type loaded struct {
	modules.Set[cu.Module, cu.Function]
	context cu.CUContext
	closed  atomic.Bool
}

// Open returns a Queue on a stream of the current context, or on cu.NoStream for the
// default one. Each family of kernels is loaded into that context when it is first used.
func Open(stream cu.Stream) (Queue, error) {
	if _, err := cu.CurrentDevice(); err != nil {
		return Queue{}, fmt.Errorf("Open: finding the current context: %w", err)
	}
	l := &loaded{Set: modules.Set[cu.Module, cu.Function]{Load: cu.LoadData, Find: cu.Module.Function, Unload: cu.Module.Unload}}
	l.context, _ = cu.CurrentContext() // there is one, as it has a device
	return Queue{stream, l}, nil
}

// Close unloads the kernels, of every copy of q too. Wait for their work first.
// The stream stays the caller's.
func (q Queue) Close() error {
	err := q.loaded.usable()
	if err == nil {
		q.loaded.closed.Store(true)
		err = q.loaded.Close()
	}
	if err != nil {
		return fmt.Errorf("Close: %w", err)
	}
	return nil
}

// usable keeps the modules from being loaded into another context.
func (l *loaded) usable() error {
	if l == nil || l.closed.Load() {
		return errors.New("the queue is not open")
	}
	if current, err := cu.CurrentContext(); err != nil || current != l.context {
		return fmt.Errorf("the queue's context is not current: %w", cu.InvalidContext)
	}
	return nil
}

// A launcher is a Queue as the plans see it.
type launcher Queue

func (q launcher) Launch(l device.Launch) error {
	if err := q.loaded.usable(); err != nil {
		return err
	}
	function, err := q.loaded.Function(l.Kernel)
	if err != nil {
		return err
	}
	pointers := make([]unsafe.Pointer, len(l.Args))
	for i := range l.Args {
		pointers[i] = unsafe.Pointer(&l.Args[i])
	}
	return function.Launch(l.Grid[0], l.Grid[1], l.Grid[2], l.Block[0], l.Block[1], l.Block[2], 0, q.Stream, pointers)
}

func (q Queue) plans() device.Queue { return device.Queue{Launcher: launcher(q)} }
