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

	// A Joiner gives one of the outputs of a kernel that makes several more cheaply together.
	Joiner interface {
		// Joint returns that kernel, which is comparable and takes absent outputs, and which of them this one gives.
		Joint() (all MultiKernel, output, outputs int)
	}

	// A Packer runs faster on the CPU once it has rearranged its second input, the weights.
	Packer interface {
		// Packed returns the kernel that holds those weights, and ignores the ones that it is given.
		Packed(weights Tensor) Kernel
	}
)

// Alone returns the outputs of k's joint kernel, of which all are absent but its own.
func Alone(k Joiner, out Tensor) []Tensor {
	_, output, outputs := k.Joint()
	all := make([]Tensor, outputs)
	all[output] = out
	return all
}
