package main

import (
	"errors"
	"io"
	"slices"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/examples/internal/progress"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/models/train"
	"github.com/gorgonia-spatial/spatial/ops"
)

type settings struct {
	smoothness float64
	steps      int
	affineOnly bool
}

// An aligner finds the move from a fixed picture to a moving one.
type aligner struct {
	settings
	level  // at the full size
	device *gpu.Device

	theta theta  // the affine part
	field volume // the whole move, in pixels
	bar   *progress.Bar
}

// The most pixels on which each stage works. A larger picture gets its field by interpolation.
const affinePixels, densePixels = 1 << 19, 1 << 22

// sizes lists the levels from coarse to fine. Each is twice as long as the one before.
func (a *aligner) sizes(mostPixels int) (sizes []size) {
	const coarsest = 40
	for factor := 1.0; len(sizes) == 0 || slices.Max(sizes[0]) > coarsest; factor *= 2 {
		if s := a.fixed.size().shrunk(factor); s.count() <= mostPixels {
			sizes = slices.Insert(sizes, 0, s)
		}
	}
	return sizes
}

func (a *aligner) align(log io.Writer) error {
	if err := a.alignAffine(log); err != nil {
		return err
	}
	a.field = a.theta.field(a.fixed.size(), a.moving.size())
	if a.affineOnly {
		return nil
	}
	return a.alignDense(log)
}

// alignAffine follows several guesses at the coarsest size, and the best of them on to the finest.
func (a *aligner) alignAffine(log io.Writer) error {
	sizes := a.sizes(affinePixels)
	a.bar = progress.New(log, "affine", (1+searchCount+len(sizes))*a.steps)
	defer a.bar.Close()
	guesses := append([]guess{{theta: identity(len(sizes[0]))}}, a.search()...)
	for i, g := range guesses {
		l := a.shrunk(sizes[0], g.theta)
		t, err := a.fitAffine(l, g.theta)
		if err != nil {
			return err
		}
		guesses[i] = l.rate(t)
	}
	guesses[0].score += 0.005 // so that a symmetric shape is not turned for nothing
	a.theta = slices.MaxFunc(guesses, byScore).theta
	for _, s := range sizes {
		var err error
		if a.theta, err = a.fitAffine(a.shrunk(s, a.theta), a.theta); err != nil {
			return err
		}
	}
	return nil
}

// spacing is the distance, in a level's pixels, between the knots from which its field is interpolated.
// A field of one flow for each pixel would fit the noise, and get stuck sooner.
const spacing = 3

// alignDense adds a field to the matrix. Each level starts from the knots of the one before.
func (a *aligner) alignDense(log io.Writer) error {
	sizes := a.sizes(densePixels)
	a.bar = progress.New(log, "dense", (len(sizes)+1)*a.steps)
	defer a.bar.Close()
	knots, units := newVolume(len(a.theta), sizes[0]), a.moving.size()
	for _, s := range sizes {
		l, counts := a.shrunk(s, a.theta), make(size, len(s))
		for axis, n := range s {
			counts[axis] = (n+spacing-2)/spacing + 1
		}
		knots, units = interpolated(knots, counts, units, l.moving.size()), l.moving.size()
		if err := a.fitDense(a.detail(l), knots); err != nil {
			return err
		}
	}
	if err := a.sharpen(sizes[len(sizes)-1], knots); err != nil {
		return err
	}
	a.bar.Add(a.steps)       // in case it took none
	const mostSqueeze = 0.05 // of what the matrix leaves of a pixel
	dense := interpolated(knots, a.fixed.size(), units, a.moving.size())
	unfold(dense, a.field, mostSqueeze*growth(a.theta.inPixels(a.fixed.size(), a.moving.size())))
	a.field = a.field.plus(dense)
	return nil
}

func (a *aligner) fitAffine(l level, start theta) (theta, error) {
	s, values := l.fixed.size(), start.view()
	g := &graph{ExprGraph: G.NewGraph()}
	weight := g.input("theta", values)
	loss := g.mismatch(l, start.field(s, l.moving.size()), func(moving *G.Node) *G.Node {
		return G.Must(ops.Warp(moving, weight, l.fixed.Shape[2:], ops.Sampling{Padding: ops.Border}))
	})
	err := a.descend(g, loss, weight, 0.5/float64(slices.Max(s))) // a quarter of a pixel
	t := identity(len(s))
	for i, x := range values.Data {
		t[i/(len(s)+1)][i%(len(s)+1)] = float64(x)
	}
	return t, err
}

