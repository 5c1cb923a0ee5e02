package main

import (
	"time"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/internal/testkit/boxes"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/machine"
)

// A graphCall runs a graph on our machine.
type graphCall struct{ machine *machine.Machine }

func newGraphCall(outputs ...*G.Node) (*graphCall, error) {
	m, err := machine.New(outputs[0].Graph().SubgraphRoots(outputs...), nil)
	return &graphCall{m}, err
}

func (c *graphCall) turn(length time.Duration) (float64, error) {
	return bestOf(c.machine.RunAll)(length)
}

func (c *graphCall) close() { _ = c.machine.Close() }

func input(g *G.ExprGraph, name string, a npy.Array) *G.Node {
	return G.NodeFromAny(g, tensor.New(tensor.WithShape(a.Shape...), tensor.WithBacking(a.Data)), G.WithName(name))
}

func samplerGraph(s sampler, p *problem) (*graphCall, error) {
	g := G.NewGraph()
	src, guide := input(g, "src", p.inputs["src"]), input(g, "guide", p.inputs["guide"])
	var out *G.Node
	var err error
	switch s.op {
	case opPatches:
		out, err = ops.Patches(src, guide, patchSide, 1, s.sampling)
	case opWarp:
		out, err = ops.Warp(src, guide, p.task.Size, s.sampling)
	default:
		out, err = ops.GridSample(src, guide, s.sampling)
	}
	if err != nil {
		return nil, err
	}
	outputs := G.Nodes{out}
	if s.gradients {
		upstream := input(g, "upstream", p.inputs["upstream"])
		if outputs, err = G.Backpropagate(outputs, G.Nodes{upstream}, G.Nodes{src, guide}); err != nil {
			return nil, err
		}
	}
	return newGraphCall(outputs...)
}

func suppressionGraph(set boxes.Set[float32], iou float64) (*graphCall, error) {
	g, n := G.NewGraph(), len(set.Scores)
	found, err := ops.NMS(input(g, "boxes", npy.Of(set.Boxes, 1, n, 4)), input(g, "scores", npy.Of(set.Scores, 1, n)), iou, ops.Suppression{})
	if err != nil {
		return nil, err
	}
	return newGraphCall(found.Indices, found.Count)
}
