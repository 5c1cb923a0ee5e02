package op

// Our machine makes fewer or cheaper steps of kernels that have these methods.
type (
	// An Absorber can do the work of a kernel whose only input is its output.
	Absorber interface {
		// Absorb returns the kernel that takes this one's inputs and gives next's output, or nil.
		// onDevice says that it has to be a DeviceKernel.
		Absorb(next Kernel, onDevice bool) Kernel
	}

	// A ResultReader is a gradient that can take a kernel's output in place of its first input.
	ResultReader interface {
		ReadsResultOf(forward Kernel) bool
	}

	// A Chainer is a gradient of two inputs, a value and a gradient, that can do the work of the
	// like kernel which makes the second.
	Chainer interface {
		// Chain returns the kernel that takes this one's value and first's gradient, or nil. first's
		// value is made from this one's by the kernel between, or is the same if that is nil.
		Chain(first, between Kernel) Kernel
	}

	// A Packer runs faster on the CPU once it has rearranged its second input, the weights.
	Packer interface {
		// Packed returns the kernel that holds those weights, and ignores the ones that it is given.
		Packed(weights Tensor) Kernel
	}
)
