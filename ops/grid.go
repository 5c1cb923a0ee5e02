package ops

import (
	"fmt"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/sampling"
)

// AffineGrid returns the source position that theta gives each output pixel.
//
// For images, size is (H, W), theta is (N,2,3) or a homography (N,3,3), and the
// grid is (N,H,W,2). For volumes, size is (D, H, W), theta is (N,3,4) and the grid
// is (N,D,H,W,3). The grid's last axis is x, y, z. Of the options, AlignCorners and
// Pixels matter. The gradient reaches theta.
//
// To sample by the grid as it is, [Warp] is faster and needs no memory for it.
func AffineGrid(theta *G.Node, size []int, s Sampling) (*G.Node, error) {
	out, err := gridForm(theta, size, s)
	if err != nil {
		return nil, fmt.Errorf("AffineGrid: %w", err)
	}
	return gorgonia.Apply("AffineGrid", sampling.Grid{Options: s}, out, theta)
}

func gridForm(theta *G.Node, size []int, s Sampling) (op.Form, error) {
	if err := s.Validate(); err != nil {
		return op.Form{}, err
	}
	f, err := op.FloatFormOf("theta", theta)
	if err != nil {
		return op.Form{}, err
	}
	f.Shape, err = check.GridShape(check.Shape("theta", f.Shape...), size)
	return f, err
}
