package sampling

import (
	"fmt"
	"math"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/coord"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/internal/graph/reverse"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// This file differentiates the gradients of the samplers and of AffineGrid. Only those of a grid
// and a flow need a kernel: keypoints make a theta, and a theta makes a grid.

// The inputs of a sampler's gradient.
const source, guide, incoming = 0, 1, 2

// Derive implements [op.Kernel].
func (k Gradients) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	switch s := k.Options; {
	case s.Mode == kernels.Nearest || s.Mode == kernels.NearestHalfUp:
		if t.Output == guide || i == guide {
			return nil
		}
		return k.deriveSources(t, i, d)
	case t.Output == source:
		return k.deriveSources(t, i, d)
	case s.Antialias:
		return t.Refuse(t.In[i].Form, fmt.Errorf("%w under Antialias", op.ErrNoDerivative))
	}
	switch k.Guide {
	case check.Grid, check.Flow:
		return op.CallFor(k.Op+"GradGrad", Seconds(k), i, len(t.In), t.In[i].Form, append(slices.Clip(t.In), d)...)
	case check.Theta:
		return reverse.Through(t.In, i, d, k.byGrid)
	case check.Keypoints:
		return reverse.Through(t.In, i, d, k.byTheta)
	}
	return t.Refuse(t.In[i].Form, op.ErrNoDerivative)
}

// deriveSources is for the source's gradient, which is the transpose of sampling without a Fill.
func (k Gradients) deriveSources(t *op.Term, i int, d *op.Term) *op.Term {
	linear := Sample(k)
	linear.Options.Fill, linear.Options.Fills = 0, kernels.Fills{}
	switch y := op.Call(linear.Op, linear, t.In[incoming].Form, d, t.In[guide]); i {
	case guide:
		return y.Gradient(guide, t.In[incoming])
	case incoming:
		return y
	}
	return nil
}

// via returns the gradient of another kind of guide, in pixels, that reads where k's does.
func (k Gradients) via(kind check.Guide, other *op.Term, in []*op.Term) *op.Term {
	k.Guide, k.Options.Pixels, k.Magnification = kind, true, 0
	return op.CallFor(k.Op+"Grad", k, guide, 2, other.Form, in[source], other, in[incoming])
}

// byGrid is theta's gradient, by way of a grid. That has the very positions of the Warp, so that
// on a kink, where the identity puts every pixel, both derivatives take the same side.
func (k Gradients) byGrid(in []*op.Term) *op.Term {
	theta, size := in[guide], in[incoming].Shape[2:]
	form := op.Form{Dtype: theta.Dtype, Shape: slices.Concat(theta.Shape[:1], size, []int{len(size)})}
	grid := op.Call(k.Op+"Positions", positions{k.Options, in[source].Shape[2:]}, form, theta)
	return grid.Gradient(0, k.via(check.Grid, grid, in))
}

// Derive goes by the grid of a theta whose rows are scaled to pixels, which differs by a constant.
func (k positions) Derive(t *op.Term, _ int, d *op.Term) *op.Term {
	return reverse.Through(t.In, 0, d, func(in []*op.Term) *op.Term {
		theta := in[0]
		if !k.Options.Pixels {
			theta = array.Mul.Of(theta, array.Spread(k.rowScales(theta), theta.Shape))
		}
		return op.Call("AffineGrid", Grid{k.Options}, t.Form, theta)
	})
}

func (k positions) rowScales(theta *op.Term) *op.Term {
	scales := make([]*op.Term, theta.Shape[1])
	for row := range scales {
		scale := 1.0
		if row < len(k.Source) {
			scale = coord.Units{AlignCorners: k.Options.AlignCorners}.Frame(k.Source[len(k.Source)-1-row]).Half
		}
		scales[row] = op.Number(scale, theta).Shaped(1, 1, 1)
	}
	return array.Concat(1, scales...)
}

// byTheta is the gradient of keypoints, by way of their matrices.
func (k Gradients) byTheta(in []*op.Term) *op.Term {
	side := float64(in[incoming].Shape[2])
	matrices := func(points []*op.Term) *op.Term {
		field := func(i int) *op.Term { return array.Slice(points[0], 1, i, i+1) }
		step, angle := array.Div.With(field(2), side/k.Magnification), array.Mul.With(field(3), math.Pi/180)
		a, b := array.Mul.Of(step, array.Cos.Of(angle)), array.Mul.Of(step, array.Sin.Of(angle))
		corner := func(centre, diagonal *op.Term) *op.Term {
			return array.Sub.Of(centre, array.Mul.With(diagonal, (side-1)/2))
		}
		return array.Concat(1, a, array.Neg.Of(b), corner(field(0), array.Sub.Of(a, b)), b, a, corner(field(1), array.Add.Of(a, b))).Shaped(a.Size(), 2, 3)
	}
	points := in[guide : guide+1]
	return reverse.Through(points, 0, k.via(check.Theta, matrices(points), in), matrices)
}

// Derive implements [op.Kernel].
func (k GridGrad) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	form := t.In[1].Form
	if rank := len(form.Shape) - 2; t.Shape[1] > rank {
		return reverse.Through(t.In, i, d, func(in []*op.Term) *op.Term {
			return reverse.Through(in[:1], 0, in[1], func(theta []*op.Term) *op.Term { return Grid(k).project(theta[0], form) })
		})
	}
	if i == 0 {
		return nil
	}
	return op.Call("AffineGrid", Grid(k), form, d)
}

// project is the grid of a homography, as the quotient of two affine ones. On the horizon it is 0, and so are its slopes.
func (k Grid) project(theta *op.Term, form op.Form) *op.Term {
	last := array.Slice(theta, 1, 2, 3)
	numerator, divisor := op.Call("AffineGrid", k, form, array.Slice(theta, 1, 0, 2)), op.Call("AffineGrid", k, form, array.Concat(1, last, last))
	return array.Div.Of(array.Mul.Of(numerator, array.NotEqual.With(divisor, 0)), array.Add.Of(divisor, array.Equal.With(divisor, 0)))
}
