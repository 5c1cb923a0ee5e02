package nn

import (
	"fmt"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/layer"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// MaxPool takes the greatest element of each window of size (H,W) or (D,H,W), as PyTorch's
// max_pool2d and max_pool3d do. Pad is at most half the dilated size, and PadEnd less than all of it.
// Padding is never the greatest. The first of equal maxima gets the whole gradient. A window with a NaN gives NaN.
func MaxPool(x *G.Node, size []int, win Window) (*G.Node, error) {
	return pool("MaxPool", layer.MaxPoolOf, x, size, win)
}

// AvgPool takes the mean of each window of size (H,W) or (D,H,W), as PyTorch's avg_pool2d and
// avg_pool3d do. The pads are as in [MaxPool], and count as zeros unless ExcludePad is set. A window has
// at most 2²⁰ pixels, or else is all of x.
func AvgPool(x *G.Node, size []int, win Window) (*G.Node, error) {
	return pool("AvgPool", layer.AvgPoolOf, x, size, win)
}

func pool(name string, build func(*op.Term, []int, layer.Window) (*op.Term, error), x *G.Node, size []int, win Window) (*G.Node, error) {
	_, err := imageForm(x)
	for i, side := range size {
		if i < len(win.Dilation) {
			side = (side-1)*win.Dilation[i] + 1
		}
		if err == nil && side > 0 && (i < len(win.Pad) && win.Pad[i] > side/2 || i < len(win.PadEnd) && win.PadEnd[i] >= side) {
			err = fmt.Errorf("%w: Pad is %v and PadEnd %v, want at most half of size %v, and less than all of it", kernels.ErrOption, win.Pad, win.PadEnd, size)
		}
	}
	return addLayer(name, err, G.Nodes{x}, func(in []*op.Term) (*op.Term, error) { return build(in[0], size, layer.Window(win)) })
}

// Upsample repeats each pixel of x by a whole factor along each of (H,W) or (D,H,W): PyTorch's
// interpolate in its nearest mode. For other sizes and modes, use ops.Warp.
func Upsample(x *G.Node, factor []int) (*G.Node, error) {
	_, err := imageForm(x)
	return addLayer("Upsample", err, G.Nodes{x}, func(in []*op.Term) (*op.Term, error) { return layer.UpsampleOf(in[0], factor) })
}
