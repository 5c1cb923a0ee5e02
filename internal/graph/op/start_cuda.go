//go:build cuda

package op

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"

	"gorgonia.org/cu"
	cublas "gorgonia.org/cu/blas"
	G "gorgonia.org/gorgonia"
	gcuda "gorgonia.org/gorgonia/cuda"
)

// A cudaMachine is a machine of Gorgonia's that has a context. A context is current
// for an OS thread, which Gorgonia forgets. So each method keeps to one thread, and
// leaves that thread's stack of contexts as it found it.
type cudaMachine struct {
	G.VM
	context *cu.BatchedContext // nil once it is closed
}

// lifetimes keeps one machine from closing while another, being made, may have
// opened cuBLAS in its context.
var lifetimes sync.Mutex

// Start makes one of Gorgonia's machines, so that it works on hardware.
func Start(construct func() G.VM) (G.VM, error) {
	lifetimes.Lock()
	defer lifetimes.Unlock()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	machine := construct()
	engines := machine.(G.CUDAMachine).Engines()
	if len(engines) == 0 {
		return machine, nil
	}
	engine := &engines[0] // Gorgonia places no node on another device
	m := &cudaMachine{machine, engine.Context()}
	_, err := cu.PopCurrentCtx() // which making it pushed
	if err = cmp.Or(err, reopenBLAS(engine)); err != nil {
		return nil, errors.Join(err, m.release())
	}
	return m, nil
}

// reopenBLAS binds cuBLAS to the engine's context. Gorgonia opens it on a new goroutine, in
// whatever context that one's thread was left with, and drops the error. Waiting for that
// goroutine also makes the machine safe to close, which before then hangs.
func reopenBLAS(engine *gcuda.Engine) (err error) {
	context, blas := engine.Context(), engine.BLASContext()
	_ = context.Do(func() error { // whose error would end the thread
		_ = blas.Close() // fails only if that other context has
		if err = cu.SetCurrentContext(context.CUDAContext()); err == nil {
			err = blas.Init(cublas.WithContext(context))
		}
		return nil
	})
	return err
}

// RunAll also waits for a last matrix product, which Gorgonia leaves running.
func (m *cudaMachine) RunAll() error {
	if m.context == nil {
		return errors.New("RunAll: the machine is closed")
	}
	return within(m.context.CUDAContext(), func() error {
		if err := m.VM.RunAll(); err != nil || cu.NoStream.Query() == nil {
			return err
		}
		return cu.Synchronize()
	})
}

// Close frees the context, and may be called again.
func (m *cudaMachine) Close() error {
	lifetimes.Lock()
	defer lifetimes.Unlock()
	return m.release()
}

func (m *cudaMachine) release() error {
	context := m.context
	if context == nil {
		return nil
	}
	m.context = nil
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cu.PushCurrentCtx(context.CUDAContext()); err != nil { // destroying it pops it
		return err
	}
	// After a failed kernel Gorgonia gives up, in silence, before it destroys the context.
	return errors.Join(m.VM.Close(), context.Close())
}

// within calls f with a context current.
func within(context cu.CUContext, f func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cu.PushCurrentCtx(context); err != nil {
		return err
	}
	defer cu.PopCurrentCtx() //nolint:errcheck // the stack is not empty
	return f()
}

// NewLispMachine returns a LispMachine that runs on the CPU, since one cannot move
// values off the device.
func NewLispMachine(g *G.ExprGraph, opts ...G.VMOpt) (_ G.VM, err error) {
	defer Recover("NewLispMachine", &err)
	var lisp interface {
		G.VM
		ForceCPU()
	}
	machine, err := Start(func() G.VM {
		lisp = G.NewLispMachine(g, opts...)
		return lisp
	})
	if err == nil {
		err = machine.Close() // which frees only what is on the device
	}
	if err != nil {
		return nil, err
	}
	lisp.ForceCPU()
	return lisp, nil
}

// checkRoom refuses nodes of so many bytes on each device, if the arena that Gorgonia
// wants for them is larger than the free memory. Gorgonia would hang.
func checkRoom(nodes []int64) error {
	if len(nodes) == 0 {
		return nil
	}
	device := cu.Device(0)
	primary, err := device.RetainPrimaryCtx()
	if err != nil {
		return err
	}
	defer device.ReleasePrimaryCtx() //nolint:errcheck // it is retained
	return within(primary, func() error {
		free, _, err := cu.MemInfo()
		if arena := 2*nodes[0] + nodes[0]/2 + 256; err == nil && arena >= free {
			return fmt.Errorf("%w: the machine needs %d bytes on the device, and %d are free", cu.OutOfMemory, arena, free)
		}
		return err
	})
}

// freesNothing reports whether a program frees device memory though it takes none. That
// is a panic on the machine's own goroutine, where nobody can recover.
func freesNothing(taken []int64, program fmt.Stringer) bool {
	return len(taken) == 0 && strings.Contains(program.String(), "\tFree GPU(")
}
