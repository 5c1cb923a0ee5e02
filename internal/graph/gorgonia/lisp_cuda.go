//go:build cuda

package gorgonia

import (
	"cmp"
	"runtime"
	"sync"

	"gorgonia.org/cu"
	cublas "gorgonia.org/cu/blas"
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// TheirMachinesRunOnTheHost says that G.NewTapeMachine can be used. Under the cuda tag it cannot.
const TheirMachinesRunOnTheHost = false

// starting keeps one machine from closing while another, being made, may have opened cuBLAS in its context.
var starting sync.Mutex

// NewLispMachine returns a LispMachine that runs on the CPU, since one cannot move values off the device.
// Gorgonia gives it a context all the same, which is current for one thread, and is freed here.
func NewLispMachine(g *G.ExprGraph, opts ...G.VMOpt) (_ G.VM, err error) {
	defer op.Recover("NewLispMachine", &err)
	starting.Lock()
	defer starting.Unlock()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	machine := G.NewLispMachine(g, opts...)
	if engines := machine.Engines(); len(engines) > 0 {
		// Gorgonia opens cuBLAS on a new goroutine, in whatever context its thread was left with.
		// Closing the machine hangs before that is done, and fails if the context was another.
		context, blas := engines[0].Context(), engines[0].BLASContext()
		_ = context.Do(func() error { // whose error would end the thread
			_ = blas.Close() // fails only if that other context has
			if err = cu.SetCurrentContext(context.CUDAContext()); err == nil {
				err = blas.Init(cublas.WithContext(context))
			}
			return nil
		})
		err = cmp.Or(err, machine.Close(), context.Close())
	}
	machine.ForceCPU()
	return machine, err
}
