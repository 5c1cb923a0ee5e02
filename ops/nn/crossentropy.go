package nn

import (
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/layer"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// CrossEntropy returns the scalar mean of -log softmax(logits)[label] over a batch.
// logits is (N,C), and labels is (N) of tensor.Int from 0 to C-1. It stays finite for
// logits of any size, which Gorgonia's SoftMax does not.
func CrossEntropy(logits, labels *G.Node) (*G.Node, error) {
	if err := checkLabels(logits, labels); err != nil {
		return nil, fmt.Errorf("CrossEntropy: %w", err)
	}
	return gorgonia.Apply("CrossEntropy", layer.CrossEntropy{}, op.Form{Dtype: logits.Dtype()}, logits, labels)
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
		return fmt.Errorf("%w: logits is %v, want (N,C)", kernels.ErrShape, x.Shape)
	case !slices.Equal(y.Shape, x.Shape[:1]):
		return fmt.Errorf("%w: labels is %v, want %v for logits %v", kernels.ErrShape, y.Shape, x.Shape[:1], x.Shape)
	case y.Dtype != G.Int:
		return fmt.Errorf("%w: labels is %v, want int", kernels.ErrType, y.Dtype)
	}
	return nil
}
