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

// Ignore is the label that [CrossEntropy] leaves out, as PyTorch does. It also fills up a smaller last batch.
const Ignore = -100

// CrossEntropy returns the scalar mean of -log softmax(logits)[label]. logits is (N,C), or (N,C,...)
// with a label for each pixel. labels is (N) or (N,...), of int or int64 from 0 to C-1. It stays finite
// for logits of any size.
//
// A label that is [Ignore] adds nothing to the loss, its gradient or the count. If all are, the mean is NaN.
func CrossEntropy(logits, labels *G.Node) (*G.Node, error) {
	return CrossEntropyIgnoring(logits, labels, Ignore)
}

// CrossEntropyIgnoring is [CrossEntropy] with another label to ignore, such as a segmentation's 255.
func CrossEntropyIgnoring(logits, labels *G.Node, ignored int) (*G.Node, error) {
	if err := checkLabels(logits, labels); err != nil {
		return nil, fmt.Errorf("CrossEntropy: %w", err)
	}
	return gorgonia.Compose("CrossEntropy", crossEntropy{ignored}, op.Form{Dtype: logits.Dtype()}, logits, labels)
}

type crossEntropy struct{ ignored int }

func (c crossEntropy) Compose(in []*op.Term) *op.Term {
	return layer.CrossEntropy(in[0], in[1], c.ignored)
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
	case len(x.Shape) < 2:
		return fmt.Errorf("%w: logits is %v, want (N,C,...)", kernels.ErrShape, x.Shape)
	case y.Dtype != G.Int && y.Dtype != G.Int64:
		return fmt.Errorf("%w: labels is %v, want int or int64", kernels.ErrType, y.Dtype)
	}
	if want := slices.Concat(x.Shape[:1], x.Shape[2:]); !slices.Equal(y.Shape, want) {
		return fmt.Errorf("%w: labels is %v, want %v for logits %v", kernels.ErrShape, y.Shape, want, x.Shape)
	}
	return nil
}
