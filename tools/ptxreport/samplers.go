//go:build emulator

package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// A sampling is a bilinear workload, whose pixels all lie inside the source.
type sampling struct {
	name, title string
	guide       check.Guide
	shape       []int // of the source, and of the result unless there are patches
	patches     int
	frames      bool // interleaved uint8, rather than planar float32
	backward    bool
	repeats     bool // as under SetDeterministic

	// The most that is allowed.
	instructions, registers int
}

var samplings = []sampling{
	{name: "warp", title: "Warp", guide: check.Theta, shape: []int{16, 3, 1024, 1024}, instructions: 140, registers: 40},
	{name: "frames", title: "Warp, interleaved uint8", guide: check.Theta, shape: []int{8, 3, 1080, 1920}, frames: true, instructions: 255, registers: 48},
	{name: "patches", title: "8,000 patches of 32×32", guide: check.Keypoints, shape: []int{1, 1, 1080, 1920}, patches: 8000, instructions: 112, registers: 40},
	{name: "sample-features", title: "GridSample", guide: check.Grid, shape: []int{8, 64, 128, 128}, instructions: 1750, registers: 48},
	{name: "sample-photo", title: "GridSample", guide: check.Grid, shape: []int{1, 3, 720, 1280}, instructions: 220, registers: 40},
	{name: "sample-volumes", title: "GridSample", guide: check.Grid, shape: []int{2, 4, 96, 96, 96}, instructions: 350, registers: 64},
	{name: "grad-features", title: "Both gradients", guide: check.Grid, shape: []int{8, 64, 128, 128}, backward: true, instructions: 7250, registers: 64},
	{name: "grad-photo", title: "Both gradients", guide: check.Grid, shape: []int{1, 3, 720, 1280}, backward: true, instructions: 675, registers: 64},
	{name: "grad-volumes", title: "Both gradients", guide: check.Grid, shape: []int{2, 4, 96, 96, 96}, backward: true, instructions: 1200, registers: 80},
	{name: "displace", title: "Displace", guide: check.Flow, shape: []int{2, 1, 96, 96, 96}, instructions: 245, registers: 64},
	{name: "grad-displace", title: "Its gradients", guide: check.Flow, shape: []int{2, 1, 96, 96, 96}, backward: true, instructions: 680, registers: 80},
	{name: "grad-warp", title: "Warp's gradients", guide: check.Theta, shape: []int{16, 3, 512, 512}, backward: true, instructions: 700, registers: 80},
	{name: "repeat-warp", title: "Those, deterministic", guide: check.Theta, shape: []int{16, 3, 512, 512}, backward: true, repeats: true, instructions: 2900, registers: 80},
	{name: "repeat-features", title: "GridSample's, deterministic", guide: check.Grid, shape: []int{8, 64, 128, 128}, backward: true, repeats: true, instructions: 33000, registers: 64},
}

// A line is a sampling whose cost is wanted as a + bC, for C channels. It has so many pixels
// that a plan has no reason to share a pixel's channels among blocks.
type line struct {
	sampling
	a, b float64 // the most that is allowed
}

var (
	images, volumes = []int{8, 0, 512, 512}, []int{1, 0, 128, 128, 128}

	lines = []line{
		{sampling{name: "line-warp", title: "Warp", guide: check.Theta, shape: images}, 114, 21},
		{sampling{name: "line-sample-images", title: "GridSample, images", guide: check.Grid, shape: images}, 128, 21},
		{sampling{name: "line-sample-volumes", title: "GridSample, volumes", guide: check.Grid, shape: volumes}, 190, 40},
		{sampling{name: "line-grad-images", title: "Both gradients, images", guide: check.Grid, shape: images, backward: true}, 355, 100},
		{sampling{name: "line-grad-volumes", title: "Both gradients, volumes", guide: check.Grid, shape: volumes, backward: true}, 500, 175},
	}
)

const patchSide = 32

func (s sampling) result() []int {
	if s.patches > 0 {
		return []int{s.patches, s.shape[1], patchSide, patchSide}
	}
	return s.shape
}

// noise is never 0, for which a kernel might skip work.
func noise(i int) float32 { return float32(i%251+1) / 256 }

