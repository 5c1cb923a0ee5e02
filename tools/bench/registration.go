package main

import (
	_ "embed"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/models/train"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/transform"
)

//go:embed registration.py
var registrationScript []byte

// A registrationStep is one step of Adam on a flow for each voxel, against the squared difference
// of two volumes and a smoothness penalty. The first losses of the two sides are compared.
type registrationStep struct {
	file  string // of the moving volume
	shape []int  // of the one that is made if there is no file
}

func registrationRow(file string) workload {
	title := "A step of dense registration of a made-up volume of 24×96×128, with a smoothness penalty"
	if file != "" {
		title = "A step of dense registration of the given volume, with a smoothness penalty"
	}
	return workload{"model/registration", title, []string{pytorch}, 2, 5, registrationStep{file, []int{24, 96, 128}}}
}

func (s registrationStep) problem() (*problem, error) {
	onCPU, err := s.start(nil)
	if err != nil {
		return nil, err
	}
	return onCPU.problem("registration_step", registrationScript, s.start), nil
}

func (s registrationStep) start(d *gpu.Device) (*learner, error) {
	const rate, smoothness = 0.1, float32(0.05)
	inputs, err := s.inputs()
	if err != nil {
		return nil, err
	}
	g, first := G.NewGraph(), inputs["flow"]
	fixed, moving := input(g, "fixed", inputs["fixed"]), input(g, "moving", inputs["moving"])
	flow := input(g, "flow", npy.Of(slices.Clone(npy.Values[float32](first)), first.Shape...))
	moved := G.Must(ops.Displace(moving, flow, ops.Sampling{Padding: ops.Border}))
	mismatch := G.Must(ops.Mean(G.Must(G.Square(G.Must(G.Sub(moved, fixed))))))
	loss := G.Must(G.Add(mismatch, G.Must(G.Mul(G.Must(ops.SmoothnessPenalty(flow)), G.NewConstant(smoothness)))))
	l, err := newLearner(loss, d, inputs, train.Group{Weights: G.Nodes{flow}, Rate: rate})
	if err != nil {
		return nil, err
	}
	return l, l.Keep(fixed, moving)
}

// inputs returns a volume, that volume deformed, and a flow of a like size to start from.
func (s registrationStep) inputs() (map[string]npy.Array, error) {
	rng, shape := rand.New(rand.NewPCG(1, 0)), s.shape
	var errs []error
	smooth := func(channels, knots int) kernels.View[float32] {
		coarse := kernels.ViewOf(make([]float32, channels*knots*knots*knots), 1, channels, knots, knots, knots)
		for i := range coarse.Data {
			coarse.Data[i] = 4*rng.Float32() - 2
		}
		v := kernels.ViewOf(make([]float32, channels*shape[0]*shape[1]*shape[2]), 1, channels, shape[0], shape[1], shape[2])
		errs = append(errs, kernels.Warp(v, coarse, transform.Theta3D[float32](transform.Scale3D(1, 1, 1)), kernels.Sampling{Padding: kernels.Border, AlignCorners: true}))
		return v
	}
	moving := smooth(1, 24)
	if s.file != "" {
		a, err := npy.Load(s.file)
		if err != nil {
			return nil, err
		}
		if shape = a.Shape; len(shape) != 3 || slices.Min(shape) < 2 {
			return nil, fmt.Errorf("%s is %v, want a volume (D,H,W)", s.file, shape)
		}
		moving = kernels.ViewOf(npy.Values[float32](a), 1, 1, shape[0], shape[1], shape[2])
		top := slices.Max(moving.Data)
		for i := range moving.Data {
			moving.Data[i] /= top
		}
	}
	fixed, flow := kernels.ViewOf(make([]float32, len(moving.Data)), moving.Shape...), smooth(3, 5)
	errs = append(errs, kernels.Displace(fixed, moving, smooth(3, 5), kernels.Sampling{Padding: kernels.Border}))
	return map[string]npy.Array{
		"fixed": npy.Of(fixed.Data, fixed.Shape...), "moving": npy.Of(moving.Data, moving.Shape...), "flow": npy.Of(flow.Data, flow.Shape...),
	}, errors.Join(errs...)
}
