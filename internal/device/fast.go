package device

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/ints"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// This file picks the samplers' fast kernels, and is the Go side of tile.cuh.

// fastKernel returns the name of the fast kernel for a launch, or "" if it has none. The arrays
// end with the result or its gradient, the source and the guide.
func (c call) fastKernel(family string, e Extent, rank int, arrays []layout) string {
	const mostElements = math.MaxInt32
	beyondOffsets := func(a layout) bool { a.Batch = 1; return a.reach() > mostElements }
	if e.Empty() || family == "f64" || c.averages() || c.Options.Mode == kernels.Bicubic || slices.ContainsFunc(arrays, beyondOffsets) ||
		slices.ContainsFunc(c.fills[:], func(fill float64) bool { return !(math.Abs(fill) <= math.MaxFloat32/2) }) ||
		e.Batch > mostElements/2 || e.Channels > mostElements/2 {
		return ""
	}
	dst, src := arrays[len(arrays)-3], arrays[len(arrays)-2]
	var reads string
	switch {
	case c.backward:
		reads = "f32"
	case src.Elem == Float32 && dst.Elem != Float32:
		return ""
	case src.Elem == Float32 && src.Step[0] == 1 && rank == 2 && e.Channels < channelGroup:
		reads = "few_pairs"
	case src.Elem == Float32 && src.Step[0] == 1:
		reads = "pairs"
	case rank == 3:
		return ""
	case src.Elem == Float32:
		reads = "floats"
	case c.movesWords(e, dst, src):
		reads = "words"
	default:
		reads = "bytes"
	}
	return fmt.Sprintf("%s%s_fast%d_%s", guides[c.kind()].kernels, c.pass(), rank, reads)
}

// movesWords reports whether a source of bytes is interleaved and lies in whole words, and
// likewise each row of the result unless that is of floats.
func (c call) movesWords(e Extent, dst, src layout) bool {
	const word = 4
	whole := func(counts ...int) bool { return !slices.ContainsFunc(counts, func(n int) bool { return n%word != 0 }) }
	if e.Channels != 3 && e.Channels != 4 || src.Channels != e.Channels || src.C != 1 || src.Step[0] != e.Channels ||
		!whole(int(src.Ptr%word), src.N) || ints.RoundUp(src.reach(), word) > c.sourceLen {
		return false
	}
	return dst.Elem == Float32 || dst.C == 1 && dst.Step[0] == e.Channels && whole(int(dst.Ptr%word), dst.N, dst.Step[1], e.Length[0]*e.Channels)
}

// tiles cut an extent into blocks.
type tiles struct {
	Extent
	block        [3]int
	rows         int // of each block
	partBits     int // that number the parts of the channels among the blocks
	partChannels int
}

const (
	channelGroup = 4
	mostAlongYZ  = 1<<16 - 1
)

func (t tiles) columns() int { return ints.CeilDiv(t.Length[0], t.block[0]) }
func (t tiles) allRows() int { return t.Length[1] * t.Length[2] }

// blocks counts them as if each thread had one pixel. It stops at what is plenty.
func (t tiles) blocks() int {
	return int(min(float64(t.columns())*float64(ints.CeilDiv(t.allRows(), t.block[1]))*float64(t.Batch), 1<<20))
}

// tile gives the device enough blocks first, and then gives threads several rows, which share the cost of a
// block's matrix. If the channels are summed for each pixel, their parts stay within a block.
func (c call) tile(e Extent, sumsChannels bool) tiles {
	const (
		warp     = 32
		mostRows = 16
	)
	t, parts := tiles{Extent: e, block: blockOver(e, Threads)}, 1
	for t.blocks()*parts < residentBlocks && e.Channels >= 2*parts*channelGroup && !(sumsChannels && parts*warp == Threads) {
		parts *= 2
	}
	t.partChannels = channelGroup * ints.CeilDiv(e.Channels, parts*channelGroup)
	switch {
	case sumsChannels:
		t.block = blockOver(e, Threads/parts)
		t.block[2] = parts
	case !c.backward && !guides[c.kind()].perPixel && e.Batch >= 4*residentBlocks && pixels(e.Length) <= 4*Threads:
		// A block of a small item spends long waiting for its matrix, so more blocks must share a multiprocessor.
		t.block = blockOver(e, 2*warp)
		fallthrough
	default:
		t.partBits = bits.Len(uint(parts - 1))
	}
	t.rows = t.block[1] * min(max(t.blocks()/(residentBlocks*3/2), 1), mostRows)
	t.rows = max(t.rows, ints.CeilDiv(t.allRows(), mostAlongYZ))
	return t
}

// launchFast adds TILE and FLOATS to a general kernel's arguments.
func launchFast(q Queue, kernel string, t tiles, args, floats []any) error {
	grid, rowStep, itemStep := [3]int{t.columns() << t.partBits, ints.CeilDiv(t.allRows(), t.rows), t.Batch}, t.rows, 0
	if t.Batch > mostAlongYZ {
		grid[1] = ints.CeilDiv(t.Batch, mostAlongYZ)
		grid[2] = ints.CeilDiv(t.Batch, grid[1])
		t.rows, rowStep, itemStep = t.allRows(), 0, grid[2]
	}
	return q.launch(kernel, grid, t.block, []any{t.Batch, t.Channels, t.Length, args,
		pair(t.rows, t.allRows()), pair(rowStep, itemStep), pair(t.partBits, t.partChannels), floats})
}

// pair puts two numbers of 32 bits in one parameter.
func pair[T int | uint32](low, high T) uint64 { return uint64(low) | uint64(high)<<32 }

// floats is FLOATS. Its units are those of source_units in taps.cuh.
func (c call) floats(sizes check.Sizes) (pairs []any) {
	var shift, mirror float64
	if !c.Options.AlignCorners {
		mirror = -0.5
	}
	scale, offset, last := [3]float64{1, 1, 1}, [3]float64{}, [4]float64{}
	for axis, n := range sizes.In {
		last[axis] = float64(n - 1)
		if !c.inPixels() {
			shift, scale[axis], offset[axis] = 1, last[axis]/2-mirror, mirror
		}
	}
	for two := range slices.Chunk(slices.Concat(scale[:], []float64{shift}, offset[:], []float64{mirror}, c.fills[:], last[:]), 2) {
		pairs = append(pairs, pair(math.Float32bits(float32(two[0])), math.Float32bits(float32(two[1]))))
	}
	return pairs
}
