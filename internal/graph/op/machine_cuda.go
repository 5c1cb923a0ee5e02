//go:build cuda

package op

// This file uses unexported fields of the CUDA engine of Gorgonia v0.9.18, and of cu v0.9.6.

import (
	"cmp"
	"math"
	"reflect"

	"gorgonia.org/cu"
	gcuda "gorgonia.org/gorgonia/cuda"
)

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

// holdOffMerging works round a fault in the machine's arena. Once three quarters of
// its blocks have been freed it merges them, breaks the links of its free list, and
// then hands out memory that is in use, or panics. The arena is sized to hold every
// node at once, so merging can wait for Reset, which also clears this count.
func holdOffMerging(engine *gcuda.Engine) {
	allocations := reflect.ValueOf(engine).Elem().FieldByName("a").FieldByName("allocs")
	reflect.NewAt(allocations.Type(), allocations.Addr().UnsafePointer()).Elem().SetInt(math.MaxInt32)
}
