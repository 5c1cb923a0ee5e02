package main

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/testkit/boxes"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/transform"
)

// A sampler is a call on one item: an image of 256×384, or a volume of 32×48×64.
type sampler struct {
	kernels.Sampling
	channels                  int
	volume, interleaved, grid bool
	// scale, unless 0, resizes the image. Otherwise it is turned by 20°, and a volume by 10° about each axis.
	scale float64
}

func samplers() (all []workload) {
	add := func(name string, prepare func() (func() error, int)) {
		all = append(all, workload{name, "pixel", prepare})
	}
	for _, op := range []string{"Warp", "GridSample"} {
		grid := op == "GridSample"
		planar, interleaved := sampler{channels: 3, grid: grid}, sampler{channels: 3, grid: grid, interleaved: true}
		grey, volume := sampler{channels: 1, grid: grid}, sampler{channels: 2, grid: grid, volume: true}
		add(op+", float32, 3 planes", forward[float32](planar))
		add(op+", float32, 3 interleaved", forward[float32](interleaved))
		add(op+", float32, volume of 2 planes", forward[float32](volume))
		add(op+", float32, volume of 2 interleaved", forward[float32](sampler{channels: 2, grid: grid, volume: true, interleaved: true}))
		add(op+", uint8, grey", forward[uint8](grey))
		add(op+", uint8, 3 planes", forward[uint8](planar))
		add(op+", uint8, 3 interleaved", forward[uint8](interleaved))
		add(op+", uint8, 4 interleaved", forward[uint8](sampler{channels: 4, grid: grid, interleaved: true}))
		add(op+", uint8, grey volume", forward[uint8](sampler{channels: 1, grid: grid, volume: true}))
		if grid {
			many := sampler{channels: 16, grid: grid}
			add(op+", float32, 16 planes", forward[float32](many))
			add(op+"Grad, 16 planes", many.backward)
		}
		add(op+"Grad, 3 planes", planar.backward)
		add(op+"Grad, 3 interleaved", interleaved.backward)
		add(op+"Grad, volume of 2 planes", volume.backward)
	}
	for _, scale := range []float64{0.4, 0.5, 1.5} {
		add(fmt.Sprintf("Warp that resizes by %v, float32, 3 planes", scale), forward[float32](sampler{channels: 3, scale: scale}))
		add(fmt.Sprintf("Warp that resizes by %v, uint8, 3 interleaved", scale), forward[uint8](sampler{channels: 3, scale: scale, interleaved: true}))
	}
	add("Warp that resizes by 0.4, uint8, 3 interleaved, antialiased",
		forward[uint8](sampler{Sampling: kernels.Sampling{Antialias: true}, channels: 3, scale: 0.4, interleaved: true}))
	with := func(s kernels.Sampling) sampler { return sampler{Sampling: s, channels: 3} }
	add("Warp, float32, 3 planes, nearest", forward[float32](with(kernels.Sampling{Mode: kernels.Nearest})))
	add("Warp, float32, 3 planes, bicubic", forward[float32](with(kernels.Sampling{Mode: kernels.Bicubic})))
	add("Warp, float32, 3 planes, reflection", forward[float32](with(kernels.Sampling{Padding: kernels.Reflection})))
	return all
}

func product(lengths []int) int {
	n := 1
	for _, length := range lengths {
		n *= length
	}
	return n
}

// array returns values from 1 to 251. No count depends on more than their being finite and not 0.
func array[E kernels.Element](shape ...int) kernels.View[E] {
	data := make([]E, product(shape))
	for i := range data {
		data[i] = E(1 + i%251)
	}
	return kernels.ViewOf(data, shape...)
}

func picture[E kernels.Element](s sampler, size []int) kernels.View[E] {
	v := array[E](append([]int{1, s.channels}, size...)...)
	if s.interleaved {
		v.Strides = []int{len(v.Data), 1}
		for axis := range size {
			v.Strides = append(v.Strides, s.channels*product(size[axis+1:]))
		}
	}
	return v
}

// geometry returns the sizes of the source and the output, and theta or the grid.
func (s sampler) geometry() (in, out []int, guide kernels.View[float32]) {
	in, guide = []int{256, 384}, transform.Theta2D[float32](transform.Rotate2D(20))
	if s.volume {
		in, guide = []int{32, 48, 64}, transform.Theta3D[float32](transform.Rotate3D(10, 10, 10))
	}
	out = in
	if s.scale != 0 {
		out, guide = []int{int(s.scale * float64(in[0])), int(s.scale * float64(in[1]))}, transform.Theta2D[float32](transform.Scale2D(1, 1))
	}
	if !s.grid {
		return in, out, guide
	}
	grid, noise := array[float32](slices.Concat([]int{1}, out, []int{len(out)})...), rand.New(rand.NewPCG(1, 2))
	check(kernels.AffineGrid(grid, guide, s.Sampling))
	for i := range grid.Data {
		grid.Data[i] += (noise.Float32() - 0.5) / 50
	}
	return in, out, grid
}

func forward[E kernels.Element](s sampler) func() (func() error, int) {
	return func() (func() error, int) {
		in, out, guide := s.geometry()
		dst, src, sample := picture[E](s, out), picture[E](s, in), kernels.Warp[E, E, float32]
		if s.grid {
			sample = kernels.GridSample[E, E, float32]
		}
		return func() error { return sample(dst, src, guide, s.Sampling) }, product(out)
	}
}

func (s sampler) backward() (func() error, int) {
	in, out, guide := s.geometry()
	dSrc, dGuide, dDst, src := picture[float32](s, in), array[float32](guide.Shape...), picture[float32](s, out), picture[float32](s, in)
	gradients := kernels.WarpGrad[float32]
	if s.grid {
		gradients = kernels.GridSampleGrad[float32]
	}
	return func() error { return gradients(dSrc, dGuide, dDst, src, guide, s.Sampling) }, product(out)
}

func suppressions() (all []workload) {
	for _, n := range []int{1000, 6000, 30000} {
		all = append(all, workload{fmt.Sprintf("NMS of %d boxes", n), "box", func() (func() error, int) {
			set := boxes.Generate[float32](boxes.Clusters, n, boxes.Options{})
			return func() error {
				_, err := kernels.NMS(set.Boxes, set.Scores, nil, 0.5, kernels.Suppression{})
				return err
			}, n
		}})
	}
	return append(all, workload{"IoU of 500 boxes with 500", "pair", func() (func() error, int) {
		const n = 500
		dst, set := array[float32](n, n), boxes.Generate[float32](boxes.Clusters, n, boxes.Options{})
		return func() error { return kernels.IoU(dst, set.Boxes, set.Boxes, kernels.XYXY) }, n * n
	}})
}
