package layer

import (
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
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
	return k.back.Run(out, in[len(in)-1:])
}

func (k movesGrad) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	return k.back.Launch(q, out, in[len(in)-1:])
}
