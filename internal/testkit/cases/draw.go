package cases

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// A call is the random choice of an op, its sizes and its options.
type call struct {
	*rand.Rand
	kernels.Sampling
	t    testing.TB
	seed uint64

	kind                        check.Guide
	rank, channels              int
	batch, srcBatch, guideBatch int
	in, out                     []int // x first
	magnification               float64
	projective, unturned        bool
	pictures, interleaved       bool // the layouts are the usual ones, and which
	exact                       bool // positions are eighths of a pixel, so every type hits the same ties
}

func (c *call) String() string {
	return fmt.Sprintf("seed %d: src %v, %v of batch %d, dst %v, %+v, projective %t, exact %t",
		c.seed, c.srcShape(), c.kind, c.guideBatch, c.dstShape(), c.Sampling, c.projective, c.exact)
}

func pick[T any](c *call, from ...T) T { return from[c.IntN(len(from))] }

func (c *call) between(low, high float64) float64 { return low + (high-low)*c.Float64() }

func draw(t testing.TB, seed uint64) *call {
	c := &call{Rand: rand.New(rand.NewPCG(seed, 0)), t: t, seed: seed}
	c.kind = pick(c, check.Grid, check.Grid, check.Theta, check.Theta, check.Keypoints)
	c.Sampling = kernels.Sampling{
		Mode:         pick(c, append(Modes(), kernels.Bilinear)...),
		Padding:      pick(c, append(Paddings(), kernels.Zeros)...),
		Fill:         pick(c, 0, 0, 0.75, -2),
		AlignCorners: c.IntN(2) == 0,
		Pixels:       c.IntN(2) == 0,
		Antialias:    c.kind != check.Grid && c.IntN(5) == 0,
	}
	c.rank = pick(c, 2, 2, 3)
	if c.kind == check.Keypoints {
		c.rank = 2
	}
	c.projective = c.kind == check.Theta && c.rank == 2 && c.IntN(3) == 0
	c.exact = c.Pixels && c.kind != check.Keypoints && !c.projective && !c.Antialias && c.IntN(3) > 0
	c.magnification = c.between(0.5, 3)
	c.channels, c.batch = pick(c, 1, 1, 2, 3, 3, 4, 4, 6), pick(c, 1, 2, 3)
	c.srcBatch, c.guideBatch = c.batch, c.batch
	*pick(c, &c.srcBatch, &c.guideBatch, new(int), new(int)) = 1
	for range c.rank {
		c.in = append(c.in, pick(c, 1, 2, 3+c.IntN(6), 3+c.IntN(6), 9+c.IntN(40/c.rank), 9+c.IntN(40/c.rank)))
		c.out = append(c.out, pick(c, 1, 2+c.IntN(6), 2+c.IntN(6), 8+c.IntN(24/c.rank/c.rank)))
	}
	if c.IntN(12) == 0 && !c.Antialias && (c.rank == 2 || c.Mode != kernels.Bicubic) { // several spans
		copy(c.out, pick(c, []int{141, 11, 2}, []int{40, 37, 1}, []int{1, 1100, 1}, []int{1100, 1, 2}))
	}
	if c.kind == check.Keypoints {
		c.out[0] = min(c.out[0], 37)
		c.out[1] = c.out[0]
	}
	if c.kind == check.Grid && seed%7 < 3 {
		c.kind = check.Flow
	}
	c.setFills()
	return c
}

// setFills gives a third of the calls a Fill for each channel.
func (c *call) setFills() {
	var fills []float64
	for i := 0; i < c.channels && c.seed%3 == 1; i++ {
		fills = append(fills, float64((int(c.seed%5)+3*i)%7-2)/2)
	}
	c.Fills = kernels.FillsOf(fills...)
}

func reversed(lengths []int) []int {
	out := slices.Clone(lengths)
	slices.Reverse(out)
	return out
}

func (c *call) srcShape() []int { return append([]int{c.srcBatch, c.channels}, reversed(c.in)...) }
func (c *call) dstShape() []int { return append([]int{c.batch, c.channels}, reversed(c.out)...) }

func (c *call) gridShape(batch int) []int {
	return slices.Concat([]int{batch}, reversed(c.out), []int{c.rank})
}

// half returns the pixels in one of the caller's units, on an axis of n.
func (c *call) half(n int) float64 {
	switch {
	case c.inPixels():
		return 1
	case c.AlignCorners:
		return max(float64(n-1)/2, 0.5)
	}
	return float64(n) / 2
}

// slopeScale is the size of one pixel's term in the guide's gradient.
func (c *call) slopeScale() float64 {
	scale := c.half(slices.Max(c.in))
	if c.Pixels && c.kind == check.Theta {
		scale *= float64(slices.Max(c.out))
	}
	return scale
}

// noise returns values within ±amplitude, and from -0.1 to 1.1 times that if it is for bytes.
func (c *call) noise(shape []int, amplitude float64) kernels.View[float64] {
	low, high := -1.0, 1.0
	if amplitude > 1 {
		low, high = -0.1, 1.1
	}
	v := zeros(shape...)
	for i := range v.Data {
		v.Data[i] = amplitude * c.between(low, high)
	}
	return v
}

func (c *call) sprinkle(v kernels.View[float64], values ...float64) {
	for range 1 + len(v.Data)/50 {
		v.Data[c.IntN(len(v.Data))] = pick(c, values...)
	}
}

