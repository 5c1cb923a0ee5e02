// Package weighted is the engine of ops whose result is a weighted sum of bilinear samples: deformable
// attention (sum.go) and deformable convolution (conv.go). Package kernels checks their arguments.
//
// The channels of a pixel lie side by side, or are first copied so. A worker locates a few hundred samples,
// which leaves a list of taps: a pixel, and its share, which is its bilinear weight times the sample's own.
// That list is a sparse matrix, and three loops do all the work with it:
//
//	gather    multiplies the source by it                       the result
//	scatter   multiplies the result's gradient by its transpose the source's gradient
//	addDots   gives the gradient of each of its entries         those of the positions and the weights
//
// Each element of a result or a gradient has one owner, which adds its terms in an order that the shapes
// decide. So threads change no bit.
package weighted

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/cpu/coord"
	"github.com/gorgonia-spatial/spatial/internal/cpu/linalg"
	"github.com/gorgonia-spatial/spatial/internal/cpu/scratch"
	"github.com/gorgonia-spatial/spatial/internal/ints"
	"github.com/gorgonia-spatial/spatial/internal/parallel"
	"github.com/gorgonia-spatial/spatial/internal/simd/lane"
)

// A Plane is the size of a source, and the units of the positions in it, along x and y. Zeros surround it.
type Plane struct {
	Size   [2]int
	Frames [2]coord.Frame
}

// Pixels counts them.
func (p Plane) Pixels() int { return p.Size[0] * p.Size[1] }

// samples are a number for each of some samples: their coordinates and weights, or the gradients of those.
type samples[T float] struct {
	position [2][]T
	weight   []T
}

// taps are one worker's memory, and the samples that it has located last.
type taps[T float] struct {
	*loops[T]
	pitch int // the most samples
	count int // of the rows
	each  int // samples of a row

	own, gradient   samples[T] // for those that are not adjacent where they lie
	origin          [2][]T     // whole pixels that are added to the positions
	whole, fraction [2][]T
	places, parts   [2][2][]T // along each axis, of the near and the far taps
	pixels          []int32
	shares, dots    []T
	spare           []T
}

// work spreads jobs over the cores. cost counts the taps' channels, and each worker gets so many spare values.
func work[T float](jobs int, cost float64, pitch, spare int, do func(t *taps[T], job int)) {
	const rows, channelsPerUnit = 20 + 2*corners, 16
	parallel.Run(parallel.Workers(cost/channelsPerUnit), jobs, func(q *parallel.Queue) {
		memory, giveBack := scratch.Borrow[T](spare + rows*pitch)
		defer giveBack()
		pixels, givePixels := scratch.Borrow[int32](corners * pitch)
		defer givePixels()
		take := func(n int) (part []T) {
			part, memory = memory[:n], memory[n:]
			return part
		}
		pair := func() [2][]T { return [2][]T{take(pitch), take(pitch)} }
		t := &taps[T]{
			loops: loopsOf[T](), pitch: pitch, pixels: pixels, spare: take(spare), shares: take(corners * pitch), dots: take(corners * pitch),
			own: samples[T]{pair(), take(pitch)}, gradient: samples[T]{pair(), take(pitch)}, origin: pair(), whole: pair(), fraction: pair(),
			places: [2][2][]T{pair(), pair()}, parts: [2][2][]T{pair(), pair()},
		}
		clear(t.origin[0])
		clear(t.origin[1])
		for job := range q.Jobs {
			do(t, job)
		}
	})
}

// locate takes up count rows of so many samples each. further is added to their origins.
func (t *taps[T]) locate(p *Plane, s samples[T], count, each int, further [2]int) {
	t.count, t.each = count, each
	for axis, f := range p.Frames {
		t.Split(t.whole[axis][:count*each], t.fraction[axis], s.position[axis], t.origin[axis], T(f.Half), T(f.Centre), T(further[axis]))
	}
}

// list makes the taps whose parts along both axes are above least. It reports whether all shares are finite.
func (t *taps[T]) list(p *Plane, weight []T, least T) (finite bool) {
	n := t.count * t.each
	for axis, length := range p.Size {
		for far := range 2 {
			t.Side(t.places[axis][far][:n], t.parts[axis][far], t.whole[axis], t.fraction[axis], T(far), T(length), least)
		}
	}
	var total T
	for k := range corners {
		total += t.Corner(t.pixels[k*t.pitch:][:n], t.shares[k*t.pitch:], t.places[0][k%2], t.places[1][k/2], t.parts[0][k%2], t.parts[1][k/2], weight, T(p.Size[0]))
	}
	return total*0 == 0
}

