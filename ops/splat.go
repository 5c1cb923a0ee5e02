package ops

import (
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/sampling"
)

// Splat is forward warping, and the adjoint of [Displace]: each pixel of x is added where its flow
// points, shared out with the weights by which Displace would read there.
//
// For images, x and the result are (N,C,H,W) and flow is (N,2,H,W). For volumes they are
// (N,C,D,H,W) and (N,3,D,H,W). The flow, batches, types and gradients are as in Displace.
//
// Under Zeros, what lands outside is lost, and Fill plays no part. Other paddings bring it
// back to the pixels that they would read. A pixel whose flow is NaN goes nowhere.
func Splat(x, flow *G.Node, s Sampling) (*G.Node, error) {
	_, err := sampledForm(device.Displace(s), x, flow, nil)
	if err == nil {
		_, err = check.Splat(check.Shape("x", x.Shape()...), check.Shape("flow", flow.Shape()...))
	}
	if err != nil {
		return nil, check.Named("Splat", err)
	}
	nodes, err := gorgonia.Add("Splat", G.Nodes{x, flow}, func(in []*op.Term) []*op.Term { return []*op.Term{sampling.Splat(in[0], in[1], s)} })
	if err != nil {
		return nil, err
	}
	return nodes[0], nil
}
