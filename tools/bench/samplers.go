package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"unsafe"

	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/transform"
)

// The ops, as peer.py knows them.
const (
	opSample  = "sample"
	opWarp    = "warp"
	opResize  = "resize"
	opPatches = "patches"
	opNMS     = "nms"
)

const (
	gridNoise = 2  // the standard deviation, in pixels, that is added to a grid
	patchSide = 32 // with a magnification of 1, a keypoint of this size has scale 1
)

// A sampler describes a call of GridSample or Warp whose output is as large as
// its source, or a call of Patches. The source is uniform noise.
type sampler struct {
	op          string
	gradients   bool
	shape       []int  // of the source
	element     string // float32, float64 or uint8
	interleaved bool
	sampling    kernels.Sampling
	degrees     float64 // the batch's angles run evenly from this to its negative
	scale       float64 // source pixels for each output pixel
	random      bool    // the grid is uniform noise
	shared      bool    // one theta serves the batch
	patches     int
}

// sampled returns the float32, bilinear call with rotations within ±30°.
func sampled(op string, shape ...int) sampler {
	return sampler{op: op, shape: shape, element: "float32", degrees: 30, scale: 1}
}

// with returns s after a change.
func (s sampler) with(change func(*sampler)) sampler {
	change(&s)
	return s
}

// A number is a type of pixel that a .npy file holds too.
type number interface {
	kernels.Element
	npy.Number
}

func (s sampler) problem() (*problem, error) {
	switch s.element {
	case "uint8":
		return samplerProblem[uint8, float32](s)
	case "float64":
		return samplerProblem[float64, float64](s)
	}
	return samplerProblem[float32, float32](s)
}

func samplerProblem[E number, T kernels.Float](s sampler) (*problem, error) {
	rng := rand.New(rand.NewPCG(1, 2))
	out := s.shape
	if s.op == opPatches {
		out = []int{s.patches, s.shape[1], patchSide, patchSide}
	}
	guide, matrices, err := guideFor[T](s, rng)
	if err != nil {
		return nil, err
	}
	src, dst := pictures[E](s.shape, s.interleaved), pictures[E](out, s.interleaved)
	fillWithNoise(src.Data, rng)
	p := &problem{
		task: task{
			Op: s.op, Gradients: s.gradients, Align: s.sampling.AlignCorners, Interleaved: s.interleaved, Size: out[2:],
			Mode: strings.ToLower(s.sampling.Mode.String()), Padding: strings.ToLower(s.sampling.Padding.String()),
		},
		inputs: map[string]npy.Array{"src": stored(src), "guide": stored(guide), "matrices": stored(matrices)},
		bytes:  bytesOf(src) + bytesOf(guide) + bytesOf(dst),
	}
	p.tolerance, p.strays = s.tolerance()
	p.answers = func() []npy.Array { return []npy.Array{stored(dst)} }
	p.run = func() error {
		switch s.op {
		case opPatches:
			return kernels.Patches(dst, src, guide, 1, s.sampling)
		case opWarp:
			return kernels.Warp(dst, src, guide, s.sampling)
		}
		return kernels.GridSample(dst, src, guide, s.sampling)
	}
	p.onDevice = func(w *workbench) deviceCall { return forwardOnDevice(w, s, dst, src, guide) }
	if s.gradients {
		// Here E is T, and dst serves as the gradient that comes from above.
		fillWithNoise(dst.Data, rng)
		makeBackward(p, s, any(dst).(kernels.View[T]), any(src).(kernels.View[T]), guide)
	}
	if s.element != "uint8" && !s.interleaved {
		p.graph = func() (*graphCall, error) { return samplerGraph(s, p) }
	}
	return p, nil
}

// makeBackward turns p into the problem of finding both gradients.
func makeBackward[T kernels.Float](p *problem, s sampler, upstream, src, guide kernels.View[T]) {
	dSrc, dGuide := pictures[T](src.Shape, false), pictures[T](guide.Shape, false)
	backward := kernels.GridSampleGrad[T]
	if s.op == opWarp {
		backward = kernels.WarpGrad[T]
	}
	p.inputs["upstream"] = stored(upstream)
	p.bytes += bytesOf(dSrc) + bytesOf(dGuide)
	p.run = func() error { return backward(dSrc, dGuide, upstream, src, guide, s.sampling) }
	p.answers = func() []npy.Array { return []npy.Array{stored(dSrc), stored(dGuide)} }
	p.onDevice = func(w *workbench) deviceCall { return backwardOnDevice(w, s, upstream, src, guide) }
}

// tolerance allows for the rounding of positions, which moves a sample of noise
// by as much as it moves the position. Where Nearest jumps, or a gradient has a
// kink, that rounding decides the side for a few elements.
func (s sampler) tolerance() (tolerance, strays float64) {
	tolerance = 2e-3
	switch {
	case s.element == "uint8":
		tolerance = 1.5 / 255
	case s.gradients && s.op == opWarp:
		tolerance = 0.05 // theta's gradient sums over those kinks
	}
	if s.gradients || s.sampling.Mode == kernels.Nearest {
		strays = 2e-3
	}
	return tolerance, strays
}

