package main

import (
	_ "embed"
	"math/rand/v2"
	"slices"
	"time"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/nn"
	"github.com/gorgonia-spatial/spatial/transform"
)

//go:embed deform.py
var deformScript []byte

func deformTable() table {
	const withGradients = "The same, and all its gradients"
	return table{title: "Deformable ops and splatting", turn: 200 * time.Millisecond, rows: []workload{
		{"deform/attention", "Deformable attention: 8,400 pixels in 3 levels, 8 heads of 32, 300 queries, 4 points", []string{pytorch}, 6, 15, deformable{"attention", false}},
		{"deform/attention-grad", withGradients, []string{pytorch}, 4, 10, deformable{"attention", true}},
		{"deform/conv", "Deformable convolution of 1×64×64×64 by 64 filters of 3×3, with a mask", []string{torchvision}, 12, 20, deformable{"conv", false}},
		{"deform/conv-grad", withGradients, []string{torchvision}, 25, 40, deformable{"conv", true}},
		{"deform/splat", "Splatting 1×4×256×448", []string{pytorch}, 4, 8, deformable{"splat", false}},
		{"deform/splat-grad", withGradients, []string{pytorch}, 4, 8, deformable{"splat", true}},
	}, note: "Ours run as graphs. PyTorch composes attention from grid_sample, and splatting from index_add. Attention's positions are " +
		"uniform, and the offsets uniform within 2 pixels. The flow is smooth within 10 pixels, with half a pixel of noise."}
}

// A deformable is a function of deform.py.
type deformable struct {
	name      string
	gradients bool
}

func (o deformable) problem() (*problem, error) {
	g, rng := G.NewGraph(), rand.New(rand.NewPCG(1, 0))
	p := &problem{task: task{Op: o.name}, inputs: map[string]npy.Array{}, files: map[string][]byte{modelFile: deformScript}, tolerance: 1e-4}
	var inputs G.Nodes
	noise := func(name string, low, high float32, shape ...int) *G.Node {
		data := make([]float32, tensor.Shape(shape).TotalSize())
		for i := range data {
			data[i] = low + (high-low)*rng.Float32()
		}
		p.inputs[name] = npy.Of(data, shape...)
		inputs = append(inputs, input(g, name, p.inputs[name]))
		return inputs[len(inputs)-1]
	}
	var y *G.Node
	var err error
	switch o.name {
	case "attention":
		y, err = ops.DeformAttention(noise("x", -1, 1, 1, 8400, 8, 32), noise("positions", 0, 1, 1, 300, 8, 3, 4, 2), noise("weights", 0, 1.0/6, 1, 300, 8, 3, 4),
			[][]int{{80, 80}, {40, 40}, {20, 20}})
	case "conv":
		y, err = nn.DeformConv(noise("x", -1, 1, 1, 64, 64, 64), noise("offset", -2, 2, 1, 18, 64, 64), noise("mask", 0, 1, 1, 9, 64, 64),
			noise("w", -0.1, 0.1, 64, 64, 3, 3), noise("bias", -1, 1, 64), nn.Window{Pad: []int{1, 1}})
	default:
		x, flow := noise("x", 0, 1, 1, 4, 256, 448), noise("flow", -0.5, 0.5, 1, 2, 256, 448)
		if err = addSmoothFlow(p.inputs["flow"], rng); err == nil {
			y, err = ops.Splat(x, flow, ops.Sampling{})
		}
	}
	outputs := G.Nodes{y}
	if wrt := slices.Clone(inputs); err == nil && o.gradients {
		// Rounding puts a few positions on the other side of a kink.
		p.task.Op, p.strays = o.name+"_grad", 1e-3
		outputs, err = G.Backpropagate(outputs, G.Nodes{noise("upstream", -1, 1, y.Shape()...)}, wrt)
		outputs = append(G.Nodes{y}, outputs...)
	}
	if err != nil {
		return nil, err
	}
	call, err := newGraphCall(outputs...)
	p.run, p.close = call.machine.RunAll, call.close
	p.answers = func() (all []npy.Array) {
		for _, n := range outputs {
			all = append(all, npy.Of(n.Value().Data().([]float32), n.Shape()...))
		}
		return all
	}
	return p, err
}

func addSmoothFlow(flow npy.Array, rng *rand.Rand) error {
	values := flow.Data.([]float32)
	coarse, smooth := kernels.ViewOf(make([]float32, 2*5*8), 1, 2, 5, 8), kernels.ViewOf(make([]float32, len(values)), flow.Shape...)
	for i := range coarse.Data {
		coarse.Data[i] = 20*rng.Float32() - 10
	}
	err := kernels.Warp(smooth, coarse, transform.Theta2D[float32](transform.Scale2D(1, 1)), kernels.Sampling{AlignCorners: true})
	for i, v := range smooth.Data {
		values[i] += v
	}
	return err
}
