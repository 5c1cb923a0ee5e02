package nn

import (
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// A PadMode says what [Pad] puts beyond an edge.
type PadMode int

// The modes have PyTorch's names. The examples put two elements after 1 2 3.
const (
	Constant  = PadMode(array.PadConstant) // 0 0, or the Value
	Reflect   = PadMode(array.PadReflect)  // 2 1
	Replicate = PadMode(array.PadEdge)     // 3 3
	Circular  = PadMode(array.PadWrap)     // 1 2
)

// Padding says how many elements [Pad] adds to the last axes, in their order: (H,W) for an image.
// A negative count crops.
type Padding struct {
	Before []int
	After  []int // if nil, as Before
	Mode   PadMode
	Value  float64
}

// Pad extends the last axes of x.
func Pad(x *G.Node, p Padding) (*G.Node, error) {
	return compose("Pad", G.Nodes{x}, func(in []*op.Term) (*op.Term, error) {
		x := in[0]
		if p.After == nil {
			p.After = p.Before
		}
		switch {
		case len(p.Before) > len(x.Shape) || len(p.After) != len(p.Before):
			return nil, fmt.Errorf("%w: Before is %v and After is %v, want a count each for some last axes of x %v", kernels.ErrShape, p.Before, p.After, x.Shape)
		case p.Mode < Constant || p.Mode > Circular || p.Value != 0 && p.Mode != Constant:
			return nil, fmt.Errorf("%w: Mode is %d and Value is %v, want one of the four modes, and a value only for Constant", kernels.ErrOption, p.Mode, p.Value)
		}
		var value *op.Term
		if p.Value != 0 {
			value = op.Number(p.Value, x)
		}
		others := make([]int, len(x.Shape)-len(p.Before))
		return array.Pad(x, slices.Concat(others, p.Before), slices.Concat(others, p.After), array.PadMode(p.Mode), value), nil
	})
}
