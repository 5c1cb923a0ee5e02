package ops

import (
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/sampling"
)

// SmoothnessPenalty returns a scalar that grows as a field, such as the flow of [Displace],
// gets rough. For each axis it takes the mean squared step between neighbouring pixels, over
// all items and channels, and it adds those means. An axis of length 1 adds nothing.
//
// field is (N,C,H,W) or (N,C,D,H,W), float32 or float64. The penalty and its gradient each
// read it once, and have the same bits on every run.
func SmoothnessPenalty(field *G.Node) (*G.Node, error) {
	const name = "SmoothnessPenalty"
	f, err := op.FloatFormOf("field", field)
	if err != nil {
		return nil, check.Named(name, err)
	}
	sizes, err := check.SmoothnessPenalty(check.Array{}, check.Shape("field", f.Shape...))
	if err != nil {
		return nil, check.Named(name, err)
	}
	return gorgonia.Apply(name, sampling.Smoothness{Sizes: sizes}, op.Form{Dtype: f.Dtype}, field)
}
