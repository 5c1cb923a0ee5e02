package ops

import (
	"fmt"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
)

// Sum adds the elements of x along the given axes, which the result lacks. Negative
// axes count from the end. Without any, it adds all elements into a scalar.
//
// x is float32 or float64, with up to 8 axes. The sum is taken in float64, and has the
// same bits on every run. Unlike G.Sum, it is right on Gorgonia's own machines too.
func Sum(x *G.Node, axes ...int) (*G.Node, error) { return reduce("Sum", array.Sum, x, axes) }

// Mean is [Sum] divided by the number of terms.
func Mean(x *G.Node, axes ...int) (*G.Node, error) { return reduce("Mean", array.Mean, x, axes) }

// Max is like [Sum], but takes the greatest element, or NaN if there is one. Equal
// maxima share the gradient evenly, as in PyTorch's amax.
func Max(x *G.Node, axes ...int) (*G.Node, error) { return reduce("Max", array.Max, x, axes) }

func reduce(name string, s array.Statistic, x *G.Node, axes []int) (*G.Node, error) {
	f, err := op.FloatFormOf("x", x)
	var k array.Reduce
	if err == nil {
		k, f.Shape, err = array.NewReduce(s, f.Shape, axes)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return gorgonia.Apply(name, k, f, x)
}