// detail returns what the field is fitted to. The full size is blurred first, as no averaging has calmed its noise.
func (a *aligner) detail(l level) level {
	if l.fixed.size().equal(a.fixed.size()) {
		l = l.filtered(volume.blurred)
	}
	return l.filtered(volume.detail)
}

// sharpen fits the full size again without that blur, if its finest detail is more than noise.
func (a *aligner) sharpen(s size, knots volume) error {
	const agreement = 0.85
	if !s.equal(a.fixed.size()) {
		return nil
	}
	l := a.shrunk(s, a.theta).filtered(volume.detail)
	if l.match(a.theta.field(s, l.moving.size()).plus(interpolated(knots, s, s, s))).correlation < agreement {
		return nil
	}
	return a.fitDense(l, knots)
}

// fitDense improves the knots in place.
func (a *aligner) fitDense(l level, knots volume) error {
	g, s := &graph{ExprGraph: G.NewGraph()}, l.fixed.size()
	weight, affine := g.input("knots", knots.view()), a.theta.field(s, l.moving.size())
	dense := G.Must(ops.Warp(weight, g.constant("identity", volume(identity(len(s)).view())), l.fixed.Shape[2:], betweenKnots))
	mismatch := g.mismatch(l, affine.plus(interpolated(knots, s, s, s)), func(moving *G.Node) *G.Node {
		// Bilinear blurs most between pixels, which would pull the flow towards whole numbers or away from them.
		return G.Must(ops.Displace(moving, G.Must(G.Add(g.constant("affine", affine), dense)), ops.Sampling{Padding: ops.Border, Mode: ops.Bicubic}))
	})
	penalty := times(G.Must(ops.SmoothnessPenalty(weight)), a.smoothness/spacing/spacing)
	const rate = 0.2 // pixels a step
	// A mean's gradient is so small for one pixel of millions that Adam's epsilon would hide it.
	return a.descend(g, times(G.Must(G.Add(mismatch, penalty)), float64(s.count())), weight, rate)
}

func times(x *G.Node, factor float64) *G.Node {
	return G.Must(G.Mul(x, G.NewConstant(float32(factor))))
}

func (a *aligner) descend(g *graph, loss, weight *G.Node, rate float64) (err error) {
	trainer, err := train.New(loss, a.device, train.Group{Weights: G.Nodes{weight}, Rate: rate})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, trainer.Close()) }()
	if err := trainer.Keep(g.constants...); err != nil {
		return err
	}
	a.bar.Note("at %v", g.size)
	for step := range a.steps {
		if _, err := trainer.Step(train.Cosine(step, a.steps)); err != nil {
			return err
		}
		a.bar.Add(1)
	}
	return nil
}

// A graph is one level's. Its shapes fit by construction, so its ops cannot fail.
type graph struct {
	*G.ExprGraph
	size      size
	constants G.Nodes
}

// input shares the view's memory.
func (g *graph) input(name string, v kernels.View[float32]) *G.Node {
	return G.NodeFromAny(g.ExprGraph, tensor.New(tensor.WithShape(v.Shape...), tensor.WithBacking(v.Data)), G.WithName(name))
}

func (g *graph) constant(name string, v volume) *G.Node {
	g.constants = append(g.constants, g.input(name, v.view()))
	return g.constants[len(g.constants)-1]
}

// mismatch returns the mean of d²/(1+d²), where d is the moved picture less the fixed one. Unlike
// d² it levels off, so what only one of them shows pulls little. Their overlap,
// brightness and contrast are taken once, under the field at the start.
func (g *graph) mismatch(l level, start volume, move func(moving *G.Node) *G.Node) *G.Node {
	m := l.match(start)
	g.size = l.fixed.size()
	moved := move(g.constant("moving", l.moving.standardised(m.moving)))
	difference := G.Must(G.Sub(moved, g.constant("fixed", l.fixed.standardised(m.fixed))))
	square := G.Must(G.Square(difference))
	bounded := G.Must(G.HadamardDiv(square, G.Must(G.Add(square, G.NewConstant(float32(1))))))
	return G.Must(ops.Mean(G.Must(G.HadamardProd(bounded, g.constant("overlap", m.weights())))))
}
