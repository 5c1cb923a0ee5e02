package ops

import (
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/device"
)

// Displace reads x at each pixel's own position plus flow. No grid is built, forward
// or backward.
//
// For images, x is (N,C,H,W), flow is (N,2,H',W') and the result is (N,C,H',W'). For
// volumes, x is (N,C,D,H,W), flow is (N,3,D',H',W') and the result is (N,C,D',H',W').
// The flow's channels are x, y, z. Where its size is not that of x, their first pixels
// coincide and nothing is scaled.
//
// The flow is in pixels, whatever s.Pixels says. s.AlignCorners only says where
// Reflection mirrors, and s.Antialias is refused. Batches, types and gradients are as
// in [GridSample].
func Displace(x, flow *G.Node, s Sampling) (*G.Node, error) {
	return sample(device.Displace(s), x, flow, nil)
}