// lines are rows, or a source's pixels, a step apart.
type lines[T float] struct {
	data []T
	step int
}

// from skips so many values.
func (l lines[T]) from(n int) lines[T] { return lines[T]{l.data[n:], l.step} }

// sample writes or adds the located samples' sums to rows.
func (t *taps[T]) sample(rows, source lines[T], width int, p *Plane, weight []T, add bool) {
	if !t.list(p, weight, 0) {
		t.keepNaN(weight)
	}
	t.Gather(rows.data, source.data, t.pixels, t.shares, t.count, t.each, t.pitch, width, rows.step, source.step, add)
}

// keepNaN gives a tap to each sample that has none and yet is NaN: by its position, or as 0 times its weight.
func (t *taps[T]) keepNaN(weight []T) {
	for i := range t.count * t.each {
		tapless := t.pixels[i]|t.pixels[t.pitch+i]|t.pixels[2*t.pitch+i]|t.pixels[3*t.pitch+i] == 0
		if tapless && lane.IsNaN(t.fraction[0][i]+t.fraction[1][i]+weight[i]*0) {
			t.pixels[i], t.shares[i] = 1, T(math.NaN())
		}
	}
}

// spread adds the rows' gradients to that of the source.
func (t *taps[T]) spread(rows, dSource lines[T], width int, p *Plane, weight []T) {
	t.list(p, weight, 0)
	t.Scatter(rows.data, dSource.data, t.pixels, t.shares, t.count, t.each, t.pitch, width, rows.step, dSource.step)
}

// differentiate leaves the samples' gradients in t.gradient, given those of the rows.
func (t *taps[T]) differentiate(rows, source lines[T], width int, p *Plane, weight []T) {
	t.list(p, weight, -1) // a tap without weight has a slope
	clear(t.dots)
	t.AddDots(rows.data, source.data, t.pixels, t.dots, t.count, t.each, t.pitch, width, rows.step, source.step)
	g, n, across, down := &t.gradient, t.count*t.each, t.fraction[0], t.fraction[1]
	a, b, c, d := t.dots, t.dots[t.pitch:], t.dots[2*t.pitch:], t.dots[3*t.pitch:]
	t.Slope(g.position[0][:n], a, b, c, d, across, down, weight, T(p.Frames[0].Half))
	t.Slope(g.position[1][:n], a, c, b, d, down, across, weight, T(p.Frames[1].Half))
	t.Blend(g.weight[:n], a, b, c, d, across, down)
}

// turn transposes a matrix of src.
func turn[T float](dst, src lines[T], rows, width int) {
	linalg.Transpose(dst.data, src.data, rows, width, dst.step, src.step)
}

// turnAll transposes a batch of row-major matrices.
func turnAll[T float](dst, src []T, rows, width int) {
	const side = 64
	down, across := ints.CeilDiv(rows, side), ints.CeilDiv(width, side)
	parallel.Run(parallel.Workers(float64(len(src))/4), len(src)/(rows*width)*down*across, func(q *parallel.Queue) {
		for job := range q.Jobs {
			first, r, c := job/across/down*rows*width, job/across%down*side, job%across*side
			turn(lines[T]{dst[first+c*rows+r:], rows}, lines[T]{src[first+r*width+c:], width}, min(side, rows-r), min(side, width-c))
		}
	})
}

// clearAll is clear on all cores.
func clearAll[T float](x []T) {
	const piece = 1 << 14
	parallel.InPieces(len(x), piece, 0.25, func(from, to int) { clear(x[from:to]) })
}

// shareOf returns how many channels one owner of a source's gradient takes, if there are so many
// owners for each share. It changes no result.
func shareOf(channels, owners int, cost float64) int {
	const cacheLine = 16
	shares := ints.CeilDiv(parallel.Workers(cost), max(owners, 1))
	return ints.RoundUp(ints.CeilDiv(channels, shares), cacheLine)
}