// guideValues returns the guide's shape and its elements.
func (s sampling) guideValues() ([]int, func(int) float32) {
	switch s.guide {
	case check.Theta:
		return []int{s.shape[0], 2, 3}, func(i int) float32 { return []float32{0.61, -0.23, 0.013, 0.23, 0.61, -0.017}[i%6] }
	case check.Keypoints:
		return []int{s.patches, 4}, func(i int) float32 { return []float32{500.3, 400.6, 41, 0}[i%4] }
	case check.Flow:
		return slices.Concat(s.shape[:1], []int{len(s.shape) - 2}, s.shape[2:]), noise
	default: // neighbours read different pixels, as they do unless the source is enlarged
		rank := len(s.shape) - 2
		return slices.Concat(s.shape[:1], s.shape[2:], []int{rank}), func(i int) float32 { return float32(i*5%37)/29 - 0.6183 }
	}
}

// job's arrays are the source, the guide, the result or its gradient, and the two gradients.
func (s sampling) job() *job {
	j := &job{}
	image := func(shape []int) device.Arg {
		if !s.frames {
			return array[float32](j, noise, shape...)
		}
		a := array[uint8](j, noise, shape...)
		a.Strides = []int{product(shape[1:]), 1, shape[3] * shape[1], shape[1]}
		return a
	}
	shape, values := s.guideValues()
	src, guide, dst := image(s.shape), array[float32](j, values, shape...), image(s.result())
	sampler := map[check.Guide]device.Sampler{
		check.Grid: device.GridSample(kernels.Sampling{}), check.Theta: device.Warp(kernels.Sampling{}), check.Keypoints: device.Patches(1, kernels.Sampling{}),
		check.Flow: device.Displace(kernels.Sampling{}),
	}[s.guide]
	q := j.queue()
	if s.repeats {
		q.Lend = func(bytes int, use func(device.Ptr) error) error { return use(j.reserve(bytes, nil)) }
	}
	if s.backward {
		j.err = q.SampleGrad(sampler, image(s.shape), array[float32](j, noise, shape...), dst, src, guide)
	} else {
		j.err = q.Sample(sampler, dst, src, guide)
	}
	return j
}

// A cost is that of a sampling, apart from clearing its gradients.
type cost struct {
	main             step
	perPixel         float64
	launches, clears int
}

func (s sampling) cost(a assembler) (c cost, err error) {
	j := s.job()
	steps, err := j.run(a, someBlocks)
	for _, step := range steps {
		if strings.HasPrefix(step.Kernel, "clear") {
			c.clears++
			continue
		}
		c.launches++
		c.perPixel += step.issued * warpLanes / float64(product(s.result())/s.shape[1])
		if step.issued > c.main.issued {
			c.main = step
		}
	}
	return c, err
}

func (r *report) samplers() {
	r.table("Samplers", "Row", "Workload", "Kernel", "Registers", "Spills", "Instructions a pixel", "Blocks", "Launches")
	for _, s := range samplings {
		r.row(s.name, func() ([]any, error) {
			c, err := s.cost(r.assembler)
			if err != nil {
				return nil, err
			}
			launches := r.atMost(float64(c.launches), choose(s.backward && !s.repeats, 1, 0))
			if c.clears > 0 {
				launches += fmt.Sprintf(", after %d to clear", c.clears)
			}
			return []any{s.title + ", " + dimensions(s.shape), c.main.Kernel, r.atMost(float64(c.main.registers), float64(s.registers)), r.spills(c.main),
				r.atMost(c.perPixel, float64(s.instructions)), r.atLeast(float64(blocks(c.main.Launch)), 4*multiprocessors), launches}, nil
		})
	}
	r.table("Samplers, for C channels", "Row", "Workload", "Kernel", "Registers", "Spills", "Instructions a pixel: a", "+ bC: b")
	for _, l := range lines {
		r.row(l.name, func() ([]any, error) {
			main, a, b, err := l.fit(r.assembler)
			if err != nil {
				return nil, err
			}
			return []any{l.title, main.Kernel, main.registers, r.spills(main), r.atMost(a, l.a), r.atMost(b, l.b)}, nil
		})
	}
}

// fit draws a line through the costs of 8 and 16 channels.
func (l line) fit(with assembler) (main step, a, b float64, err error) {
	const few = 8
	var costs [2]cost
	for i := 0; i < len(costs) && err == nil; i++ {
		l.shape = slices.Concat(l.shape[:1], []int{few << i}, l.shape[2:])
		costs[i], err = l.cost(with)
	}
	b = (costs[1].perPixel - costs[0].perPixel) / few
	return costs[1].main, costs[0].perPixel - few*b, b, err
}
