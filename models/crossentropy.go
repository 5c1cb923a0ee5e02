package models

import (
	"fmt"
	"math"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/op"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/ops"
)

// CrossEntropy returns the scalar mean of -log softmax(logits)[label] over a batch.
// logits is (N,C), and labels is (N) of tensor.Int from 0 to C-1. It stays finite for
// logits of any size, which Gorgonia's SoftMax does not.
func CrossEntropy(logits, labels *G.Node) (*G.Node, error) {
	if err := checkLabels(logits, labels); err != nil {
		return nil, fmt.Errorf("CrossEntropy: %w", err)
	}
	return op.Apply("CrossEntropy", crossEntropy{}, op.Form{Dtype: logits.Dtype()}, logits, labels)
}

func checkLabels(logits, labels *G.Node) error {
	x, err := op.FloatFormOf("logits", logits)
	if err != nil {
		return err
	}
	y, err := op.FormOf("labels", labels)
	switch {
	case err != nil:
		return err
	case len(x.Shape) != 2:
		return fmt.Errorf("%w: logits is %v, want (N,C)", ops.ErrShape, x.Shape)
	case !slices.Equal(y.Shape, x.Shape[:1]):
		return fmt.Errorf("%w: labels is %v, want %v for logits %v", ops.ErrShape, y.Shape, x.Shape[:1], x.Shape)
	case y.Dtype != G.Int:
		return fmt.Errorf("%w: labels is %v, want int", ops.ErrType, y.Dtype)
	}
	return nil
}

// crossEntropy takes the logits and the labels.
type crossEntropy struct{}

func (crossEntropy) Run(out op.Tensor, in []op.Tensor) error {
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

func (crossEntropy) Backward(int) op.Kernel { return crossEntropyGrad{} }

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
		return fmt.Errorf("CrossEntropy: %w: labels[%d] is %d, want 0 to %d", ops.ErrOption, i, label, classes-1)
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
