//go:build cuda

package op

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"unsafe"

	"gorgonia.org/cu"
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/cuda"
	"github.com/gorgonia-spatial/spatial/internal/launch"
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
func (o *deviceOp) CUDADo(extern G.External, device G.Device, result G.Value, values ...G.Value) (_ G.Value, err error) {
	defer Recover(o.name, &err)
	if _, lisp := extern.(interface{ ForceCPU() }); lisp {
		return nil, fmt.Errorf("%s: %w", o.name, errLisp)
	}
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
	engine := &extern.(G.CUDAMachine).Engines()[device]
	return result, inTurn(engine.Context(), func() (err error) {
		defer Recover(o.name, &err)
		return o.kernel.Launch(cuda.Queue{Module: engine.Modules()[ptx.Spatial().Name]}, out, in)
	})
}

// inTurn makes launches after the calls that the machine has put off, on the
// machine's own thread. Its queue would keep their order too, but it leaks the
// arguments of every launch, and two goroutines empty it when it is long.
//
// The wait for the launches is put off in turn. So a run of our ops has no wait in
// it, and yet is complete before anything else sees its results.
func inTurn(context *cu.BatchedContext, launches func() error) (err error) {
	if err := context.Errors(); err != nil {
		return err // and the thread may be gone
	}
	_ = context.Do(func() error { // whose error would end the thread
		// Gorgonia never leaves just one call waiting, so one is our last wait.
		if waiting(context) > 1 {
			context.DoWork()
		}
		if err = cmp.Or(context.Errors(), cu.SetCurrentContext(context.CUDAContext())); err == nil {
			err = launches()
		}
		return nil
	})
	if waiting(context) == 0 {
		context.Synchronize()
	}
	return err
}

// waiting counts the calls that have been put off, which cu does not export.
func waiting(context *cu.BatchedContext) int {
	return reflect.ValueOf(context).Elem().FieldByName("work").Len()
}

// onDevice adapts a value in device memory. It goes by the size alone, because
// G.Reshape changes the shapes of values that other nodes still use.
func onDevice(v G.Value, f Form) (Tensor, error) {
	if v.Dtype() != f.Dtype || int(v.MemSize()) != f.bytes() {
		return Tensor{}, fmt.Errorf("%w: a value is %v%v, want %v", kernels.ErrShape, v.Dtype(), v.Shape(), f)
	}
	address := v.Uintptr()
	return Tensor{Form: f, Strides: rowMajor(f.Shape), Raw: unsafe.Slice(*(**byte)(unsafe.Pointer(&address)), f.bytes())}, nil
}

// Ptr returns the address of a tensor that Launch was given.
func Ptr(t Tensor) cu.DevicePtr { return cu.DevicePtr(unsafe.Pointer(unsafe.SliceData(t.Raw))) }

// DeviceView returns such a tensor as a view, in its own shape or another.
func DeviceView[T any](t Tensor, shape ...int) cuda.View[T] {
	if shape == nil {
		shape = t.Shape
	}
	return cuda.View[T]{Ptr: Ptr(t), Len: t.Size(), Shape: shape}
}

// Rows returns such a tensor as a matrix with rows of the given length.
func Rows(t Tensor, length int) launch.Array {
	return launch.Array{Ptr: Ptr(t), Size: int(t.Dtype.Size()), Step: [3]int{1, length}}
}
