package gpu

import (
	"cmp"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/device/modules"
)

// source makes a Device one that package machine takes.
type source = device.Source

// A Device is an open GPU.
type Device struct {
	source

	name    string
	id      int32
	kernels modules.Set[handle, handle]

	// Each driver call holds inUse for reading. Close and recording a graph, which
	// other calls would spoil, hold it for writing.
	inUse   sync.RWMutex
	context handle // 0 once closed

	own        *workspace // the stream of Queue, and the memory of Alloc
	workspaces sync.Map   // all that are open, as keys

	deterministic atomic.Bool
	sums          sharedSums
}

// Open opens a GPU, counted from 0. If there is no such GPU or no driver, or one of them
// is too old, the error says which and wraps [ErrNoDevice]. The nil *Device that comes
// with it stands for the CPU in packages machine and train.
func Open(ordinal int) (*Device, error) {
	d, err := open(ordinal)
	if err != nil {
		return nil, fmt.Errorf("gpu.Open: %w", err)
	}
	return d, nil
}

func open(ordinal int) (*Device, error) {
	version, count, err := startDriver()
	switch {
	case err != nil:
		return nil, err
	case count == 0:
		return nil, fmt.Errorf("%w: NVIDIA's driver finds no GPU", ErrNoDevice)
	case ordinal < 0 || ordinal >= int(count):
		return nil, fmt.Errorf("%w: ordinal is %d, want 0 to %d", ErrNoDevice, ordinal, count-1)
	}
	d := &Device{kernels: modules.Set[handle, handle]{Load: loadModule, Find: findFunction, Unload: unloadModule}}
	if err := cu.deviceGet(&d.id, int32(ordinal)).of("finding the GPU"); err != nil {
		return nil, err
	}
	var name [256]byte
	var major, minor int32
	if err := cmp.Or(cu.deviceGetName(&name[0], int32(len(name)-1), d.id), cu.deviceGetAttribute(&major, capabilityMajor, d.id),
		cu.deviceGetAttribute(&minor, capabilityMinor, d.id)).of("asking what the GPU is"); err != nil {
		return nil, err
	}
	d.name = fmt.Sprintf("%s (compute capability %d.%d, driver for CUDA %s)", goString(&name[0]), major, minor, versionText(version))
	if major < leastCapability {
		return nil, fmt.Errorf("%w: %s is too old, want compute capability %d.0 or later", ErrNoDevice, d.name, leastCapability)
	}
	if err := cu.retainContext(&d.context, d.id).of("opening " + d.name); err != nil {
		return nil, err
	}
	// A machine's stream is not ordered with the default one, which would spoil its recording.
	d.source = func() (device.Workspace, error) { return d.newWorkspace(nonBlocking) }
	if d.own, err = d.newWorkspace(0); err != nil {
		return nil, cmp.Or(err, d.Close())
	}
	return d, nil
}

// String names the GPU, its compute capability and its driver.
func (d *Device) String() string {
	if d == nil {
		return "CPU"
	}
	return d.name
}

// Close waits for the device's own streams, and frees all that it holds, the memory of
// its machines too. Close trainers first, as their weights are here, and wait for work
// on streams from elsewhere. Closing again, or closing nil, does nothing.
//
// After a kernel has failed, every call gives that error. CUDA then needs a new process.
func (d *Device) Close() error {
	if d == nil {
		return nil
	}
	d.inUse.Lock()
	defer d.inUse.Unlock()
	if d.context == 0 {
		return nil
	}
	err := d.inContext(func() (err error) {
		for w := range d.workspaces.Range {
			err = cmp.Or(err, w.(*workspace).release())
		}
		return cmp.Or(err, d.sums.release(), d.kernels.Close())
	})
	d.context = 0
	if err := cmp.Or(err, cu.releaseContext(d.id).of("releasing the context")); err != nil {
		return fmt.Errorf("gpu.Close: %w", err)
	}
	return nil
}

// do makes driver calls, from any goroutine.
func (d *Device) do(calls func() error) error {
	if d == nil {
		return ErrClosed
	}
	d.inUse.RLock()
	defer d.inUse.RUnlock()
	return d.inContext(calls)
}

// doAlone is do while no other goroutine uses the device.
func (d *Device) doAlone(calls func() error) error {
	d.inUse.Lock()
	defer d.inUse.Unlock()
	return d.inContext(calls)
}

// inContext makes the context current for the calls, and leaves the thread as it was.
func (d *Device) inContext(calls func() error) error {
	if d.context == 0 {
		return ErrClosed
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cu.pushContext(d.context).of("entering the context"); err != nil {
		return err
	}
	defer cu.popContext(new(handle))
	return calls()
}
