package layer

import (
	"fmt"
	"math"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// CrossEntropy takes the logits and the labels.
type CrossEntropy struct{}

// Run runs on the CPU.
func (CrossEntropy) Run(out op.Tensor, in []op.Tensor) error {
	return op.ByType(out, meanLoss[float32], meanLoss[float64])(out, in)
}

func meanLoss[T kernels.Float](out op.Tensor, in []op.Tensor) error {
	var sum float64
	err := eachExample(in, func(_ int, logits []T, label int) {
		top, logSum := logSumExp(logits)
		sum += top - float64(logits[label]) + logSum
	})
	op.Flat[T](out)[0] = T(sum / float64(in[1].Size()))
	return err
}

// Backward returns the kernel of a gradient.
func (CrossEntropy) Backward(int) op.Kernel { return crossEntropyGrad{} }

// crossEntropyGrad takes the logits, the labels and the loss's gradient.
type crossEntropyGrad struct{}

func (crossEntropyGrad) Run(out op.Tensor, in []op.Tensor) error {
	return op.ByType(out, meanLossGrad[float32], meanLossGrad[float64])(out, in)
}

func meanLossGrad[T kernels.Float](out op.Tensor, in []op.Tensor) error {
	dLogits := op.Flat[T](out)
	scale := float64(op.Flat[T](in[2])[0]) / float64(in[1].Size())
	return eachExample(in, func(i int, logits []T, label int) {
		top, logSum := logSumExp(logits)
		for c, v := range logits {
			// A probability too small to matter would fill the layers below with
			// subnormal numbers, on which some CPUs are a hundred times slower.
			p := 0.0
			if logP := float64(v) - top - logSum; !(logP < -40) {
				p = math.Exp(logP)
			}
			if c == label {
				p--
			}
			dLogits[i*len(logits)+c] = T(scale * p)
		}
	})
}

// eachExample visits each row of logits with its label.
func eachExample[T kernels.Float](in []op.Tensor, visit func(i int, logits []T, label int)) error {
	logits, classes := op.Flat[T](in[0]), in[0].Shape[1]
	for i, label := range op.Flat[int](in[1]) {
		if err := checkLabel(i, label, classes); err != nil {
			return err
		}
		visit(i, logits[i*classes:][:classes], label)
	}
	return nil
}

func checkLabel(i, label, classes int) error {
	if label < 0 || label >= classes {
		return fmt.Errorf("CrossEntropy: %w: labels[%d] is %d, want 0 to %d", kernels.ErrOption, i, label, classes-1)
	}
	return nil
}

// logSumExp returns log Σ exp(x) as two terms, of which the first is the greatest x.
func logSumExp[T kernels.Float](x []T) (top, logSum float64) {
	top = float64(slices.Max(x))
	var sum float64
	for _, v := range x {
		sum += math.Exp(float64(v) - top)
	}
	return top, math.Log(sum)
}

// Launch runs on a device.
func (CrossEntropy) Launch(q device.Queue, loss op.Tensor, in []op.Tensor) error {
	return q.Run(loss.Elem().Kernel("cross_entropy"), 1, 1,
		in[0].Shape[0], in[0].Shape[1], loss.Ptr, in[0].Ptr, in[1].Ptr)
}

// CheckIndices checks the labels.
func (CrossEntropy) CheckIndices(labels op.Tensor, in []op.Form) error {
	for i, label := range op.Flat[int](labels) {
		if err := checkLabel(i, label, in[0].Shape[1]); err != nil {
			return err
		}
	}
	return nil
}

func (crossEntropyGrad) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	return q.Run(out.Elem().Kernel("cross_entropy_grad"), device.Blocks(out.Shape[0], device.Threads), 1,
		out.Shape[0], out.Shape[1], out.Ptr, in[0].Ptr, in[1].Ptr, in[2].Ptr)
}
