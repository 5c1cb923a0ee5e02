//go:build cuda

package op

import (
	"errors"
	"fmt"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/kernels/ptx"
)

// A deviceOp is an operator that Gorgonia's CUDA machine runs on the device.
type deviceOp struct {
	*operator
	kernel DeviceKernel
	forms  []Form // of the inputs, and of the scratch memory if there is any
}

// These two make the machine allocate the result.
func (*deviceOp) ReturnsPtr() bool  { return true }
func (*deviceOp) CallsExtern() bool { return true }

// Do serves a machine that is forced onto the CPU.
func (o *deviceOp) Do(values ...G.Value) (G.Value, error) {
	return o.operator.Do(values[:min(len(values), len(o.in))]...)
}

var errLisp = errors.New("a LispMachine cannot move values off the device: use a TapeMachine, or call its ForceCPU")

// CUDADo launches the kernel, into the result that the machine allocated.
func (o *deviceOp) CUDADo(extern G.External, ordinal G.Device, result G.Value, values ...G.Value) (_ G.Value, err error) {
	defer Recover(o.name, &err)
	if _, lisp := extern.(interface{ ForceCPU() }); lisp {
		return nil, fmt.Errorf("%s: %w", o.name, errLisp)
	}
	engine := &extern.(G.CUDAMachine).Engines()[ordinal]
	holdOffMerging(engine)
	if _, idle := o.kernel.(scratch); idle || o.unwanted() {
		return result, nil
	}
	out, err := onDevice(result, o.out)
	in := make([]Tensor, len(o.forms))
	for i := 0; i < len(in) && err == nil; i++ {
		in[i], err = onDevice(values[i], o.forms[i])
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", o.name, err)
	}
	return result, inTurn(engine.Context(), func() (err error) {
		defer Recover(o.name, &err)
		return o.kernel.Launch(device.Queue{Launcher: device.CU{Module: engine.Modules()[ptx.Spatial().Name]}}, out, in)
	})
}

// onDevice adapts a value in device memory, which is row-major.
func onDevice(v G.Value, f Form) (Tensor, error) {
	switch {
	case v.Dtype() != f.Dtype || int(v.MemSize()) != f.Bytes():
		return Tensor{}, fmt.Errorf("%w: a value is %v%v, want %v", kernels.ErrShape, v.Dtype(), v.Shape(), f)
	case restride(v.Shape(), RowMajor(v.Shape()), f.Shape) == nil:
		// Its memory may have been overwritten or freed since.
		return Tensor{}, fmt.Errorf("%w: G.Reshape made %v of an input %v that this op still needs; use ops.Reshape", kernels.ErrShape, v.Shape(), f.Shape)
	}
	return f.At(device.Ptr(v.Uintptr())), nil
}
