// Package gpu runs the library on an NVIDIA GPU with nothing but its driver: no cgo, no
// build tag and no CUDA toolkit. The driver is loaded by [Open], so one program serves
// machines with a GPU and without.
//
// To run a graph or to train, give the [Device] to package machine or train. The functions
// here run single ops on device memory, which comes from [Alloc] or from another library.
// Each checks its arguments as its namesake in package kernels does, puts its launches on
// a [Queue] and returns. It never allocates, copies or waits, so a fault in a kernel is
// reported by the call that next waits.
//
// Everything may be called from any goroutine. The device's primary context is used, as
// the CUDA runtime does, so pointers and streams of libraries built on that are valid here.
//
// It needs 64-bit Linux or Windows, a driver for CUDA 12.0 or later, and compute
// capability 6.0 or later. It has been run only on an emulated driver, never on a GPU.
// The page docs/gpu.md says what that does and does not show.
package gpu
