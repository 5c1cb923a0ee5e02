package layer

import (
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
)

// Linear takes x, the weight and perhaps a bias. Slope is that of an activation of the result.
type Linear struct{ Slope float64 }

// linearSides returns the lengths of x as (items, inputs), and of the result's rows.
func linearSides(in []op.Tensor) (items, inputs, outputs int) {
	outputs, inputs = in[1].Shape[0], in[1].Shape[1]
	return in[0].Size() / inputs, inputs, outputs
}

func (Linear) product(in []op.Tensor) array.Product {
	items, inputs, outputs := linearSides(in)
	return array.Product{Batch: 1, Rows: items, Inner: inputs, Columns: outputs, TransposeB: true}
}

func (k Linear) isProduct(in []op.Tensor) bool { return len(in) == 2 && k.Slope == Identity }

// Run runs on the CPU.
func (k Linear) Run(out op.Tensor, in []op.Tensor) error {
	if err := k.product(in).Run(out, in); err != nil || k.isProduct(in) {
		return err
	}
	op.ByType(out, activate[float32], activate[float64])(k.Slope, out, out, biasOf(in, 2), 1)
	return nil
}

// Launch runs on a device.
func (k Linear) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	p := k.product(in).OnDevice(out, in)
	p.Bias, p.BiasByColumn, p.Slope = biasOf(in, 2).Ptr, true, k.Slope
	return q.Multiply(p)
}

// Backward returns the kernel of a gradient.
func (Linear) Backward(i int) op.Kernel {
	if i == 2 {
		return biasGrad{channelsLast: true}
	}
	return linearGrad{ofWeight: i == 1}
}

// linearGrad takes Linear's inputs and the result's gradient.
type linearGrad struct{ ofWeight bool }

func (k linearGrad) product(in []op.Tensor) (p array.Product, factors []op.Tensor) {
	items, inputs, outputs := linearSides(in)
	dY := in[len(in)-1]
	if k.ofWeight {
		return array.Product{Batch: 1, Rows: outputs, Inner: items, Columns: inputs, TransposeA: true}, []op.Tensor{dY, in[0]}
	}
	return array.Product{Batch: 1, Rows: items, Inner: outputs, Columns: inputs}, []op.Tensor{dY, in[1]}
}

func (k linearGrad) Run(out op.Tensor, in []op.Tensor) error {
	p, factors := k.product(in)
	return p.Run(out, factors)
}

func (k linearGrad) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	p, factors := k.product(in)
	return p.Launch(q, out, factors)
}
