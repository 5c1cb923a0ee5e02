package ops

import (
	"fmt"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/sampling"
)

// GridSample reads x at the positions in grid.
//
// For images, x is (N,C,H,W), grid is (N,H',W',2) and the result is (N,C,H',W'). For
// volumes, x is (N,C,D,H,W), grid is (N,D',H',W',3) and the result is (N,C,D',H',W').
// The grid's last axis is x, y, z, from -1 to 1 unless s.Pixels is set. A batch of
// 1 on either side serves every item of the other.
//
// The result has the grid's type, float32 or float64, and gradients reach both
// inputs. x has that type too, or is uint8, uint16 or int16: it then keeps its range and
// has no gradient, and the grid's gradient takes a floating-point copy of it.
// s.Antialias is refused.
func GridSample(x, grid *G.Node, s Sampling) (*G.Node, error) {
	return sample(device.GridSample(s), x, grid, nil)
}

// Warp is [GridSample] on the result of [AffineGrid], but no grid is built, forward
// or backward.
//
// For images, x is (N,C,H,W), theta is (N,2,3) or a homography (N,3,3), and size is
// (H', W'). For volumes, x is (N,C,D,H,W), theta is (N,3,4) and size is (D', H', W').
// Theta maps output positions to source positions. The result is (N,C,size...).
// Batches, types and gradients are as in GridSample, and s.Antialias is allowed.
func Warp(x, theta *G.Node, size []int, s Sampling) (*G.Node, error) {
	return sample(device.Warp(s), x, theta, size)
}

// Patches cuts a rotated square round each keypoint.
//
// x is (1,C,H,W), or (K,C,H,W) for an image a keypoint. keypoints is (K,4): x, y,
// size, and angle in degrees clockwise, as OpenCV gives them, always in pixels.
// A patch spans magnification times its keypoint's size, and the result is
// (K,C,size,size). Types and gradients are as in [GridSample], and s.Antialias is
// allowed.
func Patches(x, keypoints *G.Node, size int, magnification float64, s Sampling) (*G.Node, error) {
	if err := check.Magnification(magnification); err != nil {
		return nil, fmt.Errorf("Patches: %w", err)
	}
	return sample(device.Patches(magnification, s), x, keypoints, []int{size, size})
}

func sample(k device.Sampler, x, guide *G.Node, size []int) (*G.Node, error) {
	out, err := sampledForm(k, x, guide, size)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", k.Op, err)
	}
	return gorgonia.Apply(k.Op, sampling.Sample(k), out, x, guide)
}

// sampledForm checks the arguments and returns the form of the result.
func sampledForm(k device.Sampler, x, guide *G.Node, size []int) (op.Form, error) {
	if err := k.Options.Validate(); err != nil {
		return op.Form{}, err
	}
	if err := check.Antialias(k.Guide, k.Options.Antialias); err != nil {
		return op.Form{}, err
	}
	src, err := op.FormOf("x", x)
	if err != nil {
		return op.Form{}, err
	}
	f, err := op.FloatFormOf(k.Guide.String(), guide)
	if err != nil {
		return op.Form{}, err
	}
	if err := sampling.CheckSource(src.Dtype, f.Dtype, k.Guide.String()); err != nil {
		return op.Form{}, err
	}
	f.Shape, err = check.OutputShape(k.Guide, check.Shape("x", src.Shape...), check.Shape(k.Guide.String(), f.Shape...), size)
	if err != nil {
		return op.Form{}, err
	}
	return f, check.Fills(k.Options.Fills.Values(), f.Shape[1])
}