// guideFor returns the grid, theta or keypoints of s and, for OpenCV, the matrices in pixels.
func guideFor[T kernels.Float](s sampler, rng *rand.Rand) (guide kernels.View[T], matrices kernels.View[float64], err error) {
	if s.op == opPatches {
		guide, matrices = keypoints[T](s, rng)
		return guide, matrices, nil
	}
	n, size := s.shape[0], s.shape[2:]
	if s.shared {
		n = 1
	}
	// Off the centre by a fraction, so that right angles too fall between pixels.
	centre := func(axis int) float64 { return float64(size[len(size)-1-axis]-1)/2 + 0.17/float64(axis+1) }
	inPixels, flat, solid := make([]transform.Matrix2D, n), make([]transform.Matrix2D, n), make([]transform.Matrix3D, n)
	for i := 0; i < n && err == nil; i++ {
		angle := s.degrees * (1 - 2*float64(i)/float64(max(n-1, 1)))
		if len(size) == 3 {
			m := transform.Rotate3D(angle/2, angle/3, angle).Then(transform.Scale3D(s.scale, s.scale, s.scale))
			solid[i], err = m.About(centre(0), centre(1), centre(2)).Normalized(size, size, false)
			continue
		}
		inPixels[i] = transform.Rotate2D(angle).Then(transform.Scale2D(s.scale, s.scale)).About(centre(0), centre(1))
		flat[i], err = inPixels[i].Normalized(size, size, false)
	}
	guide, matrices = transform.Theta2D[T](flat...), transform.Theta2D[float64](inPixels...)
	if len(size) == 3 {
		guide = transform.Theta3D[T](solid...)
	} else if s.sampling.Pixels {
		guide = transform.Theta2D[T](inPixels...)
	}
	if err == nil && s.op == opSample {
		guide, err = noisyGrid(s, guide, rng)
	}
	return guide, matrices, err
}

func noisyGrid[T kernels.Float](s sampler, theta kernels.View[T], rng *rand.Rand) (kernels.View[T], error) {
	size := s.shape[2:]
	grid := pictures[T](slices.Concat(theta.Shape[:1], size, []int{len(size)}), false)
	if err := kernels.AffineGrid(grid, theta, s.sampling); err != nil {
		return grid, err
	}
	for i := range grid.Data {
		if s.random {
			grid.Data[i] = T(2*rng.Float64() - 1)
		} else {
			grid.Data[i] += T(rng.NormFloat64() * gridNoise * 2 / float64(size[len(size)-1-i%len(size)]))
		}
	}
	return grid, nil
}

// keypoints lie anywhere in the source, at any angle, with scales from 0.5 to 2.
func keypoints[T kernels.Float](s sampler, rng *rand.Rand) (kernels.View[T], kernels.View[float64]) {
	var data []T
	matrices := make([]transform.Matrix2D, s.patches)
	for i := range matrices {
		x, y := rng.Float64()*float64(s.shape[3]), rng.Float64()*float64(s.shape[2])
		scale, degrees := math.Exp2(2*rng.Float64()-1), 360*rng.Float64()
		data = append(data, T(x), T(y), T(scale*patchSide), T(degrees))
		const centre = (patchSide - 1) / 2.0
		matrices[i] = transform.Shift2D(-centre, -centre).Then(transform.Scale2D(scale, scale)).
			Then(transform.Rotate2D(-degrees)).Then(transform.Shift2D(x, y))
	}
	return kernels.ViewOf(data, s.patches, 4), transform.Theta2D[float64](matrices...)
}

// pictures allocates a view of the given shape.
func pictures[T any](shape []int, interleaved bool) kernels.View[T] {
	n := 1
	for _, length := range shape {
		n *= length
	}
	v := kernels.ViewOf(make([]T, n), shape...)
	if interleaved {
		v.Strides = []int{n / shape[0], 1, shape[3] * shape[1], shape[1]}
	}
	return v
}

// fillWithNoise writes floats from 0 to 1, or every grey level.
func fillWithNoise[E kernels.Element](data []E, rng *rand.Rand) {
	white := float32(1)
	if unsafe.Sizeof(data[0]) == 1 {
		white = 256
	}
	for i := range data {
		data[i] = E(white * rng.Float32())
	}
}

// stored returns a view from pictures as it lies in memory.
func stored[T npy.Number](v kernels.View[T]) npy.Array {
	if v.Strides != nil {
		return npy.Of(v.Data, v.Shape[0], v.Shape[2], v.Shape[3], v.Shape[1])
	}
	return npy.Of(v.Data, v.Shape...)
}

func bytesOf[T any](v kernels.View[T]) int { return len(v.Data) * int(unsafe.Sizeof(v.Data[0])) }

// dimensions returns a shape as 8×3×32×32.
func dimensions(shape []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(shape), "[]"), " ", "×")
}
