package grad

import (
	"errors"
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
)

// verifyGradients checks each input's gradient as an output, one order lower.
func (f *function) verifyGradients() error {
	r, err := f.replicate(f.start)
	var curved, gradients G.Nodes
	if err == nil {
		// Under a plain sum the last op's incoming gradient is constant, and its term would go untested.
		out := gorgonia.Leaf(r.Copies[f.out])
		curved, err = gorgonia.GradientNodes(array.Add.Of(out, array.Sqrt.Of(array.Add.With(array.Square.Of(out), 1))))
	}
	if err == nil {
		curved[0], err = weightedSum(curved[0], f.weights)
	}
	if err == nil {
		gradients, err = of(curved[0], f.copiesIn(r))
	}
	if err != nil {
		return fmt.Errorf("grad: %w", err)
	}
	lower := f.Checker
	lower.Order--
	lower.Seed++
	for i, gradient := range gradients {
		if err := lower.Verify(gradient, f.copiesIn(r)...); err != nil {
			nameGradient(err, f.inputs[i].Name())
			return err
		}
	}
	return nil
}

// nameGradient records in each mismatch whose gradient it was found in.
func nameGradient(err error, name string) {
	var joined interface{ Unwrap() []error }
	if !errors.As(err, &joined) {
		return
	}
	for _, each := range joined.Unwrap() {
		if m, ok := errors.AsType[*Mismatch](each); ok {
			m.Of = slices.Insert(m.Of, 0, name)
		}
	}
}
