package layer

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/cpu/window"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// This file checks the layers' arguments, and makes their terms. Package nn documents each. A bias may be nil.

// ConvOf returns a convolution. w is (out, in/groups, sides...).
func ConvOf(x, w, bias *op.Term, win Window) (*op.Term, error) {
	g, out, err := ConvGeometry(x, w, bias, win)
	if err != nil {
		return nil, err
	}
	return op.Call("Conv", Conv{Geometry: g, Slope: Identity}, out, present(x, w, bias)...), nil
}

// ConvGeometry checks the arguments of [ConvOf], and returns its geometry and the form of its result.
func ConvGeometry(x, w, bias *op.Term, win Window) (g window.Geometry, out op.Form, err error) {
	groups, err := win.groups(x, w, "Groups")
	if err != nil {
		return g, out, err
	}
	if len(w.Shape) != len(x.Shape) || w.Shape[1] != x.Shape[1]/groups || w.Shape[0]%groups != 0 {
		return g, out, fmt.Errorf("%w: w is %v, want (out, %d) and %d sides for x %v, with out a multiple of Groups %d",
			kernels.ErrShape, w.Shape, x.Shape[1]/groups, len(x.Shape)-2, x.Shape, groups)
	}
	g, out, err = win.over(x.Form, w.Shape[0], w.Shape[2:])
	return g, out, cmp.Or(checkBias(x, bias, w.Shape[0]), err)
}

// TransposedOf returns a transposed convolution. w is (in, out/groups, sides...).
func TransposedOf(x, w, bias *op.Term, win Window) (*op.Term, error) {
	groups, err := win.groups(x, w, "Groups", "OutputPad")
	if err != nil {
		return nil, err
	}
	if len(w.Shape) != len(x.Shape) || w.Shape[0] != x.Shape[1] {
		return nil, fmt.Errorf("%w: w is %v, want (%d, out/groups) and %d sides for x %v", kernels.ErrShape, w.Shape, x.Shape[1], len(x.Shape)-2, x.Shape)
	}
	g, out, err := win.under(x.Form, w.Shape[1]*groups, w.Shape[2:])
	if err := cmp.Or(err, checkBias(x, bias, g.Inputs)); err != nil {
		return nil, err
	}
	return op.Call("ConvTranspose", Transposed{g, Identity}, out, present(x, w, bias)...), nil
}

// groups checks what both convolutions have in common.
func (w Window) groups(x, weight *op.Term, options ...string) (int, error) {
	groups := cmp.Or(w.Groups, 1)
	err := cmp.Or(checkPlanes(x.Form), checkType(x, "w", weight), w.takesOnly(options...))
	if err == nil && (groups < 0 || x.Shape[1]%groups != 0) {
		err = fmt.Errorf("%w: Groups is %d, want a divisor of the %d channels of x %v", kernels.ErrOption, groups, x.Shape[1], x.Shape)
	}
	return groups, err
}

// LinearOf returns x·wᵀ + bias.
func LinearOf(x, w, bias *op.Term) (*op.Term, error) {
	last := len(x.Shape) - 1
	switch {
	case last < 0:
		return nil, fmt.Errorf("%w: x is a scalar, want (..., in)", kernels.ErrShape)
	case len(w.Shape) != 2 || w.Shape[1] != x.Shape[last]:
		return nil, fmt.Errorf("%w: w is %v, want (out, %d) for x %v", kernels.ErrShape, w.Shape, x.Shape[last], x.Shape)
	case !x.IsFloat():
		return nil, fmt.Errorf("%w: x is %v, want float32 or float64", kernels.ErrType, x.Dtype)
	}
	if err := cmp.Or(checkType(x, "w", w), checkBias(x, bias, w.Shape[0])); err != nil {
		return nil, err
	}
	out := op.Form{Dtype: x.Dtype, Shape: slices.Concat(x.Shape[:last], w.Shape[:1])}
	return op.Call("Linear", Linear{Slope: Identity}, out, present(x, w, bias)...), nil
}

// MaxPoolOf returns the greatest element of each window. An empty Stride is the size.
func MaxPoolOf(x *op.Term, size []int, win Window) (*op.Term, error) {
	g, out, err := win.pool(x.Form, size)
	if err := cmp.Or(err, win.takesOnly("Ceil")); err != nil {
		return nil, err
	}
	return op.Call("MaxPool", MaxPool{g, Identity}, out, x), nil
}

// AvgPoolOf returns the mean of each window. An empty Stride is the size.
func AvgPoolOf(x *op.Term, size []int, win Window) (*op.Term, error) {
	const mostTaps = 1 << 20
	g, out, err := win.pool(x.Form, size)
	switch err := cmp.Or(err, win.takesOnly("Ceil", "ExcludePad")); {
	case err != nil:
		return nil, err
	case g.Size == g.In && g.Out == unitStep && g.Pad == [3]int{} && g.Dilation == unitStep:
		return array.Mean.Of(x.Shaped(out.Size(), window.Count(g.In)), 1).As(out), nil
	case float64(g.Size[0])*float64(g.Size[1]*g.Size[2]) > mostTaps:
		return nil, fmt.Errorf("%w: size is %v, want at most %d pixels, or all of x", kernels.ErrSize, size, mostTaps)
	}
	k := AvgPool{Geometry: g}
	if !win.ExcludePad {
		k.Before, k.After = g.Pad, triple(win.PadEnd, 0)
	}
	return op.Call("AvgPool", k, out, x), nil
}

// UpsampleOf repeats each pixel by a whole factor along each axis.
func UpsampleOf(x *op.Term, factor []int) (*op.Term, error) {
	if err := checkPlanes(x.Form); err != nil {
		return nil, err
	}
	if err := checkSteps("factor", factor, 1, x.Shape); err != nil {
		return nil, err
	}
	g, out, err := (&Window{Stride: factor}).under(x.Form, x.Shape[1], factor)
	if err != nil {
		return nil, err
	}
	return op.Call("Upsample", Upsample{g}, out, x), nil
}

func checkType(x *op.Term, name string, t *op.Term) error {
	if t.Dtype != x.Dtype {
		return fmt.Errorf("%w: %s is %v, want %v as x is", kernels.ErrType, name, t.Dtype, x.Dtype)
	}
	return nil
}

func checkBias(x, bias *op.Term, outputs int) error {
	if bias == nil {
		return nil
	}
	err := checkType(x, "bias", bias)
	if err == nil && !slices.Equal(bias.Shape, []int{outputs}) {
		err = fmt.Errorf("%w: bias is %v, want [%d], a number for each output channel", kernels.ErrShape, bias.Shape, outputs)
	}
	return err
}

// present leaves out a nil bias.
func present(x, w, bias *op.Term) []*op.Term {
	if bias == nil {
		return []*op.Term{x, w}
	}
	return []*op.Term{x, w, bias}
}