// guide returns a grid, a flow, thetas or keypoints, which may read only the interior,
// straddle the edges or lie mostly outside.
func (c *call) guide() kernels.View[float64] {
	spread := pick(c, 0.4, 0.8, 1.3, 4)
	switch c.kind {
	case check.Grid:
		return c.grid(spread)
	case check.Flow:
		return c.flow(spread)
	case check.Theta:
		if c.unturned {
			return c.unturnedThetas(spread)
		}
		return c.thetas(spread)
	}
	v := zeros(c.guideBatch, 4)
	for k := range c.guideBatch {
		size := float64(slices.Min(c.in)) * spread / c.magnification
		copy(v.Data[4*k:], []float64{c.pixel(0, spread/2), c.pixel(1, spread/2), size, c.between(-400, 400)})
	}
	return v
}

// pixel returns a position within spread half lengths of the source's centre.
func (c *call) pixel(axis int, spread float64) float64 {
	return c.snap(float64(c.in[axis]-1)/2 + c.between(-spread, spread)*float64(c.in[axis])/2)
}

func (c *call) snap(x float64) float64 {
	if !c.exact {
		return x
	}
	steps := pick(c, 1.0, 2, 8)
	return math.Round(x*steps) / steps
}

func (c *call) grid(spread float64) kernels.View[float64] {
	v := zeros(c.gridShape(c.guideBatch)...)
	for i := range v.Data {
		v.Data[i] = c.between(-spread, spread)
		if c.inPixels() {
			v.Data[i] = c.pixel(i%c.rank, spread)
		}
	}
	if c.pictures && c.IntN(4) > 0 {
		c.smoothen(v, spread)
	}
	if c.IntN(4) == 0 {
		wild := []float64{math.NaN(), math.Inf(1), math.Inf(-1)}
		if c.exact || (c.Padding == kernels.Zeros || c.Padding == kernels.Border) && slices.Min(c.in) > 1 {
			wild = append(wild, 1e6+0.5, -3e6-0.5, 1<<31, -(1 << 63), 1<<100)
		}
		c.sprinkle(v, wild...)
	}
	return v
}

func (c *call) thetas(spread float64) kernels.View[float64] {
	rows, cols := c.rank, c.rank+1
	if c.projective {
		rows++
	}
	v := zeros(c.guideBatch, rows, cols)
	for matrix := range slices.Chunk(v.Data, rows*cols) {
		for r, row := range slices.Collect(slices.Chunk(matrix, cols)) {
			reach, shift := spread/2, c.between(-spread, spread)/2
			if r == c.rank {
				reach, shift = 0.2, 1
			} else if c.Pixels {
				reach, shift = reach*float64(c.in[r]), c.pixel(r, spread/2)
			}
			for col, n := range c.out {
				row[col] = c.between(-reach, reach)
				if c.Pixels {
					row[col] = c.snap(row[col] / float64(n))
				}
			}
			row[c.rank] = shift
		}
		if c.projective {
			scale := pick(c, 1, 1, -3.0)
			for i := range matrix {
				matrix[i] *= scale
			}
		}
	}
	return v
}

// onJumps returns the outputs so near a tie of a nearest mode, or a kink of
// Bilinear, that rounding may put them on either side. It nudges the guide both
// ways and sees where a picture of noise jumps or bends.
func (c *call) onJumps(guide kernels.View[float64]) (indices [][]int) {
	if c.exact || c.Mode == kernels.Bicubic {
		return nil
	}
	probe := *c
	probe.channels, probe.Fill, probe.Fills = 1, 9, kernels.Fills{}
	src := probe.noise(probe.srcShape(), 1)
	read := func(shift float64) kernels.View[float64] {
		dst := zeros(probe.dstShape()...)
		require.NoError(c.t, RefSamplers[float64, float64, float64]().run(&probe, dst, src, c.nudged(guide, shift)))
		return dst
	}
	const nudge = 1e-4
	mark := func(differs func(index []int) bool) {
		for index := range indicesOf(probe.dstShape()) {
			for channel := 0; channel < c.channels && differs(index); channel++ {
				indices = append(indices, slices.Concat(index[:1], []int{channel}, index[2:]))
			}
		}
	}
	shifts := []float64{0}
	if c.Mode == kernels.Bilinear {
		if c.Antialias { // which the nearest modes ignore
			before, here, after := read(-nudge), read(0), read(nudge)
			mark(func(i []int) bool { return math.Abs(*at(before, i)+*at(after, i)-2**at(here, i)) > 10*nudge*nudge })
			return indices
		}
		shifts = []float64{-0.5, 0.5}
	}
	probe.Mode = kernels.Nearest
	if c.Padding != kernels.Zeros {
		probe.Padding = kernels.Wrap
	}
	for _, shift := range shifts {
		before, after := read(shift-nudge), read(shift+nudge)
		mark(func(i []int) bool { return math.Abs(*at(before, i)-*at(after, i)) > 0 })
	}
	return indices
}

// nudged returns a guide whose positions are moved by some pixels along every axis.
func (c *call) nudged(guide kernels.View[float64], pixels float64) kernels.View[float64] {
	out := kernels.ViewOf(slices.Clone(guide.Data), guide.Shape...)
	for index := range indicesOf(out.Shape) {
		axis, factor := index[len(index)-1], 1.0
		if c.kind == check.Flow {
			axis = index[1]
		}
		if c.kind == check.Theta {
			axis = index[1]
			if c.projective {
				factor = *at(guide, []int{index[0], 2, index[2]})
			} else if index[2] < c.rank {
				factor = 0
			}
		}
		if axis < c.rank {
			*at(out, index) += factor * pixels / c.half(c.in[axis])
		}
	}
	return out
}
