package nn

import (
	"fmt"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/layer"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// MaxPool takes the greatest element of each window of size (H,W) or (D,H,W), as PyTorch's
// max_pool2d and max_pool3d do. Pad is at most half the size, and PadEnd less than the size.
// Padding is never the greatest. The first of equal maxima gets the whole gradient. A window with a NaN gives NaN.
func MaxPool(x *G.Node, size []int, win Window) (*G.Node, error) {
	k, out, err := newPool(x, size, win)
	if err != nil {
		return nil, fmt.Errorf("MaxPool: %w", err)
	}
	return gorgonia.Apply("MaxPool", k, out, x)
}

func newPool(x *G.Node, size []int, win Window) (k layer.MaxPool, out op.Form, err error) {
	in, err := imageForm(x)
	if err == nil {
		err = checkSteps("size", size, 1, in.Shape)
	}
	if err != nil {
		return k, out, err
	}
	k.Slope, win = layer.Identity, win.withDefaults(size)
	if k.Geometry, out, err = win.over(in, in.Shape[1], size); err != nil {
		return k, out, err
	}
	for i, side := range size {
		if win.Pad[i] > side/2 || win.PadEnd[i] >= side {
			return k, out, fmt.Errorf("%w: Pad is %v and PadEnd %v, want at most half of size %v, and less than all of it", kernels.ErrOption, win.Pad, win.PadEnd, size)
		}
	}
	return k, out, nil
}

// Upsample repeats each pixel of x by a whole factor along each of (H,W) or (D,H,W): PyTorch's
// interpolate in its nearest mode. For other sizes and modes, use ops.Warp.
func Upsample(x *G.Node, factor []int) (*G.Node, error) {
	in, err := imageForm(x)
	if err == nil {
		err = checkSteps("factor", factor, 1, in.Shape)
	}
	if err != nil {
		return nil, fmt.Errorf("Upsample: %w", err)
	}
	out := op.Form{Dtype: in.Dtype, Shape: []int{in.Shape[0], in.Shape[1]}}
	for i, length := range in.Shape[2:] {
		if length > op.MaxElements/factor[i] {
			return nil, fmt.Errorf("Upsample: %w: x is %v and factor %v, want at most %d elements", kernels.ErrSize, in.Shape, factor, op.MaxElements)
		}
		out.Shape = append(out.Shape, length*factor[i])
	}
	// The windows of a pool over the result are the copies of one pixel.
	g, _, err := Window{}.withDefaults(factor).over(out, in.Shape[1], factor)
	if err != nil {
		return nil, fmt.Errorf("Upsample: %w", err)
	}
	return gorgonia.Apply("Upsample", layer.Upsample{Geometry: g}, out, x)
}
