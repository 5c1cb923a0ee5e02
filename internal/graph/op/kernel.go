package op

import "github.com/gorgonia-spatial/spatial/internal/device"

// A Kernel is an op's arithmetic. Its fields are the op's parameters. Nodes with
// equal kernels and inputs merge, and kernels are compared as %#v prints them, so
// they hold values and not pointers.
type Kernel interface {
	// Run overwrites out, which is row-major and holds garbage. The inputs have the
	// forms of their nodes and any strides, and must be left as they are. Memory
	// that grows with their size comes from [Borrow].
	Run(out Tensor, in []Tensor) error
}

// Differentiable is a Kernel with gradients.
type Differentiable interface {
	Kernel

	// Backward returns the kernel for the gradient of input i, or nil if it has
	// none. That kernel takes the forward inputs followed by the output's
	// gradient, and its output has the form of input i. Inputs that are not
	// floating-point are never asked about.
	Backward(i int) Kernel
}

// A DeviceKernel can also run on a device, and then does.
type DeviceKernel interface {
	Kernel

	// Launch is Run on device memory, without waiting. All the tensors are row-major.
	// What it launches may depend on their forms and addresses, and on nothing else.
	Launch(q device.Queue, out Tensor, in []Tensor) error
}

// A MultiKernel has several outputs, which it treats as a DeviceKernel does its one.
type MultiKernel interface {
	RunAll(out, in []Tensor) error
	LaunchAll(q device.Queue, out, in []Tensor) error
}

// A kernel of either kind may also have these methods.
type (
	// A ScratchUser needs device memory to work in, which it gets as one more input.
	ScratchUser interface {
		ScratchBytes(in []Form) (int, error)
	}

	// An IndexUser needs its second input to lie in a range. A launch cannot say so without
	// waiting, so indices from the host are checked on their way.
	IndexUser interface {
		CheckIndices(indices Tensor, in []Form) error
	}

	// An InputChecker is like an IndexUser, but looks at several inputs together. Those
	// that were made on the device are absent. Gorgonia's CUDA machine has no place for
	// such a check, so there the kernel runs on the host.
	InputChecker interface {
		CheckInputs(in []Tensor) error
	}

	// A StrideUser reads inputs of any strides where they lie. Others are better
	// given row-major ones, for which [Flat] makes no copy.
	StrideUser interface {
		ReadsAnyStrides()
	}

	// A Skimmer is a StrideUser that does so little with its inputs that slicing or
	// transposing them first would take most of the time.
	Skimmer interface {
		StrideUser
		Skims()
	}
)

// ScratchForm returns the form of k's scratch memory, and whether it has any.
func ScratchForm(k any, in []Form) (f Form, needed bool, err error) {
	user, ok := k.(ScratchUser)
	if !ok {
		return Form{}, false, nil
	}
	bytes, err := user.ScratchBytes(in)
	return Bytes(max(bytes, 1)), true, err
}
