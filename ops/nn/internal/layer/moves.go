package layer

import (
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/op"
	"github.com/gorgonia-spatial/spatial/internal/op/array"
)

// Moves is a Rearrange that copies no element twice, so that its gradient is the way back.
type Moves struct{ array.Rearrange }

// Backward returns the kernel of a gradient.
func (k Moves) Backward(i int) op.Kernel {
	m := k.Rearrange[i]
	return movesGrad{array.Rearrange{{Shape: m.Shape, To: m.From, From: m.To}}}
}

// movesGrad moves its last input.
type movesGrad struct{ back array.Rearrange }

func (k movesGrad) Run(out op.Tensor, in []op.Tensor) error {
	return k.back.Run(out, rowMajor(in[len(in)-1:]))
}

func (k movesGrad) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	return k.back.Launch(q, out, in[len(in)-1:])
}

// Run first packs the inputs that a user has bound with other strides.
func (k Moves) Run(out op.Tensor, in []op.Tensor) error { return k.Rearrange.Run(out, rowMajor(in)) }

func rowMajor(in []op.Tensor) []op.Tensor {
	packed := make([]op.Tensor, len(in))
	for i, t := range in {
		if packed[i] = t; !t.IsRowMajor() {
			packed[i] = t.In(op.Allocate(t.Bytes()))
			t.PackInto(packed[i].Raw)
		}
	}
	return packed
}
