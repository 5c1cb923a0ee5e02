package plan

import (
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/inspect"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
)

// dropout makes the steps of G.Dropout or of its gradient, which Gorgonia divides by the
// chance to drop and not by that to keep. The op itself, run on ones, draws a mask in
// whichever mode it is in. Both passes multiply by that.
func (b *builder) dropout(n *G.Node, f op.Form) (value, error) {
	inputs, forward := inspect.Inputs(n), n
	if len(inputs) > 1 { // they end with the result and its gradient
		forward = inputs[len(inputs)-2]
	}
	if _, drawn := b.masks[forward]; !drawn {
		ones := value{f, &buffer{bytes: f.Bytes(), constant: true, host: op.Allocate(f.Bytes())}}
		if err := number(1).Run(f.In(ones.host), nil); err != nil {
			return value{}, err
		}
		draw := newStep("Dropout's mask", forward.ID(), fallback{forward.Op()}, []value{ones}, f)
		b.steps, b.masks[forward] = append(b.steps, draw), draw.out[0]
	}
	s, err := b.step(n, array.Mul, inputs[len(inputs)-1:], f)
	if err != nil {
		return value{}, err
	}
	s.in = append(s.in, b.masks[forward])
	return s.out[0], nil
}

// startBatchNorm gives a BatchNorm that has never run its first running variance, of 1.
// Gorgonia leaves that to its own machines.
func startBatchNorm(o G.Op) error {
	norm, ok := o.(*G.BatchNormOp)
	if !ok {
		return nil
	}
	_, variance := norm.Stats()
	t, err := op.TensorOf(variance, op.Form{Dtype: variance.Dtype(), Shape: variance.Shape()})
	if err != nil || slices.Max(t.Raw) > 0 {
		return err
	}
	return norm.Reset()
}
