// Package cuda runs most ops of package kernels on device memory, for programs
// that manage their own with gorgonia.org/cu. It needs the build tag cuda, and
// neither cuBLAS nor cuDNN. Graphs do not need it: under that tag, package ops
// uses it by itself.
//
// Each function checks its arguments as its namesake in package kernels does,
// and follows the same rules. It then puts its launches on a stream and returns.
// It never allocates, copies or waits, so a fault in a kernel is reported by the
// driver call that next waits for the stream.
//
// As with any driver call, the context must be current on the calling OS thread:
// see cu.CUContext.Lock. Goroutines may share a Queue.
//
// The kernels have been run only on an emulated driver, never on a GPU. The page
// docs/gpu.md says what that does and does not show.
package cuda
